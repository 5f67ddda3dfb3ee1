"""Runs the user's answers, to learn which of their fields must be saved, and what they rule out."""

from contextlib import suppress
from dataclasses import dataclass, field

from opwright.authoring.answers import answers_in, key_of, mark_of
from opwright.authoring.context import Context
from opwright.authoring.narrowing import narrowed
from opwright.authoring.request import Request
from opwright.checking.evidence import Run, produced
from opwright.checking.harness import Harness
from opwright.checking.matching import miss
from opwright.checking.report import with_harness
from opwright.code.syntax import calls_model
from opwright.data.examples import Answer, Example, SetAside
from opwright.models.remembering import RememberingChat
from opwright.operators.contract import Row
from opwright.sandbox.worker import FaultError, Worker


@dataclass
class Findings:
    # the fields without which an answer would no longer be met
    needed: set[str]
    # by `key_of`: the fields that a map removed from that row, or wrote only in others
    absent: dict[str, list[str]] = field(default_factory=dict)


async def study(request: Request, context: Context, code: str, needed: set[str]) -> Findings:
    """`needed` are the fields that are saved in any case. It calls no model."""
    answers = [answer for answer in answers_in(request) if mark_of(answer) in request.answered]
    # next month's file may have no row in which some field is written
    sample = (await context.sample(request)).rows + [
        row for e in request.examples for row in e.rows
    ]
    findings = Findings(set(needed))

    def work(harness: Harness) -> None:
        with harness.loaded() as worker:
            trial = _Trial(harness, worker)
            for answer in answers:
                findings.needed |= trial.further_fields(answer, findings.needed)
            if worker.base == "MapOperator":
                findings.absent = trial.absent_fields(answers, sample)

    rows = len(sample) + sum(len(row) + 2 for answer in answers for row in answer.rows)
    model = RememberingChat(context.replies, None)
    # the check says what is wrong with code that does not run
    with suppress(FaultError):
        await with_harness(work, request.program(code), request.limits, rows, model)
    return findings


async def unmet(
    request: Request, context: Context, code: str, answers: list[Answer]
) -> list[Answer]:
    """Those that the code is proved to miss. It calls no model, so of code that does, none."""
    if calls_model(code):
        return []

    def work(harness: Harness) -> list[Answer]:
        with harness.loaded() as worker:
            return [answer for answer in answers if not _Trial(harness, worker).meets(answer)]

    rows, model = (
        sum(len(answer.rows) for answer in answers),
        RememberingChat(context.replies, None),
    )
    with suppress(FaultError):
        return await with_harness(work, request.program(code), request.limits, rows, model)
    return []


@dataclass
class _Trial:
    harness: Harness
    worker: Worker

    def further_fields(self, answer: Answer, needed: set[str]) -> set[str]:
        if self.meets(narrowed(answer, needed)) or not self.meets(answer):
            return set()
        further = {key for row in answer.rows for key in row} - needed
        for name in sorted(further):
            if self.meets(narrowed(answer, needed | further - {name})):
                further.remove(name)
        return further

    def absent_fields(self, answers: list[Answer], sample: list[Row]) -> dict[str, list[str]]:
        written = set(produced([self._run([row]) for row in sample]))
        absent = {}
        for answer in answers:
            if isinstance(answer, Example) and isinstance(answer.output, dict):
                for made in self._run(answer.rows).after:
                    fields = {*written, *answer.rows[0]} - {*made, *answer.output}
                    absent[key_of(answer)] = sorted(fields)
        return absent

    def meets(self, answer: Answer) -> bool:
        run = self._run(answer.rows)
        return run.set_aside if isinstance(answer, SetAside) else not miss(answer, run)

    def _run(self, rows: list[Row]) -> Run:
        return self.harness.run_together(self.worker, rows)
