"""The ways to say that a number is a bank account's."""

import pytest


@pytest.mark.parametrize("number", ["12345678", "123456789012"])
@pytest.mark.parametrize(
    "text",
    [
        *("Account number - {}", "Account number — {}", "Account Number (checking): {}"),
        *("My bank account number at Chase is {}", "My account with Bank of America is {}."),
        *("Acc. No: {}", "acc no {}", "Acct. No. {}", "acc #{}", "A/C no.- {}", "accNo={}"),
        *("my account number's {}", "The account number for my joint savings account is {}"),
        *("Account number: `{}`", "<account_number>{}</account_number>"),
    ],
)
def test_an_account_after_its_label(edited, text, number):
    assert edited("mask_secrets", text.format(number)) == text.format("[ACCOUNT]")


def test_a_sort_code_and_an_account(edited):
    masked = edited("mask_secrets", "Sort code 20-00-00, acc no 12345678")

    assert masked == "Sort code [ACCOUNT], acc no [ACCOUNT]"


@pytest.mark.parametrize(
    "text",
    [
        *("Account balance - 12345678", "Take into account 12345678 rows", "acc = 12345678"),
        *("What is the account number for order 12345678", "My account at Chase is 150000"),
        *("Account (opened): 2024-03-05", "No account number at hand, the order is 12345678"),
    ],
)
def test_other_numbers_near_the_word_account(edited, text):
    assert edited("mask_secrets", text) == text
