"""What a user says of a real row, and how little of that row has to be saved."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from opwright.authoring.request import Request
from opwright.checking.matching import expected_rows, same
from opwright.code.needs import fields_needed
from opwright.data.examples import Example
from opwright.operators.contract import Row
from opwright.text import canonical, digest, show

# stands in for the fields that told a stream's rows apart, and were left out
_PLACE = "row_number"


@dataclass(frozen=True)
class SetAside:
    """This row, and others like it, are to go to the rejects."""

    input: Row

    @property
    def rows(self) -> list[Row]:
        return [self.input]


Answer = Example | SetAside


@dataclass(frozen=True)
class Contradiction:
    """Two answers that want different things of rows that the operator cannot tell apart."""

    old: Answer
    new: Answer

    @property
    def same_row(self) -> bool:
        """Otherwise they differ in a field that a repair might begin to read."""
        return _mark(self.old) == _mark(self.new)

    def __str__(self) -> str:
        return f"The answer {describe(self.new)} contradicts {describe(self.old)}."


def with_answers(request: Request, new: Sequence[Answer]) -> dict[str, Any]:
    """The request's fields that change. An answer replaces any that wants else of its row."""
    latest = {_mark(answer): answer for answer in new}
    earlier = [old for old in answers_in(request) if not _is_replaced(old, latest)]
    answers = earlier + [answer for answer in latest.values() if answer not in earlier]
    return {
        "examples": [answer for answer in answers if isinstance(answer, Example)],
        "set_aside": [answer.input for answer in answers if isinstance(answer, SetAside)],
        "answered": [*request.answered, *(_mark(a) for a in answers[len(earlier) :])],
    }


def without_answer(request: Request, old: Answer) -> dict[str, Any]:
    return {
        "examples": [example for example in request.examples if example != old],
        "set_aside": [row for row in request.set_aside if SetAside(row) != old],
    }


def contradiction(request: Request, code: str, new: Sequence[Answer]) -> Contradiction | None:
    """The first, of a new answer with an example, an earlier answer or another new one."""
    earlier = answers_in(request)
    needed = needed_of(request, code, [row for each in (*earlier, *new) for row in each.rows])
    alike: dict[str, list[Answer]] = {}
    for place, answer in enumerate((*earlier, *new)):
        others = alike.setdefault(canonical([only(row, needed) for row in answer.rows]), [])
        if place >= len(earlier):
            for old in others:
                if not _agree(old, answer):
                    return Contradiction(old, answer)
        others.append(answer)
    return None


def describe(answer: Answer) -> str:
    wanted = "set aside" if isinstance(answer, SetAside) else show(answer.output, 200)
    return f"{show(answer.input, 200)} -> {wanted}"


def without_unneeded_fields(request: Request, code: str) -> Request:
    """Its real rows are made fit to commit. A session keeps them whole, for a repair to draw on."""
    examples = [
        _narrowed(example, needed_of(request, code, example.rows))
        if _mark(example) in request.answered
        else example
        for example in request.examples
    ]
    set_aside = [only(row, needed_of(request, code, [row])) for row in request.set_aside]
    return request.model_copy(update={"examples": examples, "set_aside": set_aside})


def needed_of(request: Request, code: str, rows: list[Row]) -> set[str]:
    """Of these rows' fields, those that the code may read or the request names."""
    present = {key for row in rows for key in row}
    named = {key for key in present if re.search(rf"\b{re.escape(key)}\b", request.target)}
    return fields_needed(code, request.options, present) | named


def only(row: Row, fields: set[str]) -> Row:
    return {key: value for key, value in row.items() if key in fields}


def answers_in(request: Request) -> list[Answer]:
    return [*request.examples, *map(SetAside, request.set_aside)]


def _mark(answer: Answer) -> str:
    return digest(canonical(answer.input))


def _narrowed(example: Example, needed: set[str]) -> Example:
    """Without the fields that are not needed, and at most pass through to the output."""
    given = {(key, canonical(value)) for row in example.rows for key, value in row.items()}
    made = expected_rows(example)
    kept = needed | {k for row in made for k, v in row.items() if (k, canonical(v)) not in given}
    match example.input, example.output:
        case list(rows), list(output):
            return _narrowed_stream(rows, output, kept)
        case dict(row), list(output):
            return Example(input=only(row, kept), output=[only(each, kept) for each in output])
        case dict(row), dict(output):
            # an example of a map must expect something
            output = only(output, kept) or output
            return Example(input=only(row, kept | set(output)), output=output)
    return Example(input=only(example.rows[0], kept), output=example.output)


def _narrowed_stream(rows: list[Row], output: list[Row], kept: set[str]) -> Example:
    """It still says which of two duplicates stays."""
    places: dict[str, int] = {}

    def narrowed(row: Row) -> Row:
        rest = {key: value for key, value in row.items() if key not in kept}
        if not rest:
            return row
        return {_PLACE: places.setdefault(canonical(rest), len(places) + 1)} | only(row, kept)

    given = list(map(narrowed, rows))
    known = len(places)
    wanted = list(map(narrowed, output))
    # rows that carry only a part of another's fields cannot be traced to it
    if len(places) > known:
        return Example(input=rows, output=output)
    return Example(input=given, output=wanted)


def _is_replaced(old: Answer, latest: dict[str, Answer]) -> bool:
    new = latest.get(_mark(old))
    return new is not None and not _agree(old, new)


def _agree(old: Answer, new: Answer) -> bool:
    if isinstance(old, SetAside) or isinstance(new, SetAside):
        return type(old) is type(new)
    if isinstance(old.output, dict) and isinstance(new.output, dict):
        return _alike(old.output, new.output)
    if isinstance(old.output, list) and isinstance(new.output, list):
        return len(old.output) == len(new.output) and all(map(_alike, old.output, new.output))
    return bool(old.output) == bool(new.output)


def _alike(one: Row, other: Row) -> bool:
    shared = one.keys() & other.keys()
    return all(same(one[key], other[key]) or same(other[key], one[key]) for key in shared)
