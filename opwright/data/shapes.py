"""The shapes of values: the differences between rows that tend to break an operator."""

import math
import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

NUMERIC_TEXT = "numeric text"
PLACEHOLDER = "placeholder text"
MAX_DEPTH = 5

_NUMBER = re.compile(r"\s*[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?\s*")
_PLACEHOLDERS = {"na", "n/a", "nan", "null", "none", "nil", "-", "--", "?", "#n/a"}
_DIGITS, _LETTERS = re.compile(r"\d+"), re.compile(r"[^\W\d_]+(?: [^\W\d_]+)*")
_NON_ASCII = re.compile(r"[^\x00-\x7f]")
_KINDS = {type(None): "null", bool: "boolean", int: "integer", list: "list", dict: "object"}


def kind_of(value: Any) -> str:
    if isinstance(value, str):
        if not value or value.isspace():
            return "empty text"
        if len(value) <= 40:
            if _NUMBER.fullmatch(value):
                return NUMERIC_TEXT
            if value.strip().lower() in _PLACEHOLDERS:
                return PLACEHOLDER
        return "text"
    if isinstance(value, float):
        return "float" if math.isfinite(value) else "NaN"
    return _KINDS[type(value)]


def traits_of(value: Any) -> Iterator[str]:
    """Finer differences within a kind. Those that start with ~ are layouts, of which few count."""
    if isinstance(value, str):
        if not value.isascii():
            yield from sorted(set(map(_script, set(_NON_ASCII.findall(value)))))
        if "\n" in value:
            yield "several lines"
        if value[:1].isspace() or value[-1:].isspace():
            yield "padded"
        if len(value) <= 32:
            yield _layout(value)
    elif isinstance(value, list | dict):
        if not value:
            yield f"empty {kind_of(value)}"
    elif value is not None:
        yield "zero" if value == 0 else "negative" if value < 0 else "huge" if value > 2**53 else ""


@lru_cache(maxsize=4096)
def _layout(text: str) -> str:
    """2024-01-02 and 2 Jan 2024 differ here, as ~9-9-9 and ~9 a 9."""
    return "~" + _DIGITS.sub("9", _LETTERS.sub("a", text))


@lru_cache(maxsize=16384)
def _script(character: str) -> str:
    category = unicodedata.category(character)
    if category[0] != "L":
        return f"non-ASCII {category[0]}"
    return "script " + unicodedata.name(character, "UNKNOWN").split()[0].replace("CJK", "CHINESE")
