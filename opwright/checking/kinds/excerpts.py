"""Cuts a long value around what sets it apart from another, so that two never look the same."""

import json
from collections.abc import Collection, Sequence
from itertools import groupby, pairwise
from os.path import commonprefix
from typing import Any, NamedTuple

from opwright.checking.alignment import MISSING, differences, partners_of
from opwright.text import CUT_FIELDS, canonical, cut, fit, printable, shrink

_MOST_DEPTH, _MOST_OTHERS = 12, 5


class _Room(NamedTuple):
    # the characters of each stretch of text, the changes in a text, and the items of a list or row
    width: int
    changes: int
    items: int


_LESS_AND_LESS = (
    _Room(200, 10, 40),
    _Room(90, 6, 12),
    _Room(60, 4, 6),
    _Room(60, 2, 3),
    _Room(60, 1, 1),
)


def excerpt(value: Any, others: Sequence[Any], limit: int, first: Collection[str] = ()) -> Any:
    """Like `fit`, but what differs from `others` stays.

    Of the fields that do not differ, those in `first` are the last to go.
    """
    small = fit(value, limit)
    if small == value or not any(isinstance(other, dict | list) for other in others):
        return small
    for room in _LESS_AND_LESS:
        small = _cut(value, others, room, first, _MOST_DEPTH)
        if len(_json(small).encode()) <= limit:
            break
    return small


def show_beside(value: Any, others: Sequence[Any], limit: int, first: Collection[str] = ()) -> str:
    """Like `show`."""
    return printable(_json(excerpt(value, others, limit, first)))


def _cut(value: Any, others: Sequence[Any], room: _Room, first: Collection[str], depth: int) -> Any:
    if isinstance(value, str):
        return _text(
            value, [other for other in others if isinstance(other, str)][:_MOST_OTHERS], room
        )
    if not depth or not isinstance(value, dict | list):
        return shrink(value, room.width, depth=0)
    pairs = _fields(value, others) if isinstance(value, dict) else _items(value, others)

    def rank(key: Any) -> tuple[bool, bool, bool]:
        own = canonical(value[key])
        differs = any(canonical(other) != own for other in pairs[key])
        return not differs, key not in first, bool(pairs[key])

    kept = {
        key: _cut(value[key], pairs[key], room, first, depth - 1)
        for key in sorted(pairs, key=rank)[: room.items]
    }
    if isinstance(value, dict):
        more = len(value) - len(kept)
        fields = {cut(key, 80): kept[key] for key in value if key in kept}
        return fields | ({CUT_FIELDS: f"[{more} fields cut]"} if more else {})
    items = []
    for is_kept, group in groupby(pairs, kept.__contains__):
        places = list(group)
        items += [kept[at] for at in places] if is_kept else [f"…[{len(places)} items cut]"]
    return items


def _text(text: str, others: list[str], room: _Room) -> str:
    if not others or cut(text, room.width) == text:
        return cut(text, room.width)
    # where each change begins and ends. One that all of them make does not tell them apart
    edges = [{stretch.start for stretch in differences(text, other)[0][1:]} for other in others]
    every = set.union(*edges)
    places = sorted(every - set.intersection(*edges) or every)[: 2 * room.changes]
    # each stretch keeps its two ends, and so every change keeps what is around it
    return "".join(cut(text[at:end], room.width) for at, end in pairwise([0, *places, len(text)]))


def _fields(row: dict[str, Any], others: Sequence[Any]) -> dict[Any, list[Any]]:
    """For each field, the values that stand for it. A list of rows may have come of one row."""
    rows = [each for other in others for each in (other if isinstance(other, list) else [other])]
    rows = [other for other in rows if isinstance(other, dict)]
    pairs = {}
    for name, value in row.items():
        pairs[name] = [other[name] for other in rows if name in other]
        if not pairs[name]:
            # it may have been edited into a field of another name
            pairs[name] = [each for other in rows for each in other.values() if _akin(value, each)]
    return pairs


def _items(items: list[Any], others: Sequence[Any]) -> dict[Any, list[Any]]:
    columns = [
        partners_of(items, other) if isinstance(other, list) else [other] * len(items)
        for other in others
    ]
    return {
        at: [column[at] for column in columns if column[at] is not MISSING]
        for at in range(len(items))
    }


def _akin(value: Any, other: Any) -> bool:
    if isinstance(value, str) and isinstance(other, str):
        start, end = commonprefix([value, other]), commonprefix([value[::-1], other[::-1]])
        return len(start + end) >= 20
    return isinstance(value, dict | list) and type(value) is type(other)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
