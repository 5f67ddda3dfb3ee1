"""A secret is masked whatever else its label holds, and whatever characters it has."""

import base64
import json
import random
import string

import pytest


@pytest.mark.parametrize("secret", ["mysupersecret123", "Tr0ub4dor-horse", "Summer2024!"])
@pytest.mark.parametrize(
    "text",
    [
        *("SECRET_KEY={}", "JWT_SECRET_KEY={}", "DB_PASSWORD_PROD={}", "DB_PASSWORD_BILLING_2={}"),
        *("aws_secret_access_key = {}", "secretKey: '{}'", "SECRET_KEY = b'{}'", "API_TOKEN_CI={}"),
        *("passwordConfirmation: {}", "Password (again): {}", "Secret access key: {}"),
        *("define('DB_PASSWORD', '{}');", 'os.getenv("SECRET_KEY", "{}")', "ENCRYPTION_KEY={}"),
        *('props.put("db.password", "{}")', '{{"password":"{0}","password_confirmation":"{0}"}}'),
        *('{{"password2": "{}"}}', '{{"DB_PASSWORD_BILLING": "{}"}}'),
    ],
)
def test_a_label_of_several_words(edited, text, secret):
    assert edited("mask_secrets", text.format(secret)) == text.format("[SECRET]")


@pytest.mark.parametrize(
    "text, secret",
    [
        *[(text, "tulips") for text in ("SECRET_KEY={}", "define( 'DB_PASSWORD', '{}' );")],
        ("SECRET_KEY: {}", "supersecret"),
        *[(text, "john.smith") for text in ("DB_PASSWORD={}", "password = '{}'", "a://b:{}@c")],
        *[(text, "%N8a4z01tw") for text in ("Password: {}", "my password is {}")],
    ],
)
def test_a_secret_that_looks_like_a_word_or_code(edited, text, secret):
    assert edited("mask_secrets", text.format(secret)) == text.format("[SECRET]")


def test_random_keys(run):
    chance = random.Random(0)
    django = string.ascii_lowercase + string.digits + "!@#$%^&*(-_=+)"
    keys = {
        "SECRET_KEY = '{}'": lambda: "".join(chance.choices(django, k=50)),
        "aws_secret_access_key = {}": lambda: base64.b64encode(chance.randbytes(30)).decode(),
    }
    for text, key in keys.items():
        rows, _ = run("mask_secrets", [{"text": text.format(key())} for _ in range(1000)])

        assert {row["text"] for row in rows} == {text.format("[SECRET]")}


@pytest.mark.parametrize("field", ["password", "password_confirmation", "пароль"])
def test_a_column_of_passwords(run, field):
    values = ["john.smith", "%N8a4z01tw", "ab(9x", "{N8a4z01tw", "<3you4ever", "[x9Kq!2]"]
    rows, _ = run("mask_secrets", [{field: value} for value in values], input_key=field)

    assert [row[field] for row in rows] == ["[SECRET]"] * len(values)


@pytest.mark.parametrize(
    "text",
    [
        *("password_min_length=12", "password_file=/run/x", "PASSWORD_HASHER=argon2id"),
        *("SECRET_KEY = os.environ['SECRET_KEY']", "SECRET_KEY = base64.b64decode(raw)"),
        *("SECRET_KEY = settings.SECRET_KEY", "SECRET_KEY = DJANGO_KEY", "secret_key=secret_key"),
        *("SECRET_KEY=${S3_KEY}", "SECRET_KEY=$(cat key)", "SECRET_KEY='{{ vault.s3_key }}'"),
        *("SECRET_KEY='<your key>'", "password='%s'", "password=%DB_PASS%", "password='%(pw)s'"),
        *("secret_name=prod-db-v2", "token_embedding=Layer12", "password_reset=enabled"),
        *("fields = ('password1', 'password2')", "pick('password1', 'password2')"),
        *("['password', 'address1']", "t('password', 'Enter 8 characters')"),
        *("password_confirmation=confirmation", "SECRET_KEY=[SECRET]", "EOS_TOKEN='endoftext'"),
        *("password = data[i+1]", "password = $_POST['pw']", "secret_key = SecretKey::new(x)"),
        json.dumps({"password_changed_at": "2024-03-05T10:00:00Z", "token_type": "Bearer"}),
    ],
)
def test_what_only_tells_about_a_secret(edited, text):
    assert edited("mask_secrets", text) == text


@pytest.mark.parametrize(
    "text",
    [
        *("get(url, auth=('admin', '{}'))", 'smtp.login(sender, "{}")', "HTTPBasicAuth(u, '{}')"),
        *("| User | ann |\n| Password | {} |\n", "| **Password** | `{}` |", "Password\t{}\r\nx"),
        "username ann, password {}",
    ],
)
def test_a_password_beside_its_user(edited, text):
    assert edited("mask_secrets", text.format("Summer2024!")) == text.format("[SECRET]")


@pytest.mark.parametrize(
    "text",
    [
        *("get(url, auth=(user, password))", "smtp.login(sender, '<password>')"),
        *("| Password | Required |", "| password | address1 | city |", "password\tlast_login2"),
        "a login page, password manager.",
    ],
)
def test_no_password_beside_a_user(edited, text):
    assert edited("mask_secrets", text) == text
