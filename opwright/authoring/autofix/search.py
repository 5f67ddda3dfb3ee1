"""Tries casts on a draft that failed. One stands only if the whole check then verifies it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from opwright.authoring.autofix import casts
from opwright.authoring.autofix.conversions import Conversion, conversions_needed
from opwright.checking.report import Report
from opwright.data.examples import Example


@dataclass(frozen=True)
class Fix:
    code: str
    report: Report
    # what was added, in words
    change: str


@dataclass(frozen=True)
class Hint:
    """What would meet the examples, but is the model's to judge against the request."""

    text: str


async def autofix(
    code: str, failed: Report, examples: list[Example], check: Callable[[str], Awaitable[Report]]
) -> Fix | Hint | None:
    async def attempt(reads: list[casts.Read]) -> Fix | Hint | None:
        edited = casts.with_numbers_read(code, reads)
        report = await check(edited) if reads else failed
        needed = conversions_needed(examples, report.evidence)
        if not all(conversion.changes_only_the_type for conversion in needed.values()):
            return _hint(reads, needed)
        if needed:
            edited = casts.with_results_cast(edited, needed)
            report = await check(edited)
        if report.ruling.verdict == "failed":
            return None
        return Fix(edited, report, casts.describe(reads, needed))

    found = await attempt([])
    if not found and (reads := casts.numeric_reads(code, examples)):
        found = await attempt(reads)
        # a postcode looks like a number too, and would lose its zeros on other rows
        for read in list(reads) if isinstance(found, Fix) else ():
            fewer = [other for other in reads if other != read]
            if fewer and isinstance(narrower := await attempt(fewer), Fix):
                found, reads = narrower, fewer
    if isinstance(found, Fix) and found.report.ruling.verdict != "verified":
        return None
    return found


def _hint(reads: list[casts.Read], needed: dict[str, Conversion]) -> Hint:
    sources = " and ".join(dict.fromkeys(conversion.source for conversion in needed.values()))
    return Hint(
        f"the examples would be met with {casts.describe(reads, needed)}, as in {sources}. "
        "That is a guess from the values, so follow it only if it fits the task."
    )
