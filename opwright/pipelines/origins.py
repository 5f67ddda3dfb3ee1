"""Which row of the user's own file a step's row came from."""

import os
from array import array
from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from opwright.data.records import Record
from opwright.operators.contract import Row
from opwright.pipelines.results import A_FILE, ORIGINS, StepInput, StepResult
from opwright.runner.sources import IN_MEMORY
from opwright.text import canonical


class Place(NamedTuple):
    file: str
    line: int


def places_of(rows: StepInput, positions: Collection[int]) -> dict[int, Place]:
    """A row that a stream made, such as a total, has only its place in that step's output."""
    places = {at: Place(rows.names[at // A_FILE], at % A_FILE) for at in positions}
    if rows.result:
        origins = origins_of(rows.result, set(positions))
        earlier = places_of(rows.result.input, set(origins.values()))
        places |= {line: earlier[origin] for line, origin in origins.items()}
    return places


def places_in_memory(result: StepResult) -> list[int | None]:
    """For each row that it gave, the place from 0 in the user's list or frame."""
    lines = range(1, result.counts.rows_out + 1)
    places = places_of(result.output, lines)
    return [places[n].line - 1 if places[n].file == IN_MEMORY else None for n in lines]


def origins_of(result: StepResult, lines: Collection[int]) -> dict[int, int]:
    """For lines of a step's output, the position in its input of the row that each came from."""
    if not lines:
        return {}
    if result.is_stream:
        made = result.rows_at(lines) if result.input.can_be_reread else {}
        origins = _by_content(result, made) if made else {}
        changed = {line: row for line, row in made.items() if line not in origins}
        return origins | _by_telling_value(result, changed) if changed else origins
    with (result.folder / ORIGINS).open("rb") as file:
        return {line: array("q", os.pread(file.fileno(), 8, 8 * (line - 1)))[0] for line in lines}


def holds(whole: Row, part: Row) -> bool:
    """Whether `whole` is that row, with or without further fields."""
    return canonical({name: whole[name] for name in part if name in whole}) == canonical(part)


def _by_content(result: StepResult, made: dict[int, Row]) -> dict[int, int]:
    """A stream does not say, but a row that it passed on is still there in full."""
    # by the fields of a row that went in, and then by the values that `made` has in those
    indexes: dict[frozenset[str], dict[str, list[int]]] = {}
    # by line, the most fields that a row which fits has had, and the positions of such rows
    fitting: dict[int, tuple[int, list[int]]] = {}
    for position, row in result.input.rows():
        if (names := frozenset(row)) not in indexes:
            indexes[names] = defaultdict(list)
            for line, other in made.items():
                if names <= other.keys():
                    indexes[names][canonical({name: other[name] for name in names})].append(line)
        if lines := indexes[names].get(canonical(row)):
            first = fitting.get(lines[0])
            if first and first[0] == len(row):
                if len(first[1]) < len(lines):
                    first[1].append(position)
                continue
            positions = [position]
            for line in lines:
                if len(row) > fitting.get(line, (0, []))[0]:
                    fitting[line] = len(row), positions
    # equal rows are taken to have kept their order
    turns: dict[int, int] = defaultdict(int)
    origins = {}
    for line, (_, positions) in sorted(fitting.items()):
        origins[line] = positions[turns[positions[0]] % len(positions)]
        turns[positions[0]] += 1
    return origins


def _by_telling_value(result: StepResult, made: dict[int, Row]) -> dict[int, int]:
    """A row that a stream has changed still has a value that only one row had, such as its id.

    All such values must point to the same row, and most of their shared fields must agree. Where
    the stream gives more or fewer rows, one value is too little: it may have numbered them anew.
    """
    wanted = {pair for row in made.values() for pair in _pairs(row)}
    # None once a second row has had that value in that field
    owners: dict[tuple[str, str], Record | None] = {}
    for record in result.input.rows():
        for pair in _pairs(record.row) & wanted:
            owners[pair] = None if pair in owners else record
    origins, is_row_for_row = {}, result.counts.rows_in == result.counts.rows_out
    for line, row in made.items():
        named = {owner.number: owner.row for pair in _pairs(row) if (owner := owners.get(pair))}
        if len(named) == 1:
            ((position, given),) = named.items()
            equal, shared = len(_pairs(row) & _pairs(given)), len(row.keys() & given.keys())
            least = shared / 2 if is_row_for_row else max(shared // 2 + 1, 2)
            if equal >= least:
                origins[line] = position
    return origins


def _pairs(row: Row) -> set[tuple[str, str]]:
    return {(name, canonical(value)) for name, value in row.items()}
