"""Chooses the worked answers that a prompt may show, and the operators that it may offer."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from opwright.authoring.history import Matches
from opwright.authoring.request import Request
from opwright.authoring.steps.demonstration import WorkedAnswer, demonstrate
from opwright.authoring.steps.reuse import one_line
from opwright.code.syntax import reads_tables
from opwright.data.examples import Example
from opwright.library.builtin import Reference
from opwright.library.ranking import close_matches, needs_a_model
from opwright.store.catalog import references
from opwright.text import printable

_SHORT_CHARACTERS = 450


@dataclass(frozen=True)
class Chosen:
    fixed: list[WorkedAnswer]
    # the best first
    matches: list[WorkedAnswer]
    offered: list[Reference]

    @property
    def reasons(self) -> bool:
        return any(answer.reasoning for answer in self.fixed)


@dataclass(frozen=True)
class WorkedRepair:
    failed: str
    fault: str
    answer: WorkedAnswer


def choose(request: Request, matches: Matches, second_try: bool, as_sql: bool = False) -> Chosen:
    library = references()
    matched = [library[name] for name in matches.names if name in library]
    if as_sql:
        return Chosen(fixed_answers("TableOperator"), [], matched)
    # a query that is built from options, or a table that the task lacks, is nothing to imitate
    plain = [found for found in matched if found.path or not reads_tables(found.source)]
    # the fixed answers are all plain code, and would talk a small model out of calling one
    if not request.examples or needs_a_model(request.target, library):
        return Chosen([], [_answer_of(found, request.language) for found in plain], matched)
    # examples settle the base and the format, and then a loose match only misleads
    close_names = close_matches(request.target, library)
    close = [found for found in matched if found.name in close_names]
    answers = [(_answer_of(found, request.language), found) for found in close if found in plain]
    fixed = (reasoned_answers(request.base) if second_try else []) or fixed_answers(request.base)
    return Chosen(fixed, [answer for answer, found in answers if _is_useful(answer, found)], close)


def fixed_answers(base: str) -> list[WorkedAnswer]:
    return [_answer(entry, base) for entry in _read("worked_answers.yaml").get(base, [])]


def reasoned_answers(base: str) -> list[WorkedAnswer]:
    """For a second try. Only maps have them."""
    return [_answer(entry, base) for entry in _read("reasoned_answers.yaml").get(base, [])]


def worked_repair() -> WorkedRepair:
    entry = _read("worked_repair.yaml")
    return WorkedRepair(entry["failed"], entry["fault"], _answer(entry, "MapOperator"))


def _is_useful(answer: WorkedAnswer, reference: Reference) -> bool:
    """A small model copies a long reference where it should adapt it, and examples say more."""
    only_way_to_know = reference.path is not None or "llm_serving" in answer.code
    return only_way_to_know or len(answer.code) <= _SHORT_CHARACTERS


def _answer_of(reference: Reference, language: str) -> WorkedAnswer:
    if reference.path is None:
        return demonstrate(reference, language)
    # the user's own may have any shape, so it is shown whole. its examples are not: they may be
    # real rows of another project, which were never meant for this request's model
    code = printable(reference.source).strip() + "\n"
    return WorkedAnswer(one_line(reference.requests[0], 300), reference.base, [], code)


def _answer(entry: dict[str, Any], base: str) -> WorkedAnswer:
    examples = [Example(**example) for example in entry["examples"]]
    reasoning, arguments = entry.get("reasoning", ""), tuple(entry.get("arguments", ()))
    return WorkedAnswer(entry["request"], base, examples, entry["code"], reasoning, arguments)


@cache
def _read(name: str) -> Any:
    return yaml.safe_load((Path(__file__).parent / "prompts" / name).read_bytes())
