"""A session as a pipeline's state holds it, from one block to the next."""

from typing import Any

from pydantic import BaseModel, ValidationError

from opwright.authoring.answers import needed_of, only
from opwright.authoring.draft import Check
from opwright.authoring.history import History, Matches
from opwright.authoring.loop import repair_is_due
from opwright.authoring.request import bad_setting
from opwright.authoring.result import Outcome, outcome_of
from opwright.authoring.session import Session
from opwright.checking.kinds.excerpts import excerpt
from opwright.checking.kinds.review import Question
from opwright.models.usage import Usage
from opwright.text import fit

FIELDS = [*Outcome.model_fields, "saved_as", "write_state"]
_ROUNDS_LEFT = (
    "Repair rounds were left unused: the pipeline ran out of DebugRewriter and OperatorExecutor "
    "pairs before max_debug_rounds, or was stopped. Add pairs to go on."
)
_QUESTION_BYTES = 8000


class WriteState(BaseModel):
    history: History
    # the executor's option, which its verdicts depend on
    timeout: float | None = None
    # the error after which the remaining blocks do nothing
    stopped: str = ""
    # once a block has said so, it holds for those that follow
    private: bool = False
    # of all the blocks so far. The host adds up tokens too, but not dollars
    usage: Usage = Usage()
    cost: float | None = 0.0


class Record(Outcome):
    """The result fields are the blocks' inputs, and any other block may have set them."""

    # where the operator was written, which has a number if output_path was taken
    saved_as: str | None = None
    write_state: WriteState | None = None


def read_record(state: dict[str, Any]) -> Record:
    given = {name: state[name] for name in FIELDS if name in state}
    # what an earlier release kept there means nothing to this one
    if not isinstance(given.get("write_state"), dict) or "history" not in given["write_state"]:
        given.pop("write_state", None)
    try:
        return Record(**given)
    except ValidationError as error:
        raise bad_setting(error) from None


def restore(session: Session, record: Record, trust_verdict: bool) -> None:
    """Without a history, the record's own fields are all that is known."""
    if record.write_state:
        session.history = record.write_state.history
    else:
        session.history.keys = record.available_keys
        if record.matched_operators:
            session.history.matches = Matches(names=record.matched_operators)
    known_code = session.draft.code if session.has_draft else ""
    if record.operator_code != known_code:
        session.edit(record.operator_code)
    if record.write_state or not session.has_draft:
        return
    session.repairs.rounds = record.debug_rounds
    if trust_verdict and record.verdict != "untested":
        known = record.model_dump(include=set(Check.model_fields))
        check = Check(key=session.check_key(session.draft), **known)
        session.history.drafts[session.draft.number] = session.draft.but(check=check)


def record_of(
    session: Session,
    earlier: WriteState | None,
    timeout: float | None,
    saved_as: str | None,
    stopped: str = "",
) -> Record:
    """It holds only the current and the best draft, since the host stores it about 21 times."""
    outcome, history = outcome_of(session), session.history
    if stopped:
        outcome.warnings.append(f"The work stopped early. {stopped}")
    elif repair_is_due(session):
        outcome.warnings.append(_ROUNDS_LEFT)
    checked = [draft for draft in session.contenders if draft.check]
    kept = {history.current, max(checked).number} if checked else {history.current}
    drafts = {number: draft for number, draft in history.drafts.items() if number in kept}
    trimmed = history.model_copy(update={"drafts": drafts})
    usage = session.context.usage
    if earlier:
        usage += earlier.usage.costing(earlier.cost)
    private = session.context.chat.private
    state = WriteState(
        history=trimmed,
        timeout=timeout,
        stopped=stopped,
        private=private,
        usage=usage,
        cost=usage.cost,
    )
    return Record(**dict(outcome), saved_as=saved_as, write_state=state)


def bound_questions(session: Session) -> None:
    """They hold whole rows, which may be too much for a record."""
    draft = session.draft
    if draft.check and (reach := draft.check.reach):
        questions = [_bounded(question, session) for question in reach.questions]
        bounded = reach.model_copy(update={"questions": questions})
        session.history.drafts[draft.number] = draft.with_check(reach=bounded)


def _bounded(question: Question, session: Session) -> Question:
    """A long row loses the fields that the code does not read, and only then is it cut."""
    given, output, why = question.input, question.output, question.why
    if isinstance(given, dict) and fit(given, _QUESTION_BYTES) != given:
        given = only(given, needed_of(session.request, session.draft.code, given))
    shown = {
        "input": excerpt(given, [output], _QUESTION_BYTES),
        "output": excerpt(output, [given], _QUESTION_BYTES),
    }
    if shown != {"input": given, "output": output}:
        why += f" (it is cut here, so take an answer's values from line {question.line})"
    return question.model_copy(update=shown | {"why": why})
