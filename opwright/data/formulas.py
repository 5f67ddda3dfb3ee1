"""Keeping text in a CSV file from opening as a formula in a spreadsheet."""

import re
import unicodedata
from collections.abc import Sequence
from operator import itemgetter

# spreadsheets skip leading white space, and some take the full-width signs too
_SIGN = re.compile(r"[\s\0]*[-=+@－＝＋＠]")
_MAY_START = re.compile(r"[-=+@－＝＋＠\s\0]")
_CELL = r"\$?[A-Za-z]{1,3}\$?\d+"
# the names of functions are translated, but only into Latin, Greek and Cyrillic letters
_LETTER = r"[A-Za-z\u00c0-\u04ff]"
# anywhere in the text, since a space between words is an operator too
_REACHES_OUT = re.compile(
    rf"""
    {_LETTER}\d*\(                                  # SUM(
    | {_LETTER}\d*\s+\((\s*{_CELL}|[^()"]*["(])     # SUM (A1), but not Milk (2 litres)
    | \|[^|!]*!\s*[$'\w]                            # cmd|' /C calc'!A0
    | !{_CELL} | '[!\#][$'\w]                       # another sheet or file
    """,
    re.VERBOSE,
)
_OPERAND = re.compile(rf'"[^"]*"|{_CELL}|\d[\d.,]*([eE][-+]?\d+)?')
# these two are for text in which each operand has become 0
_ONLY_OPERATORS = re.compile(r"[-+*/^&<>=%():.\s0]*")
_OPERATION = re.compile(r"0[\s)%]*[-+*/^&<>=][-+<>=(.\s]*0")
# in capitals, unlike a flag such as -x86
_ONE_CELL = re.compile(r"[-+]\$?[A-Z]{1,3}\$?\d+(:\$?[A-Z]{1,3}\$?\d+)?")
_PHONE = re.compile(r"\+([-\s()./]*\d){7,20}( ?x\d+)?")


def all_guarded(texts: Sequence[str]) -> Sequence[str]:
    # what they start with shows that most columns have nothing to guard
    starts = "".join(set(map(itemgetter(0), filter(None, texts))))
    return list(map(guarded, texts)) if _MAY_START.search(starts) else texts


def guarded(text: str) -> str:
    """With a leading apostrophe if a spreadsheet would call or compute something in it."""
    if _SIGN.match(text) and _would_run(unicodedata.normalize("NFKC", text).replace("\0", "")):
        return "'" + text
    return text


def _would_run(text: str) -> bool:
    text = text.strip()
    if text.startswith("=") or _REACHES_OUT.search(text) or _ONE_CELL.fullmatch(text):
        return True
    if _PHONE.fullmatch(text):
        return False
    outline = _OPERAND.sub("0", text[1:])
    return bool(_ONLY_OPERATORS.fullmatch(outline) and _OPERATION.search(outline))
