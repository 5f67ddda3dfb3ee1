"""Passwords that a sentence states, and numbers and addresses that its words touch."""

import pytest


@pytest.mark.parametrize("password", ["sunshine", "Dragon", "spring", "family", "Tulip42"])
@pytest.mark.parametrize(
    "text",
    [
        *("the password is {}", "The wifi password is {} and the user is bo.", "my pw was {}."),
        *("The password for ann@a.test is now {}, ok?", "I changed my password to {}."),
        *("Your password has been reset to {}", "my password's {}", "The password is:\n{}"),
        *('Log in with the password "{}" today', "The passcode is **{}**.", "{} is my password."),
        *("Password: {}, user: bo", "Use username bo and password {}.", "我的密码是{}，别说"),
    ],
)
def test_a_password_in_a_sentence(edited, text, password):
    assert edited("mask_secrets", text.format(password)) == text.format("[SECRET]")


@pytest.mark.parametrize(
    "text, secret",
    [
        ("The passphrase is {}.", "correct horse battery staple"),
        ("The password is '{}'.", "wrong"),
        ("Use password {} to log in", "Tulip42!"),
        *[(f"{name} is {{}}", "Tulip42") for name in ("userPassword", "DB_PASS", "db_password")],
        *[("The password is {}", secret) for secret in ("123", "a1,b2&c3", "*tulip42", "$ecret1")],
        ("My PIN number was {}", "4821"),
        ("Das Passwort lautet {}.", "Sonne42"),
        ("账号admin密码{}", "123456"),
    ],
)
def test_a_password_that_its_form_gives_away(edited, text, secret):
    assert edited("mask_secrets", text.format(secret)) == text.format("[SECRET]")


@pytest.mark.parametrize(
    "text",
    [
        *[
            f"The password is {rest}."
            for rest in (
                *("required", "too short", "incorrect", "NOT stored", "case-sensitive", "missing"),
                *("hashed with bcrypt", "128 bits", "twelve characters long", "easily guessable"),
                *("SHA-256 hashed", "base64-encoded", "plain-text", "Ann's birthday"),
                *("**wrong**", "wrong!", "part of the URL", "now invalid", "<your password>"),
            )
        ],
        *("A good password is gold.", "What is my password?", "This is my password."),
        *("Set a password to protect the file.", "Send the password to support."),
        *(
            "The password's length.",
            "Use password authentication.",
            "Keep the password base64 coded",
        ),
        *("The passphrase is stored in the keychain.", "Das Passwort ist falsch.", "密码是必填项"),
        *("The password is case sensitive.", "Password should be minimum 8 characters"),
        *("Your password should be lengthy and complex", "The compass word is north."),
        *("{ password: hashedPassword }", "  password: newPassword,\n"),
        *("密码是8-16位", "密码是MD5加密的"),
        *("def f(password: bytes, salt):", "z.object({password:z.string()})", "The pin is bent."),
    ],
)
def test_a_sentence_about_a_password_stays(edited, text):
    assert edited("mask_secrets", text) == text


@pytest.mark.parametrize(
    "name, text, number, kind",
    [
        *[
            ("mask_contacts", text, "202-555-0142", "PHONE")
            for text in ("Ann{}", "{}Email us", "write to me{}thanks")
        ],
        ("mask_contacts", "it is{}thanks", "2025550142", "PHONE"),
        ("mask_contacts", "{}daytime", "+442079460958", "PHONE"),
        *[("mask_contacts", t, "13800138000", "PHONE") for t in ("wechat{}", "QQ{}", "{}abc")],
        ("mask_contacts", "{0}or{0}", "13800138000", "PHONE"),
        ("mask_contacts", "ip{}", "2001:db8::1", "IP"),
        *[
            (name, text, number, "CARD")
            for name in ("mask_contacts", "mask_secrets")
            for number in ("4111111111111111", "4111 1111 1111 1111")
            for text in ("card{}", "pay with{}please", "{}exp12/29", "VISA{}", "card_{}", "a\\n{}")
        ],
        ("mask_secrets", "{}", "٤" + "١" * 15, "CARD"),
        ("mask_secrets", "卡号{}", "6222 0212 3456 7890 123", "CARD"),
        *[
            ("mask_secrets", text, "12345678", "ACCOUNT")
            for text in ("account{}", "accountNo{}", "my account number is{}thanks")
        ],
        *[("mask_secrets", t, "GB82WEST12345698765432", "IBAN") for t in ("IBAN{}", "to{}thanks")],
        ("mask_secrets", "ssn{}ok", "536-90-4399", "ID"),
        ("mask_secrets", "ID{}", "11010519491231002X", "ID"),
    ],
)
def test_a_number_glued_to_a_word(edited, name, text, number, kind):
    assert edited(name, text.format(number)) == text.format(f"[{kind}]")


@pytest.mark.parametrize("name", ["mask_contacts", "mask_secrets"])
@pytest.mark.parametrize(
    "text",
    [
        *("user2025550142", "SKU202-555-0142", "2025550142ms", "9f13800138000bc7e"),
        *("ORD4111111111111111", "txn_4111111111111111", "order4111111111111111"),
        *("3fa4111111111111111bc9f", "ab4111111111111111bc9f", "account 12345678ab9f"),
    ],
)
def test_a_name_or_a_hash_with_such_digits_stays(edited, name, text):
    assert edited(name, text) == text


@pytest.mark.parametrize(
    "text, address",
    [
        *[
            ("To: {} now", address)
            for address in (
                *(
                    "张三@例子.中国",
                    "用户@例子.广告",
                    "张三@example.com",
                    "li@邮件.例子.com",
                    "何为@例子.公司",
                ),
                *("张三@例子。中国", "たろう@例え.みんな", "철수@예시.한국", "สมชาย@ตัวอย่าง.ไทย"),
                *("संपर्क@डाटामेल.भारत", "مستخدم@مثال.مصر", "jose\u0301@example.com"),
                "ａｎｎ＠ｅｘａｍｐｌｅ．ｃｏｍ",
            )
        ],
        ("To: {}", "li张三@例子.中国"),
        ("请发邮件到{}谢谢", "张三@例子.中国"),
        ("我的邮箱是{}，谢谢", "张三@qq.com"),
        ("发给{}谢谢.再见", "li@example.cn"),
    ],
)
def test_an_address_in_any_script(edited, text, address):
    assert edited("mask_contacts", text.format(address)) == text.format("[EMAIL]")


@pytest.mark.parametrize(
    "text",
    [
        "谢谢@小明.今天很开心",
        "回复@张三:好的",
        "转发@小明。中国加油",
        "邮箱后缀是@qq.com",
        "图标@2x.png",
    ],
)
def test_a_mention_is_no_address(edited, text):
    assert edited("mask_contacts", text) == text
