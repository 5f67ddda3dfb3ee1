"""What each block does with the session: one step of the loop, if it is due."""

from opwright.authoring.loop import repair_is_due
from opwright.authoring.session import Session
from opwright.authoring.steps.questions import require_number_of_questions
from opwright.checking.kinds.wording import describe_reach
from opwright.datagenflow.record import Record, bound_questions
from opwright.errors import InputError


async def take_step(stage: str, session: Session, questions: int) -> str | None:
    match stage:
        case "match":
            return await session.match()
        case "write":
            return await session.write()
        case "inject":
            return await session.inject()
        case "rewrite":
            return await session.repair() if repair_is_due(session) else None
        case "questions":
            return await _questions(session, questions)
    said = await (session.check() if stage == "execute" else session.review())
    if not repair_is_due(session):
        session.settle()
        if not (session.draft.check and session.draft.check.reach):
            await session.measure_reach()
            bound_questions(session)
    return said


def require_order(stage: str, record: Record) -> None:
    written = record.operator_code or (record.write_state and record.write_state.history.drafts)
    if stage == "write" and not record.matched_operators:
        missing = "OperatorMatcher"
    elif stage not in ("match", "write") and not written:
        missing = "OperatorWriter"
    elif stage in ("rewrite", "review", "questions") and record.verdict == "untested":
        missing = "OperatorExecutor"
    else:
        return
    raise InputError(
        f"Add an {missing} block before this one. The order is OperatorMatcher, OperatorWriter, "
        "ServingInjector, OperatorExecutor, then pairs of DebugRewriter and OperatorExecutor."
    )


async def _questions(session: Session, most: int) -> str | None:
    require_number_of_questions(most)
    if not session.passed or not session.context.records:
        return None
    try:
        found = await session.questions(most)
    except InputError as error:
        # the host would keep no record of an operator that passed
        session.warn(f"Its reach is not known. {error}")
        return "not known"
    bound_questions(session)
    return describe_reach(found)
