"""Finds the numbers of cards, bank accounts and identity papers, by check digit or by label."""

import re
from collections.abc import Iterator
from functools import lru_cache

from stdnum import iban, luhn
from stdnum.cn import ric
from stdnum.us import ssn

from opwright.operators.text.masking import is_json_number, is_word, label_before, touching
from opwright.operators.text.questions import answers_to

_CARD = re.compile(
    r"(?<![\d+])(?<!\d[.-])(?<!\b0,)(?=(\d{13,19}|\d{4}([./-]| {1,2}| - )\d{4}\2\d{4}\2\d{4}"
    r"|\d{4}([ -])\d{6}\3\d{4,5})"
    r"(?!\.?\d))"
)
_CARD_LABEL = re.compile(r"(?:\b(?:card|cc|pan|visa|mastercard|amex)\b|卡)\D{0,20}$")
_ISSUER = re.compile(
    r"4\d{12}(?:\d{3}){0,2}|3[0468]\d{12}|3[47]\d{13}|(?:2[2-7]|35|5\d|6\d)\d{14,17}"
)
_NO_CARD_LABEL = re.compile(r"\b(?:order|tracking|invoice|id|imei|isbn|serial)(?: number| no)?\W*$")
_IBAN = re.compile(
    r"(?:(?<![a-zA-Z\d])|(?<=IBAN)|(?<=[a-z]{2})(?=[A-Z]{2}))"
    r"[a-zA-Z]{2}\d\d(?:[ -]?[a-zA-Z\d]{4}){2,7}(?:[ -]?[a-zA-Z\d]{1,3})?(?!\d)"
)
_ACCOUNT = re.compile(r"(?<!\d)\d(?:[ -]?\d){5,21}(?![.,]?\d)")
_ACCOUNT_LABEL = re.compile(
    r"(?:\b(?:(?<!\binto )account|acct|a/c|(?:acc|acnt|ac)(?=\.? ?(?:n[our]|#))|routing|aba"
    r"|sort code|bsb|konto(?:nummer)?)|账号|账户|帐号)"
    r"(?P<number>[ .-]{0,2}(?:numbers?|nos?|num|nr|nbr|#)\.?)?(?: ?\([^()]{1,30}\))?"
    # whose it is, or where: "at Chase is"
    r"(?P<which> (?:at|with|for|of|in|on|from|to|i|we|you)(?: [^\s\d,;:]{1,20}){1,5}?"
    r"(?: is| was|:| [-–—]))?"
    r"(?:'s| is| was| are| will be| ending(?: in)?|是|为)?[ .:：=#\"'`>–—-]*$"
)
_NO_ACCOUNT = re.compile(r"(?:19|20)\d\d-[01]\d-[0-3]\d")
_IDENTITY = re.compile(r"(?<![\d-])(?:\d{17}[\dXx]|\d{3}([- ]?)\d\d\1\d{4})(?!-?\d)")


def find_cards(text: str) -> Iterator[tuple[int, int]]:
    answers = answers_to("card", text)
    for found in _CARD.finditer(text):
        start, end = found.span(1)
        digits, label = re.sub(r"\D", "", found[1]), label_before(text, start)
        # some cards have 19 digits
        more = re.match(r"[ -](\d{3})(?!\d)", text[end : end + 5]) if found[2] else None
        is_labelled = start in answers or bool(_CARD_LABEL.search(label))
        if more and not luhn.is_valid(digits) and (is_labelled or luhn.is_valid(digits + more[1])):
            digits, end = digits + more[1], end + 4
        is_other = _NO_CARD_LABEL.search(label) or is_json_number(text, start)
        is_valid = not is_other and _ISSUER.fullmatch(digits) and luhn.is_valid(digits)
        # no name is written in groups
        is_grouped = bool(is_valid and " " in found[1])
        if (is_valid or is_labelled) and (is_grouped or _stands_apart(text, start, end)):
            yield start, end


def _stands_apart(text: str, start: int, end: int) -> bool:
    """Nothing touches it but a word or its label, so it is no part of a name or a hash."""
    before, after = touching(text, start, end)
    is_label = re.fullmatch(r"(?i)(?:card|cc|visa|amex|acct|account|ssn|id)_?(?:no_?)?", before)
    return (not before or bool(is_label) or is_word(before)) and (not after or is_word(after))


def find_ibans(text: str) -> Iterator[tuple[int, int]]:
    done = 0
    while found := _IBAN.search(text, done):
        if length := _iban_length(found[0]):
            yield found.start(), found.start() + length
        done = found.start() + (length or 4)


@lru_cache(maxsize=1024)
def _iban_length(number: str) -> int:
    """A short word after it looks like more of it. 0 if no beginning of it is valid."""
    while len(number) >= 15 and not iban.is_valid(number, check_country=False):
        unglued = re.sub(r"(?<=\d)[A-Z]?[a-z]+$", "", number)
        number = unglued if unglued != number else number.rpartition(" ")[0]
    return len(number) if len(number) >= 15 else 0


def find_accounts(text: str) -> Iterator[tuple[int, int]]:
    answers = answers_to("account", text)
    for found in _ACCOUNT.finditer(text):
        label = _ACCOUNT_LABEL.search(label_before(text, found.start(), reach=80))
        # "my account at Chase is 150000" gives what it holds
        is_labelled = label and (label["number"] or not label["which"] or len(found[0]) > 7)
        is_account = (is_labelled or found.start() in answers) and not _NO_ACCOUNT.match(found[0])
        if is_account and _stands_apart(text, *found.span()):
            yield found.span()


def find_identities(text: str) -> Iterator[tuple[int, int]]:
    """US social security numbers and Chinese resident identity numbers."""
    answers = answers_to("ssn", text)
    for found in _IDENTITY.finditer(text):
        if not _stands_apart(text, *found.span()):
            continue
        label = label_before(text, found.start())
        is_labelled = re.search(r"(?:\bssn\b|social security|身份证)\D{0,20}$", label)
        if (
            is_labelled
            or found.start() in answers
            or (ssn.is_valid(found[0]) if found[1] == "-" else ric.is_valid(found[0]))
        ):
            yield found.span()
