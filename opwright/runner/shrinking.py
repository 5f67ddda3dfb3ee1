"""Takes out of a row all that a test can do without."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from opwright.operators.contract import Row

T = TypeVar("T")


def fewest(items: Sequence[T], suffice: Callable[[list[T]], bool]) -> list[T]:
    """The items that are needed. It tries without all of them, then without each half, and so on,
    so that a few among many cost few tests."""
    needed: list[T] = []
    spans = [(0, len(items))] if items else []
    while spans:
        start, end = spans.pop()
        if suffice([*needed, *items[end:]]):
            continue
        if end - start == 1:
            needed.append(items[start])
        else:
            middle = (start + end) // 2
            spans += [(middle, end), (start, middle)]
    return needed


def shrunk(row: Row, passes: Callable[[Row], bool]) -> Row:
    """The row with only the fields and list items that it needs to pass, at any depth."""
    # a field may be needed only for the sake of another, which a later step removes
    while (smaller := _shrunk(row, passes)) != row:
        row = smaller
    return row


def _shrunk(value: Any, passes: Callable[[Any], bool]) -> Any:
    if not isinstance(value, dict | list):
        return value
    parts = dict(value) if isinstance(value, dict) else dict(enumerate(value))

    def assembled(chosen: dict[Any, Any]) -> Any:
        return chosen if isinstance(value, dict) else list(chosen.values())

    def shrink_part(key: Any) -> None:
        kept[key] = _shrunk(kept[key], lambda part: passes(assembled({**kept, key: part})))

    needed = fewest(list(parts), lambda keys: passes(assembled({key: parts[key] for key in keys})))
    kept = {key: parts[key] for key in needed}
    for key in needed:
        shrink_part(key)
    return assembled(kept)
