"""Edits the values in a JSON text, and leaves all else in it as it is written."""

import json
import re
from collections.abc import Callable

_JSON_VALUE = r'(?s)("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|-?\d[\d.eE+-]*'


def is_json(text: str) -> bool:
    """Whether it is one object or one list."""
    if not text.lstrip().startswith(("{", "[")):
        return False
    try:
        json.loads(text, parse_int=str)
    except (ValueError, RecursionError):
        return False
    return True


def edit_json(text: str, edit: Callable[[str, str, bool], object], everything: bool = False) -> str:
    """`edit` gets the latest key, a value, and whether that is text.

    With `everything` it also gets the keys and the spellings of numbers.
    """
    key = ""

    def edited(found: re.Match[str]) -> str:
        nonlocal key
        value = json.loads(found[1]) if found[1] else found[0]
        label, key = ("", value) if found[2] else (key, key)
        if not everything and (found[2] or not found[1]):
            return found[0]
        made = edit(label, value, bool(found[1]))
        if made == value:
            return found[0]
        return json.dumps(made, ensure_ascii=False) + (found[2] or "")

    return re.sub(_JSON_VALUE, edited, text)
