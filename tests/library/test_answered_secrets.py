"""A value that answers a question is masked as if the question were its label."""

import json
import time

import pytest

import opwright

ANSWERS = [
    ("What is your account number?", "{}", "4455667788991", "ACCOUNT"),
    ("Please give me your account number so I can look. Thanks!", "It's {}", "12345678", "ACCOUNT"),
    ("May I have your name and account number?", "Ann Lee, {}", "12345678", "ACCOUNT"),
    ("请问您的账号是多少？", "{}", "12345678", "ACCOUNT"),
    ("And your password?", "{}", "Summer2024!", "SECRET"),
    ("What’s the wifi password?", "Sure, it is {}.", "sunshine", "SECRET"),
    ("Your username and password?", "ann / {}", "Tulip42", "SECRET"),
    ("And the CVV?", "{}", "123", "SECRET"),
    ("Please enter your PIN.", "{}, thanks", "4821", "SECRET"),
    ("And your SSN?", "{}", "536221987", "ID"),
    ("What is the card number?", "{}", "1234 5678 9012 3456", "CARD"),
    ("Phone?", "{}", "612 345 678", "PHONE"),
    ("What is the best number to reach you on during the day?", "{}", "8123 4567", "PHONE"),
]
OTHER_REPLIES = [
    *[
        ("And your password?", reply)
        for reply in ("I forgot it", "I forgot", "No.", "Why?", "One moment", "Give me 100 seconds")
    ],
    ("What is your account number?", "No idea, but my order number is 12345678"),
    ("What is your order number?", "4455667788991"),
    ("How do I hash the password?", "Argon2"),
    ("Did you reset your password?", "Yesterday"),
    ("What is your password manager?", "1Password"),
    ("What is your password?", "PBKDF2 is all that we keep"),
    ("What is a password?", "Authentication"),
    ("What is your account balance?", "1500000"),
    ("What is 123456 * 56789?", "7010942784"),
    ("How many bytes are in 8 GiB?", "8589934592"),
]
CASES = [
    *[(q, reply.format(value), reply.format(f"[{kind}]")) for q, reply, value, kind in ANSWERS],
    *[(q, reply, reply) for q, reply in OTHER_REPLIES],
]


def masked(value, path="chat"):
    secrets, contacts = (
        opwright.load(f"mask_{n}", input_key=path) for n in ("secrets", "contacts")
    )
    [row] = (secrets >> contacts)([{"chat": value}])
    return row["chat"]


def chat(*texts):
    roles = ("assistant", "user")
    return [{"role": roles[n % 2], "content": text} for n, text in enumerate(texts)]


@pytest.mark.parametrize("path", ["chat[].content", "chat[role=user].content", "chat"])
@pytest.mark.parametrize("question, before, after", CASES)
def test_a_reply_in_a_chat(question, before, after, path):
    assert masked(chat(question, before), path) == chat(question, after)


@pytest.mark.parametrize(
    "form",
    [
        "Agent: {}\nCustomer: {}\nAgent: Thanks.",
        "{}\n\n{}",
        "{}\nUser: {}",
        "Bo: {}\nBo: Take your time.\nAnn: {}",
    ],
)
@pytest.mark.parametrize("question, before, after", CASES)
def test_a_reply_in_one_text(question, before, after, form):
    assert masked(form.format(question, before)) == form.format(question, after)


def test_other_forms_of_chat():
    def forms(answer):
        turns = [("gpt", "Account number?"), ("human", "One moment"), ("human", answer)]
        yield [{"from": who, "value": text} for who, text in turns], "chat[].value"
        yield chat("Account number?", [{"type": "text", "text": answer}]), "chat[].content"
        yield json.dumps(chat("Account number?", answer)), "chat"

    assert [masked(*form) for form in forms("12345678")] == [v for v, _ in forms("[ACCOUNT]")]


def test_a_question_labels_only_the_next_turn_of_its_own_chat(run):
    chats = [
        chat("Account number?", "12345678", "And the order?", "87654321"),
        chat("Hi", "12345678"),
    ]
    rows, _ = run("mask_secrets", [{"chat": c} for c in chats], input_key="chat[].content")

    assert [[turn["content"] for turn in row["chat"][1::2]] for row in rows] == [
        ["[ACCOUNT]", "87654321"],
        ["12345678"],
    ]


def test_a_prompt_in_code_asks_nothing_of_the_next_line():
    code = 'pw = input("What is your password?")\nuser2 = None'

    assert masked(code) == code


def test_a_long_chat_takes_linear_time():
    def seconds(turns):
        start = time.process_time()
        masked(chat(*["Your PIN?", "4821"] * turns), "chat[].content")
        return time.process_time() - start

    assert seconds(1600) < 24 * max(seconds(200), 0.02)
