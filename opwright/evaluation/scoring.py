"""One piece of code against a task's hidden cases: run in the sandbox, matched like examples."""

from dataclasses import replace
from functools import partial
from typing import Any

from pydantic import BaseModel

from opwright.checking.evidence import Run
from opwright.checking.harness import Harness
from opwright.checking.matching import miss
from opwright.checking.report import with_harness
from opwright.data.examples import Example
from opwright.evaluation.tasks import Task
from opwright.models.chat import Chat, configured_chat
from opwright.operators.contract import Row
from opwright.sandbox.limits import Limits, resolve_limits
from opwright.sandbox.worker import FaultError, Program
from opwright.text import cut, fit

_VALUE_BYTES = 2000


class WrongCase(BaseModel):
    # its place among the hidden cases, from 1
    number: int
    input: Any
    expected: Any
    # the rows that came out
    got: Any
    problem: str


class Score(BaseModel):
    hidden: int
    right: int
    first_wrong: WrongCase | None = None

    @property
    def solved(self) -> bool:
        return self.right == self.hidden


async def score(
    code: str, task: Task, limits: Limits | None = None, chat: Chat | None = None
) -> Score:
    """`chat` answers the operator's own model calls; by default the configured model does."""
    limits = limits or resolve_limits()
    model = chat or configured_chat(None, None, None, may_download=False)
    # the budget is for a check, and a right operator must not miss cases because there are many
    limits = replace(limits, max_calls=limits.max_calls * len(task.hidden))
    rows = sum(len(case.rows) for case in task.hidden)
    return await with_harness(
        partial(_score, hidden=task.hidden), Program(code), limits, rows, model
    )


async def streamed(code: str, rows: list[Row], limits: Limits, chat: Chat) -> list[Row] | None:
    """What a stream operator makes of these rows. None if it fails on them."""

    def work(harness: Harness) -> Run:
        with harness.loaded() as worker:
            return harness.run_stream(worker, "", rows)

    try:
        run = await with_harness(work, Program(code), limits, len(rows), chat)
    except FaultError:
        return None
    return None if run.fault else run.after


def _score(harness: Harness, hidden: list[Example]) -> Score:
    runs: list[Run] = []
    try:
        with harness.loaded() as worker:
            for case in hidden:
                runs.append(harness.run_together(worker, case.rows, len(runs)))
    except FaultError as error:
        # no fresh worker for the rest: an endless loop would cost a timeout on each
        runs += [Run("", case.rows, fault=error.fault) for case in hidden[len(runs) :]]
    wrong = [
        WrongCase(
            number=number,
            input=fit(case.input, _VALUE_BYTES),
            expected=fit(case.output, _VALUE_BYTES),
            got=fit(run.after, _VALUE_BYTES),
            problem=cut(problem or "It gave no result.", 1000),
        )
        for number, (case, run) in enumerate(zip(hidden, runs, strict=True), 1)
        # a row can be set aside with no reason given
        if (problem := miss(case, run)) or run.fault
    ]
    right = len(hidden) - len(wrong)
    return Score(hidden=len(hidden), right=right, first_wrong=next(iter(wrong), None))
