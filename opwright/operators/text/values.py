"""What a filter of text does with a value that is no text."""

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
