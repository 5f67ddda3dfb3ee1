"""Tries the mends on a draft that failed. One stands only if the whole check then passes."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from opwright.checking.report import Report
from opwright.data.examples import Example
from opwright.mending.edits import Mend
from opwright.mending.finishing import with_last_step
from opwright.mending.reading import first_steps


async def mended(
    code: str, examples: list[Example], failed: Report, check: Callable[[str], Awaitable[Report]]
) -> tuple[str, Report]:
    """The draft and its report as they were, if none does."""

    async def tried(first: Mend) -> tuple[Mend, Report]:
        report = await check(first.code) if first.steps else failed
        if finished := with_last_step(first, examples, report.evidence):
            return finished, await check(finished.code)
        return first, report

    async def narrowest(first: Mend, passed: tuple[Mend, Report]) -> tuple[Mend, Report]:
        for narrower in first.narrower():
            if (outcome := await tried(narrower))[1].ruling.verdict == "verified":
                return await narrowest(narrower, outcome)
        return passed

    for first in (Mend(code), *first_steps(code, examples)):
        mend, report = await tried(first)
        if first.looser and report.ruling.examples_met < len(examples):
            mend, report = await tried(first.looser)
        if report.ruling.verdict == "verified":
            mend, report = await narrowest(first, (mend, report))
            ruling = replace(report.ruling, warnings=[mend.note, *report.ruling.warnings])
            return mend.code, replace(report, ruling=ruling)
    return code, failed
