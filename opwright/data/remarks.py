"""Tells a row of units, and a footnote, from data, by how they differ from the rows around."""

import re
from itertools import pairwise

from opwright.data.cells import Cells, Finding, is_empty, is_number
from opwright.data.shapes import PLACEHOLDER, kind_of

_UNIT = re.compile(
    r"\(\D*\)|\[\D*\]|(in )?(("
    r"[%‰°$€£¥₹#]|°[CFK]|deg ?[CF]?|[kcmµμn]?(g|m|s|l|L|V|A|W|Wh|J|Hz|mol|Pa)[23²³]?|[MG](W|Wh|Hz)"
    r"|[kKMGT]B|hPa|bar|psi|rpm|ppm|ppb|dB|k?cal|t|ha|K|N|lbs?|oz|ft|in|mi|mph|h|hrs?|min|sec"
    r"|(second|minute|hour|day|week|month|year|unit|piece|item|tonne|dollar|euro|thousand|million)s?"
    r"|percent|count|pcs|[kM]?(USD|EUR|GBP|JPY|CNY|CHF|CAD|AUD|INR)|(?i:yyyy-mm-dd|hh:mm(:ss)?)"
    r")(/|$))+"
)
_NO_UNIT = re.compile(r"[-–—]|[(\[]?(units?|text|name)[)\]:]?", re.IGNORECASE)
_KEYWORD = re.compile(
    r"(?i:(data )?sources?|(foot)?notes?|n\.?b\.?|remarks?|quelle"
    r"|来源|资料来源|数据来源|注|备注)\s?[:：]"
)
_MARKER = re.compile(
    rf"{_KEYWORD.pattern}|[*†‡¹²³©※]|# |(\(\w\)|\[\w\]|\d\)) |\(?\d+ rows?\b"
    r"|(?i:(generated|exported|printed|downloaded|last updated|end of|copyright|total:) |notes?$)"
)


def units(row: Cells, below: list[Cells]) -> Finding | None:
    """`row` is the first under the header."""
    if not below or any(map(is_number, row.values)):
        return None
    over_numbers, others = [], []
    for index in row.filled:
        text = str(row.values[index]).strip()
        column = [r.values[index] for r in below if index < len(r.values)]
        column = [value for value in column if not _is_missing(value)]
        if _NO_UNIT.fullmatch(text) and not (_UNIT.fullmatch(text) and _is_measured(column)):
            continue
        if not _is_measured(column):
            others.append(text)
        elif not _is_missing(text):
            over_numbers.append(text)
    if not over_numbers:
        return None
    if all(map(_UNIT.fullmatch, over_numbers)):
        return Finding("a row of units", certain=all(map(_UNIT.fullmatch, others)))
    wordy = not any(character.isdigit() for text in over_numbers for character in text)
    stands_out = len(over_numbers) > 1 or len(row.filled) < min(len(r.filled) for r in below)
    if wordy and stands_out and len(below) > 2 and not others:
        return Finding("a row of units", False)
    return None


def _is_missing(value: object) -> bool:
    return is_empty(value) or (isinstance(value, str) and kind_of(value) == PLACEHOLDER)


def _is_measured(column: list[object]) -> bool:
    """Whether it holds numbers, dates or times, but for the odd word."""
    measured = sum(is_number(value) or str(value)[0].isdigit() for value in column)
    return bool(column) and measured >= 0.9 * len(column)


def is_one_text(row: Cells) -> bool:
    """One cell, or a note that its commas have split, or one written as `Source:` and a cell."""
    first, *others = (str(row.values[index]) for index in row.filled)
    if not others or _KEYWORD.fullmatch(first):
        return not is_number(first)
    return bool(_MARKER.match(first)) and all(text.startswith(" ") for text in others)


def footnote(row: Cells, previous: Cells, data: list[Cells], follows_one: bool) -> Finding | None:
    """`row` is at the end of the table, and `data` are some of the rows above it."""
    if not (data and is_one_text(row)):
        return None
    text, column = row.texts[0], row.filled[0]
    usual = [str(other.values[column]) for other in data if column < len(other.values)]
    is_marked = bool(_MARKER.match(text)) and not any(map(_MARKER.match, usual))
    words, usual_words = len(text.split()), max((len(cell.split()) for cell in usual), default=0)
    is_sentence = words >= usual_words + 3
    is_short = len(row.values) < min(len(other.values) for other in data)
    is_apart = row.is_set_apart_from(previous) and not any(
        second.is_set_apart_from(first) for first, second in pairwise(data[:3])
    )
    stands_out = is_short or all(len(other.filled) > 1 for other in data)
    if stands_out:
        certain = follows_one or is_marked or (is_sentence and (is_short or is_apart))
        doubtful = is_sentence or (is_apart and words > usual_words)
        return Finding("a footnote", certain) if certain or doubtful else None
    # in a column of prose, any row may start with "Note:"
    if is_marked and (is_apart or (_KEYWORD.match(text) and usual_words <= 3)):
        return Finding("a footnote", certain=is_apart)
    return None
