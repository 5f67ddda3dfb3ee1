"""Wherever a contact or a secret stands, and however it is typed, it is masked."""

import json

import pytest

import opwright

MAIL = "ann@example.com"
KEY = "aB3dE5fG7hI9" * 3
ALL = "messages[].content"


def part(**fields):
    return {"role": "user", "content": [fields]}


@pytest.mark.parametrize(
    "message",
    [
        part(toolUse={"toolUseId": "1", "name": "send", "input": {"to": MAIL}}),
        part(toolResult={"toolUseId": "1", "content": [{"json": {"email": MAIL}}]}),
        part(type="text", text={"value": MAIL, "annotations": []}),
        part(type="document", source={"type": "text", "data": MAIL}),
        part(type="tool-call", toolName="send", args={"to": MAIL}),
        part(type="tool-result", toolName="find", result=[{"email": MAIL}]),
        part(type="tool_result", content={"email": MAIL}),
        {"role": "user", "content": {"content_type": "text", "parts": [MAIL]}},
        {"role": "tool", "content": {"email": MAIL, "type": "profile"}},
        {"role": "tool", "content": [{"email": MAIL, "id": 4}]},
        {"from": "observation", "value": {"email": MAIL}},
        {"type": "function_call", "call_id": "1", "arguments": json.dumps({"to": MAIL})},
        {"type": "function_call_output", "call_id": "1", "output": MAIL},
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": MAIL}]},
        {"type": "ai", "content": "", "tool_calls": [{"name": "send", "args": {"to": MAIL}}]},
        {"role": "assistant", "content": None, "audio": {"id": "a", "transcript": MAIL}},
        {"role": "assistant", "tool_calls": [{"custom": {"name": "send", "input": MAIL}}]},
        {"role": "assistant", "tool_calls": json.dumps([{"arguments": {"to": MAIL}}])},
    ],
)
@pytest.mark.parametrize("path", [ALL, "messages"])
def test_every_shape_of_message(run, message, path):
    row = json.dumps({"messages": [message]})
    masked = json.loads(row.replace(MAIL, "[EMAIL]"))

    assert run("mask_contacts", [json.loads(row)], input_key=path) == ([masked], [])


@pytest.mark.parametrize(
    "name, field, before, after",
    [
        ("mask_contacts", "cc", ["x", MAIL, None], ["x", "[EMAIL]", None]),
        (
            "mask_contacts",
            "to",
            {"order": 2025550142, MAIL: 1},
            {"order": 2025550142, "[EMAIL]": 1},
        ),
        ("mask_contacts", "phone", 2025550142.0, "[PHONE]"),
        ("mask_contacts", "home_phone", "555-0142", "[PHONE]"),
        ("mask_contacts", "order", "2025550142", "[PHONE]"),
        ("mask_contacts", "text", 42, 42),
        ("mask_secrets", "password", "tulips", "[SECRET]"),
        ("mask_secrets", "card", 5555555555554444, "[CARD]"),
    ],
)
def test_a_field_of_any_kind(run, name, field, before, after):
    [row], _ = run(name, [{field: before}], input_key=field)

    assert row[field] == after


def test_keys_that_would_become_one_are_set_aside(run):
    rows, [reason] = run("mask_contacts", [{"text": {MAIL: 1, "bo@example.com": 2}}])

    assert not rows and "two keys" in reason


@pytest.mark.parametrize(
    "text",
    [
        *("Ann Lee\n{}\nLeeds", "Call us any time: {}", "Booking: {}", "To order {}", "Ann/{}"),
        *("#{} is mine", "{}ext 4", "{0}/{0}"),
    ],
)
def test_the_words_around_a_phone_number(edited, text):
    assert edited("mask_contacts", text.format("202-555-0142")) == text.format("[PHONE]")


