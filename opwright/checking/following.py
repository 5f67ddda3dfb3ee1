"""Which input each row of a stream's output came from, where its content tells."""

from collections import Counter, defaultdict, deque
from typing import NamedTuple

from opwright.operators.contract import Row
from opwright.text import canonical


class Source(NamedTuple):
    # the row's position in the input
    at: int
    changed: bool


def sources_of(before: list[Row], after: list[Row]) -> list[Source | None]:
    """None for a row that was made. Position is no evidence, since a stream may sort."""
    given = list(map(canonical, before))
    same = _positions(given, list(map(canonical, after)))
    sources = [None if at is None else Source(at, False) for at in same]
    taken = set(same)
    left = [at for at in range(len(before)) if at not in taken]
    new = [place for place, at in enumerate(same) if at is None]
    if 0 < len(new) <= len(left):
        found = _edited([before[at] for at in left], [after[place] for place in new])
        for place, at in zip(new, found, strict=False):
            sources[place] = Source(left[at], True)
    return sources


def _positions(given: list[str], wanted: list[str]) -> list[int | None]:
    """Of equal rows, it takes those that keep the order, if any do."""
    ahead = iter(enumerate(given))
    in_order = [next((at for at, key in ahead if key == one), None) for one in wanted]
    if None not in in_order:
        return in_order
    places: dict[str, deque[int]] = defaultdict(deque)
    for at, key in enumerate(given):
        places[key].append(at)
    return [places[key].popleft() if places[key] else None for key in wanted]


def _edited(before: list[Row], after: list[Row]) -> list[int]:
    """Each row's source, if the fields that came through tell all of them. Otherwise empty."""
    intact = [
        name
        for name in after[0]
        if name in before[0] and Counter(_keys(after, [name])) <= Counter(_keys(before, [name]))
    ]
    # a sort that numbers its rows afresh leaves the same numbers, on other rows
    unnumbered = [name for name in intact if not isinstance(after[0][name], int)]
    for names in filter(None, (intact, unnumbered)):
        given, wanted = _keys(before, names), _keys(after, names)
        found = [at for at in _positions(given, wanted) if at is not None]
        if len(found) < len(after):
            continue
        # a key that different rows share, like that of a group, stands for none of them
        row_of = dict(zip(wanted, found, strict=True))
        pairs = zip(given, before, strict=True)
        if all(row == before[row_of[key]] for key, row in pairs if key in row_of):
            return found
    return []


def _keys(rows: list[Row], names: list[str]) -> list[str]:
    return [repr([row.get(name) for name in names]) for row in rows]
