"""What comes next. A DataGenFlow template is this loop unrolled, with one candidate."""

from collections.abc import Sequence

from opwright.authoring.draft import Draft
from opwright.authoring.session import Session
from opwright.authoring.steps.compare import could_differ
from opwright.errors import ModelError
from opwright.operators.contract import Row


async def run(session: Session) -> None:
    """Match references, have a model write the code, run it, and repair it until it passes.

    A session that was stopped, or whose request has changed, goes on from its draft.
    """
    await session.match()
    if session.has_draft:
        await repair_until_it_passes(session)
    elif not await _recalled(session):
        await _write_candidates(session)
    while session.request.need_review and await session.review() and not session.passed:
        await repair_until_it_passes(session)


async def repair_until_it_passes(session: Session) -> None:
    """Or until the rounds are spent, and then it ends on the best draft."""
    if not session.draft.check:
        await session.check()
    while repair_is_due(session):
        await session.repair()
        await session.check()
    session.settle()


async def revise_until_it_passes(session: Session, wish: str, rows: Sequence[Row] = ()) -> None:
    """A change in words. A reply that changes nothing has not made it."""
    await session.revise(wish, rows)
    if session.repairs.repeated:
        session.reject(f"This change is still to be made: {wish}", proved=True)
    await repair_until_it_passes(session)


def repair_is_due(session: Session) -> bool:
    request, repairs = session.request, session.repairs
    if not session.has_draft or not request.need_debug:
        return False
    if repairs.rounds >= request.max_debug_rounds:
        return False
    # the editor would not read the repair
    if session.history.sent_back >= request.max_reviews:
        return False
    # a right operator can be inconclusive, so more than one repair would only invite a wrong one
    if session.draft.verdict == "inconclusive":
        return not repairs.doubt_repaired
    return session.draft.verdict == "failed"


async def _recalled(session: Session) -> bool:
    """The cache saves the writing, never the checking."""
    request, cache = session.request, session.context.cache
    entry = cache and cache.look_up(session.notes(), (await session.sample()).rows)
    # one remembered draft would stand in for all the candidates
    if not entry or request.candidates > 1:
        return False
    await session.recall(entry)
    await session.check()
    return session.passed


async def _write_candidates(session: Session) -> None:
    finished: list[Draft] = []
    for number in range(1, session.request.candidates + 1):
        try:
            await session.write()
            await session.inject()
            await repair_until_it_passes(session)
        except ModelError as error:
            # a model that fails in a further candidate must not cost the user one that passed
            if not any(draft.passed for draft in finished):
                raise
            session.warn(f"Candidate {number} was not finished. {error}")
            break
        finished.append(session.draft)
        if not could_differ(session.draft, session.request.examples, await session.sample()):
            break
    if session.request.candidates > 1:
        await session.compare(finished)