@pytest.mark.parametrize(
    "value, kind",
    [
        *[(number, "PHONE") for number in ("+4915112345678", "+ 44 20 7946 0958", "202/555-0142")],
        *[(number, "PHONE") for number in ("011 44 20 7946 0958", "202 - 555 - 0142")],
        *[
            (number, "PHONE")
            for number in ("202−555−0142", "06 39 98 12 34".replace(" ", "\u202f"))
        ],
        *[(f"ann{at}example.com", "EMAIL") for at in ("%40", "&#64;", "＠", " @ ", "\\_lee@")],
        ("ann [at] example [dot] com", "EMAIL"),
        ("ann@example.xn--p1ai", "EMAIL"),
        *[(gap.join(["4111", *["1111"] * 3]), "CARD") for gap in ("\u00a0", "  ", "–")],
        ("４" + "１" * 15, "CARD"),
    ],
)
def test_contacts_however_they_are_typed(edited, value, kind):
    assert edited("mask_contacts", f"It is {value} now.") == f"It is [{kind}] now."


@pytest.mark.parametrize(
    "before, after",
    [
        ("7,4111111111111111,13800138000,x", "7,[CARD],[PHONE],x"),
        ("192.0.2.7.443 > x", "[IP].443 > x"),
        ("failed to release 192.0.2.7", "failed to release [IP]"),
        ("ssh ann@1.2.3.4, bo@3.15.20.140", "ssh ann@[IP], bo@[IP]"),
        ("pkg@1.2.3.4, tsc@5.4.0-beta.rc", None),
        ("/charge-your-phone-2025550142\n+ 10.423.242 hits", None),
        ("git clone git@example.com:a/b.git", None),
        ("doi.org/10.1000/182.2020.1234, account no. 202-555-0142", None),
    ],
)
def test_contacts_and_their_lookalikes(edited, before, after):
    assert edited("mask_contacts", before) == (after or before)


@pytest.mark.parametrize(
    "text, secret",
    [
        *[
            (text, "tulip42")
            for text in (
                *("run --password {}", "curl -u ann:{} x", "mysql -u root -p{}", "DB_PASS={}"),
                *("<password>{}</password>", "**Password:** {}", "Passwort: {}", "Password:\n{}"),
                *('api_key: str = "{}"', "env['API_KEY'] = '{}'", "my token: `{}`"),
                *("IDENTIFIED BY '{}'", "password: “{}”", "- name: API_KEY\n  value: {}"),
            )
        ],
        *[(text, KEY) for text in ("?key={}&a=1", "Cookie: sessionid={}", "SECRET_KEY_BASE={}")],
        *[("{}", token) for token in (f"xai-{KEY}", f"123456789:AA{KEY}")],
        *[("password: {}", word) for word in ("postgres", "1234", "a1&b2,c3", "pä55", "$ecret1")],
        ('{{"password": "{}"}}', 'ab\\"cd'),
        ('{{"name": "API_KEY", "value": "{}"}}', KEY),
        ("CVV {0}, PIN: {0}", "482"),
    ],
)
def test_a_secret_after_its_label(edited, text, secret):
    assert edited("mask_secrets", text.format(secret)) == text.format("[SECRET]")


@pytest.mark.parametrize(
    "before, after",
    [
        ("**Account number:** 12345678", "**Account number:** [ACCOUNT]"),
        ("| Account | 12345678 |", "| Account | [ACCOUNT] |"),
        ("GB82-WEST-1234-5698-7654-32", "[IBAN]"),
        ("def f(password: str):\n    password: string\n    self.password = password", None),
        ("token = accessToken; key: value; password_length=12; pin 130 is free", None),
    ],
)
def test_secrets_and_their_lookalikes(edited, before, after):
    assert edited("mask_secrets", before) == (after or before)


@pytest.mark.parametrize(
    "message, path",
    [
        ({"role": "assistant", "content": "Hi"}, ALL),
        (part(type="text", text="Hi"), ALL),
        ({"from": "human", "value": "Hi"}, "messages[].value"),
    ],
)
def test_a_whole_chat_where_text_is_needed_is_told_its_path(run, message, path):
    rows = [{"messages": [message], "source": "a much longer text"}] * 2

    with pytest.raises(opwright.InputError) as raised:
        run("dedup_similar", rows, input_key="messages")

    assert f"The nearest that it can read is {path!r}" in str(raised.value)
