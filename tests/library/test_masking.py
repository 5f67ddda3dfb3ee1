"""What is masked, what only looks like it, and JSON that stays JSON."""

import json

import pytest

import opwright
from opwright.errors import InputError

CARD = "5555 5555 5555 4444"


@pytest.mark.parametrize(
    "number",
    [
        *("020 7946 0321", "07700 900123", "(02) 5550 1234", "01 99 00 12 34", "06.39.98.12.34"),
        *("089 / 99998 123", "0171-3920012", "03-1234-5678", "612 34 56 78", "98765 43210"),
        *("(11) 91234-5678", "8 (912) 345-67-89", "138 0013 8000", "1-800-555-0142", "2025550142"),
        *("+1 (202) 555-0142", "+44 (0)20 7946 0321", "0044 20 7946 0321", "+4915123456789"),
        *("202.555.0142", "１３８００１３８０００"),
    ],
)
def test_phone_numbers(edited, number):
    assert edited("mask_contacts", f"Try {number}, please.") == "Try [PHONE], please."


@pytest.mark.parametrize(
    "before, after",
    [
        ("Call me on 555-0142 or tel:55501429", "Call me on [PHONE] or tel:[PHONE]"),
        ("202-555-0142 202-555-0143 24 hours", "[PHONE] [PHONE] 24 hours"),
        ("Desk (202-555-0142), 202-555-0142x12", "Desk ([PHONE]), [PHONE]x12"),
        (
            "http://[2001:db8::5]:80/ fe80::1%eth0 ::ffff:192.0.2.1.",
            "http://[[IP]]:80/ [IP]%eth0 [IP].",
        ),
        ("addr:2001:DB8:0:0:1:0:0:1: down, 192.0.2.1:80", "addr:[IP]: down, [IP]:80"),
        ("Hi\\nann@example.net", "Hi\\n[EMAIL]"),
        (f"Pay {CARD} now", "Pay [CARD] now"),
        (
            'Got {"order": 2025550142, "tel": 2025550142}.',
            'Got {"order": 2025550142, "tel": "[PHONE]"}.',
        ),
    ],
)
def test_contacts(edited, before, after):
    assert edited("mask_contacts", before) == after


@pytest.mark.parametrize(
    "text",
    [
        "pi is 3.14159265358, e is 2,7182818284, at 56.4152301, -5.4710293",
        "version 4.2.1.7, v1.0.0.1, 1.2.3.4.5, 999.1.1.1, lib-1.2.3.4.tar.gz, Chrome/120.0.0.0",
        "icon@2x.png, react@18.2.0, IMG_2025550142.jpg, 2025550142.log, run-202-555-0142",
        "on 2019-06-07 10:15:00, 07.06.2019, 06/07/2019 10:15, in 2018-2019, at 1559902500",
        "Order number 2025550142, invoice #202-555-0142, ISBN 0-306-40615-2, ISBN 9780306406157",
        "It cost 1 250 000 000 or $2025550142; scores 10 20 30 40 50 60",
        "std::map, a[::2], a[1::2], 12:30:45, 00:1a:2b:3c:4d:5e, Face::add",
        "550e8400-e29b-41d4-a716-446655440000",
    ],
)
def test_what_only_looks_like_a_contact(edited, text):
    assert edited("mask_contacts", text) == text


def test_json_stays_json(run):
    text = (
        '{"orderId": "2025550142", "n": 2025550142, "price": 1.50, "homePhone": 2025550142,\n'
        ' "note": "Hi\\nann\\u0040example.net", "bo@example.net": "{\\"fax\\": 2025550142}"}'
    )
    [row], _ = run("mask_contacts", [{"text": text}], count_key="found")

    assert json.loads(row["text"]) == {
        **{"orderId": "2025550142", "n": 2025550142, "price": 1.5, "homePhone": "[PHONE]"},
        **{"note": "Hi\n[EMAIL]", "[EMAIL]": '{"fax": "[PHONE]"}'},
    }
    assert "1.50" in row["text"]
    assert row["found"] == {"email": 2, "ip": 0, "card": 0, "phone": 2}


@pytest.mark.parametrize(
    "before, after",
    [
        (f"{CARD} 12/29, 3782-822463-10005, 6011111111111117", "[CARD] 12/29, [CARD], [CARD]"),
        ("My card is 1234 5678 9012 3456", "My card is [CARD]"),
        ("BE68 5390 0754 7034 then GB82WEST12345698765432.", "[IBAN] then [IBAN]."),
        (
            "Account no. 0123-456789, routing: 021000021",
            "Account no. [ACCOUNT], routing: [ACCOUNT]",
        ),
        ("536-90-4399 and 11010519491231002X", "[ID] and [ID]"),
        (
            "AKIA" + "Z7" * 8 + " ghp_" + "a1" * 18 + " sk-" + "Ab3" * 9,
            "[SECRET] [SECRET] [SECRET]",
        ),
        (
            "-----BEGIN RSA PRIVATE KEY-----\nAb-c\n-----END RSA PRIVATE KEY-----\nok",
            "[SECRET]\nok",
        ),
        ("postgres://ann:p@ss@db/x", "postgres://ann:[SECRET]@db/x"),
        ("Authorization: Bearer abc123def456ghi", "Authorization: Bearer [SECRET]"),
        ("DB_PASSWORD=tulips api_key: 'k9-x8-w7'", "DB_PASSWORD=[SECRET] api_key: '[SECRET]'"),
        ("My password is Tulip42.", "My password is [SECRET]."),
        (
            '{"password": "two words", "card": 5555555555554444}',
            '{"password": "[SECRET]", "card": "[CARD]"}',
        ),
        ("The password is required; token = get_token(); api_key=${KEY}; max_token: 4096", None),
        ("1234 5678 9012 3456, order 5555555555554444, 0.5555555555554444", None),
        (
            "task-management-for-everyone",
            None,
        ),
    ],
)
def test_secrets(edited, before, after):
    assert edited("mask_secrets", before) == (after or before)


def test_the_counts_add_up_over_a_chat_and_over_steps_in_the_sandbox():
    chat = [
        {"role": "user", "content": CARD},
        {"role": "assistant", "content": f"{CARD}? a@example.net"},
    ]
    options = {"input_key": "messages[].content", "count_key": "masked"}
    [row] = opwright.apply(["mask_secrets", "mask_contacts"], [{"messages": chat}], options=options)

    assert {kind: n for kind, n in row["masked"].items() if n} == {"card": 2, "email": 1}


@pytest.mark.parametrize("name", ["mask_contacts", "mask_secrets"])
def test_the_counts_may_go_to_a_new_field_but_the_text_must_be_there(run, name):
    rows, _ = run(name, [{"text": CARD}, {"text": "none"}], count_key="found")

    assert [row["found"]["card"] for row in rows] == [1, 0]
    with pytest.raises(InputError, match="the field 'text'"):
        run(name, [{"body": CARD}] * 2, count_key="found")


@pytest.mark.parametrize("path", ["contents[].content", "contents[].parts"])
def test_geminis_parts_are_masked(path):
    def chat(address):
        call = {"functionCall": {"name": "send", "args": {"to": address}}}
        result = {"functionResponse": {"name": "send", "response": {"sent_to": address}}}
        return [
            {"role": "user", "parts": [{"text": f"Write to {address}"}]},
            {"role": "model", "parts": [call]},
            {"role": "user", "parts": [result]},
        ]

    rows = opwright.apply(
        "mask_contacts", [{"contents": chat("ann@example.com")}], options={"input_key": path}
    )

    assert rows == [{"contents": chat("[EMAIL]")}]
