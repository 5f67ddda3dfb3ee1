"""What a user says of a real row, and how that joins the request."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from opwright.authoring.request import Request
from opwright.checking.matching import same
from opwright.code.needs import fields_needed
from opwright.data.examples import Answer, Example, SetAside
from opwright.operators.contract import Row
from opwright.store.notes import Notes
from opwright.text import canonical, digest, show


@dataclass(frozen=True)
class Contradiction:
    """Two answers that want different things of rows that the operator cannot tell apart."""

    old: Answer
    new: Answer

    @property
    def same_row(self) -> bool:
        """Otherwise they differ in a field that a repair might begin to read."""
        return mark_of(self.old) == mark_of(self.new)

    def __str__(self) -> str:
        return f"The answer {describe(self.new)} contradicts {describe(self.old)}."


def with_answers(request: Request, new: Sequence[Answer]) -> dict[str, Any]:
    """The request's fields that change. An answer replaces any that wants else of its row."""
    latest = {mark_of(answer): answer for answer in new}
    earlier = [old for old in answers_in(request) if not _is_replaced(old, latest)]
    known = set(map(key_of, earlier))
    answers = earlier + [answer for answer in latest.values() if key_of(answer) not in known]
    answered = [*request.answered, *map(mark_of, answers[len(earlier) :])]
    return as_fields(answers) | {"answered": answered}


def without_answer(request: Request, old: Answer) -> dict[str, Any]:
    return as_fields([answer for answer in answers_in(request) if answer != old])


def as_fields(answers: Sequence[Answer]) -> dict[str, Any]:
    """As a request holds them."""
    return {
        "examples": [answer for answer in answers if isinstance(answer, Example)],
        "set_aside": [answer.input for answer in answers if isinstance(answer, SetAside)],
    }


def joined(saved: Sequence[Answer], more: Sequence[Answer]) -> dict[str, Any]:
    """As a request holds them, for a command that saves nothing."""
    return as_fields([*saved, *(answer for answer in more if answer not in saved)])


def contradiction(request: Request, code: str, new: Sequence[Answer]) -> Contradiction | None:
    """The first, of a new answer with an example, an earlier answer or another new one."""
    earlier = answers_in(request)
    needed = needed_of(request, code, fields_in([*earlier, *new]))
    alike: dict[str, list[Answer]] = {}
    for place, answer in enumerate((*earlier, *new)):
        others = alike.setdefault(canonical([only(row, needed) for row in answer.rows]), [])
        if place >= len(earlier):
            for old in others:
                if not agree(old, answer):
                    return Contradiction(old, answer)
        others.append(answer)
    return None


def describe(answer: Answer) -> str:
    wanted = "set aside" if isinstance(answer, SetAside) else show(answer.output, 200)
    if absent := getattr(answer, "absent", None):
        wanted += f" without {show(absent, 100)}"
    return f"{show(answer.input, 200)} -> {wanted}"


def needed_of(request: Request, code: str, fields: Iterable[str]) -> set[str]:
    """Of these fields, those that the code may read or the request names."""
    present = set(fields)
    named = {key for key in present if re.search(rf"\b{re.escape(key)}\b", request.target)}
    return fields_needed(code, request.options, present) | named


def fields_in(answers: Iterable[Answer]) -> set[str]:
    return {key for answer in answers for row in answer.rows for key in row}


def only(row: Row, fields: set[str]) -> Row:
    return {key: value for key, value in row.items() if key in fields}


def answers_in(holder: Request | Notes) -> list[Answer]:
    return [*holder.examples, *map(SetAside, holder.set_aside)]


def key_of(answer: Answer) -> str:
    """Equal for answers that say the same of the same row."""
    return digest(canonical([answer.input, getattr(answer, "output", None)]))


def mark_of(answer: Answer) -> str:
    """Equal for answers about the same row."""
    return digest(canonical(answer.input))


def _is_replaced(old: Answer, latest: dict[str, Answer]) -> bool:
    new = latest.get(mark_of(old))
    return new is not None and not agree(old, new)


def agree(old: Answer, new: Answer) -> bool:
    if isinstance(old, SetAside) or isinstance(new, SetAside):
        return type(old) is type(new)
    if isinstance(old.output, dict) and isinstance(new.output, dict):
        ruled_out = old.output.keys() & new.absent or new.output.keys() & old.absent
        return not ruled_out and _alike(old.output, new.output)
    if isinstance(old.output, list) and isinstance(new.output, list):
        return len(old.output) == len(new.output) and all(map(_alike, old.output, new.output))
    return bool(old.output) == bool(new.output)


def _alike(one: Row, other: Row) -> bool:
    shared = one.keys() & other.keys()
    return all(same(one[key], other[key]) or same(other[key], one[key]) for key in shared)
