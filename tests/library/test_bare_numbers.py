"""Digits with no grouping are a phone number only where the text suggests one."""

import pytest


@pytest.mark.parametrize("number", ["7010942784", "2147483647", "8589934592", "17179869184"])
@pytest.mark.parametrize(
    "text",
    [
        *("123456 * 56789 = {}", "#define INT_MAX {}", "The answer is {}", "He has {} bytes"),
        *("Answer: {}", "MAX = {}", "return {};", "The call returned {}", "{} * 2", "#### {}"),
        *("limits = [1, {}, 3]", "a = [\n    {},\n]", "2 ^ 31 =\n{}", "\\boxed{{{}}}"),
        *("Thus, {}.", "Value: {}", "Try {} as the upper bound"),
        *("It overflows at {}.", "Is {} a prime number?", "if (n > {}) stop();", "n = {}L;"),
        *("Call me later. The disk holds {} in all.", '{{"answer": "x = {}"}}'),
    ],
)
def test_a_number_in_maths_or_code(edited, text, number):
    assert edited("mask_contacts", text.format(number)) == text.format(number)


@pytest.mark.parametrize(
    "text", ["DOI: 10.1016/j.cell.2019.05.031", "https://doi.org/10.1016/j.cell.2019.05.031"]
)
def test_a_doi(edited, text):
    assert edited("mask_contacts", text) == text


@pytest.mark.parametrize("number", ["2025550142", "9876543210", "13800138000"])
@pytest.mark.parametrize(
    "text",
    [
        *("{}", "Ann,Lee,{},CA", "| Ann | {} |", "Ann Lee\n{}\nLeeds", "Ann, {}", "Ann Lee: {}"),
        *('{{"to": "{}"}}', "phone = {}", "You can get hold of me on {} after six.", "Text {}"),
        *("Please contact our customer support team at {}", "{} is my number", "Her number is {}"),
        *("Call Dr. Lee at the clinic in the morning on {}.", "Questions about your bill? {}"),
        *("Ann can be reached at {}.", "Acme (UK),Ann,{},CA"),
        *("My cell is {0} and my wife's is {0}", "**Phone:** {}", "phone1 = {}", "Call Max {}"),
    ],
)
def test_a_number_in_a_cell_or_for_reaching_someone(edited, text, number):
    assert edited("mask_contacts", text.format(number)) == text.format("[PHONE]")
