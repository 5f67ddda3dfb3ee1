"""Finds out what the page shows of a draft, the quickest first. It may be stopped at any point."""

from collections.abc import Callable

from opwright.authoring.result import result_of
from opwright.authoring.session import Session
from opwright.authoring.steps.questions import MAX_QUESTIONS
from opwright.web.activity import Activity
from opwright.web.findings import Findings
from opwright.web.outcomes import count_outcomes


def with_latest(known: Findings | None, session: Session) -> Findings:
    """What was found of the same code still holds."""
    draft, result = session.draft, result_of(session)
    if known and known.draft.code == draft.code:
        findings = known
        findings.draft, findings.result = draft, result
    else:
        findings = Findings(draft, result)
        if known:
            findings.earlier = known.draft if known.has_passed else known.earlier
            findings.skipped = known.skipped
    findings.has_passed |= draft.passed
    reach = draft.check.reach if draft.check else None
    if reach and reach is not findings.review and findings.needs_quick_review:
        findings.take(reach)
    return findings


async def look(session: Session, show: Callable[[], Findings], activity: Activity) -> None:
    """Does only what is still to be done. `show` puts the session's draft on the page."""
    if not session.has_draft:
        return
    await session.check()
    findings = show()
    if findings.needs_quick_review:
        await session.measure_reach()
        show()
    if not findings.runs_freely:
        return
    if findings.earlier and not findings.is_compared:
        activity.say("comparing")
        findings.diff = await session.diff(findings.earlier.code)
        findings.is_compared = True
    if not findings.is_reviewed:
        await review_all(session, findings, activity)
    if findings.outcomes is None and not findings.is_stream:
        activity.say("counting")
        findings.outcomes = await count_outcomes(session, findings.draft.code)


async def review_all(session: Session, findings: Findings, activity: Activity) -> None:
    activity.say("sorting")
    findings.take(await session.questions(MAX_QUESTIONS))
    findings.reviewed = session.check_key(findings.draft)
