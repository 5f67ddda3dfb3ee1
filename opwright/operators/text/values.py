"""What an operator on text does with a value that is no text."""

import json

from opwright.operators.contract import RejectRow


def text_or_none(value: object, passes_numbers: bool = False) -> str | None:
    """None if it is missing. Raises RejectRow, so that no row is judged unread."""
    if isinstance(value, str):
        return value
    # only NaN differs from itself
    if value is None or value != value or value in ([], {}):
        return None
    if passes_numbers and isinstance(value, int | float):
        return None
    raise RejectRow(f"{value!r:.60} is not text")


def spelling(value: object) -> str:
    """Text as it is, and any other value as JSON spells it. 7.0 is 7."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return value if isinstance(value, str) else json.dumps(value)


def scalar_text(value: object) -> str | None:
    """Like `text_or_none`, but a number counts as its digits."""
    if isinstance(value, list | dict) or value is None or value != value:
        return text_or_none(value)
    return str(value)
