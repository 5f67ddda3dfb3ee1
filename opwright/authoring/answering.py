"""What a front end makes of what a person has said of a row."""

from collections.abc import Sequence

from opwright.authoring.answers import (
    Contradiction,
    agree,
    answers_in,
    key_of,
    needed_of,
    only,
    without_answer,
)
from opwright.authoring.real_rows import may_be_about
from opwright.authoring.session import Session
from opwright.authoring.study import unmet
from opwright.checking.kinds.review import Question
from opwright.code import syntax
from opwright.data.examples import Answer, Example
from opwright.sandbox.preflight import require_sandbox


def as_example(question: Question, session: Session) -> Example:
    """What came out, or where nothing did, something of the right form to correct."""
    if question.output is not None and question.output != {}:
        return Example(input=question.input, output=question.output, absent=question.absent)
    base = syntax.base_of(session.draft.code)
    if base == "FilterOperator":
        return Example(input=question.input, output=True)
    if base != "MapOperator" or isinstance(question.input, list):
        return Example(input=question.input, output=[])
    row, outputs = question.input, [example.output for example in session.request.examples]
    fields = next((list(output) for output in outputs if isinstance(output, dict)), [])
    if question.output is None and fields:
        return Example(input=row, output={field: row.get(field) for field in fields})
    # a map that changed nothing is to leave what it reads as it is
    read = only(row, needed_of(session.request, session.draft.code, {*row, *session.history.keys}))
    return Example(input=row, output=read or row)


async def add_to_saved(session: Session, answers: Sequence[Answer]) -> None:
    """They replace saved answers about the same rows that the saved code does not meet.

    No repair has passed on those, so they may hold a slip, or lack a field that a repair needs.
    """
    code, given = session.draft.code, set(map(key_of, answers))
    pairs = [
        (old, new)
        for old in answers_in(session.request)
        if key_of(old) not in given
        for new in answers
        # whether a model's operator meets one cannot be learnt for free
        if may_be_about(old, new.rows) and not (agree(old, new) and syntax.calls_model(code))
    ]
    if pairs:
        await require_sandbox()
        missed = await unmet(session.request, session.context, code, [old for old, _ in pairs])
        for old, new in (pair for pair in pairs if pair[0] in missed):
            session.change(**without_answer(session.request, old))
            if not agree(old, new):
                session.warn(f"{Contradiction(old, new)} The earlier one is withdrawn.")
    session.take_answers(answers)
