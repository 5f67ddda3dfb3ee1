"""A stream that says that its rows can be split up must give the same rows when they are."""

import json
from collections import Counter
from collections.abc import Iterator

from opwright.checking.facts import Facts, Finding, failure, warning
from opwright.operators.contract import Row
from opwright.text import canonical, count, cut, show


def false_partitions(facts: Facts) -> Iterator[Finding]:
    if not (split := facts.evidence.split):
        return
    claim = f"partition_by = {show(split.fields, 200)}" if split.fields else "linked_by"
    if split.whole and split.apart:
        if split.apart.fault:
            result = f"it fails: {cut(split.apart.fault.message, 200)}"
        else:
            result = _difference(split.whole.after, split.apart.after)
        yield failure(
            f"Its {claim} does not hold. On {split.whole.label}, split up that way, {result}\n"
            "Rows that it lets be split must never affect each other. Correct it, or remove it.",
            "On large data it would be split up and give other rows, so do not use it.",
        )
    elif split.gives_at_end:
        yield warning(
            f"With {claim}, large data is run in partitions, and these rows then come one "
            "partition after another. If their order matters, sort them in a later step."
        )


def _difference(whole: list[Row], apart: list[Row]) -> str:
    wanted, given = Counter(map(canonical, whole)), Counter(map(canonical, apart))
    lacking, extra = wanted - given, given - wanted
    first = next(iter(lacking or extra))
    if len(whole) != len(apart):
        return (
            f"it gives {count(len(apart), 'row')} instead of {len(whole):,}, "
            f"{'without' if lacking else 'with'} {cut(first, 200)}"
        )
    row = json.loads(first)
    nearest = min(map(json.loads, extra), key=lambda other: len(_differing(row, other)))
    changes = "; ".join(
        f"{show(field, 60)} is {_value(nearest, field)} instead of {_value(row, field)}"
        for field in _differing(row, nearest)[:3]
    )
    return (
        f"it changes {lacking.total():,} of its {count(len(whole), 'row')}. "
        f"In place of {show(row, 200)} it gives one in which {changes}."
    )


def _differing(row: Row, other: Row) -> list[str]:
    return [
        field
        for field in row | other
        if field not in row
        or field not in other
        or canonical(row[field]) != canonical(other[field])
    ]


def _value(row: Row, field: str) -> str:
    return show(row[field], 80) if field in row else "missing"
