"""What a draft does to rows of the file, found by running it in the sandbox."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TypeVar

from opwright.authoring.session import Session
from opwright.checking.changes import kind_of
from opwright.checking.evidence import Run
from opwright.checking.harness import Harness
from opwright.checking.kinds.census import MAX_LINES
from opwright.checking.kinds.running import MANY_ROWS, MAX_STOPS, Runner, batched
from opwright.checking.report import with_harness
from opwright.data.records import Record
from opwright.errors import InputError
from opwright.operators.contract import Row

T = TypeVar("T")


@dataclass
class Outcome:
    rows: int = 0
    # of its first rows
    lines: list[int] = field(default_factory=list)


async def run_each(session: Session, code: str, records: list[Record]) -> list[Run]:
    return await _with_runner(session, code, lambda runner: list(_runs(runner, records)))


async def run_together(session: Session, code: str, rows: list[Row]) -> Run:
    """As one stream."""
    _, after, fault = await _with_runner(session, code, lambda runner: runner.whole(rows))
    return Run("", rows, after, fault)


async def count_outcomes(session: Session, code: str) -> dict[str, Outcome]:
    """How many rows of all the data are changed, kept, dropped and so on."""

    records = session.context.records
    assert records

    def count(runner: Runner) -> dict[str, Outcome]:
        outcomes: dict[str, Outcome] = {}
        for run in _runs(runner, records()):
            outcome = outcomes.setdefault(kind_of(run), Outcome())
            outcome.rows += 1
            if run.line and outcome.rows <= MAX_LINES:
                outcome.lines.append(run.line)
        if runner.stops >= MAX_STOPS:
            raise InputError(
                f"Its rows cannot be counted, as it keeps stopping. {runner.last_stop}"
            )
        return outcomes

    return await _with_runner(session, code, count)


def _runs(runner: Runner, records: Iterable[Record]) -> Iterable[Run]:
    for batch, outcomes in runner.over(batched(records, runner)):
        for (line, row), (_, after, fault) in zip(batch, outcomes, strict=True):
            yield Run("", [row], after, fault, line)


async def _with_runner(session: Session, code: str, use: Callable[[Runner], T]) -> T:
    request = session.request
    program = request.program(code)

    def work(harness: Harness) -> T:
        with Runner(harness, program, with_probes=False) as runner:
            return use(runner)

    return await with_harness(work, program, request.limits, MANY_ROWS, session.context.chat)
