"""Tries the mends on a draft that failed. One stands only if the whole check then passes."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from opwright.data.examples import Example
from opwright.mending.edits import Mend
from opwright.mending.finishing import with_last_step
from opwright.mending.reading import first_steps
from opwright.verdicts.report import Report


async def mended(
    code: str, examples: list[Example], failed: Report, check: Callable[[str], Awaitable[Report]]
) -> tuple[str, Report]:
    """The draft and its report as they were, if none does."""
    for mend in (Mend(code), *first_steps(code, examples)):
        report = await check(mend.code) if mend.steps else failed
        if finished := with_last_step(mend, examples, report.evidence):
            mend, report = finished, await check(finished.code)
        if report.ruling.verdict == "verified":
            ruling = replace(report.ruling, warnings=[mend.note, *report.ruling.warnings])
            return mend.code, replace(report, ruling=ruling)
    return code, failed
