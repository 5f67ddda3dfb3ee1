"""What a front end makes of what a person has said of a row."""

from collections.abc import Sequence

from opwright.authoring.answers import (
    Contradiction,
    agree,
    answers_in,
    as_fields,
    describe,
    fields_in,
    key_of,
    needed_of,
    only,
    without_answer,
)
from opwright.authoring.narrowing import STAND_IN, narrowed
from opwright.authoring.real_rows import may_be_about
from opwright.authoring.session import Session
from opwright.authoring.study import unmet
from opwright.checking.kinds.review import Question
from opwright.checking.matching import same
from opwright.code import syntax
from opwright.data.examples import Answer, Example, SetAside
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
    """A saved answer gives way to one that says all that it does, of more of its row. One that the
    saved code misses may hold a slip, so it also gives up what a new one contradicts."""
    answers, given = list(answers), set(map(key_of, answers))
    disputed: list[Contradiction] = []
    for old in answers_in(session.request):
        if key_of(old) in given:
            continue
        about = [new for new in answers if may_be_about(old, new.rows)]
        if whole := next((new for new in about if _is_part_of(old, new)), None):
            session.change(**without_answer(session.request, old))
            if isinstance(old, Example) and isinstance(whole, Example):
                absent = list(dict.fromkeys([*whole.absent, *old.absent]))
                answers[answers.index(whole)] = whole.model_copy(update={"absent": absent})
        else:
            disputed += [Contradiction(old, new) for new in about if not agree(old, new)][:1]
    if disputed:
        await require_sandbox()
        olds = [found.old for found in disputed]
        missed = await unmet(session.request, session.context, session.draft.code, olds)
        for found in (found for found in disputed if found.old in missed):
            _withdraw(session, found, answers)
    session.take_answers(answers)


def _is_part_of(old: Answer, new: Answer) -> bool:
    """Whether `new`, which may be about the same rows, wants all that `old` does."""
    if not agree(old, new):
        return False
    if isinstance(old, SetAside) or isinstance(new, SetAside):
        return True
    if not (isinstance(old.output, dict) and isinstance(new.output, dict)):
        return key_of(narrowed(new, fields_in([old]))) == key_of(old)
    return fields_in([old]) - {STAND_IN} <= fields_in([new]) and all(
        key in new.output and (wanted == new.output[key] or same(wanted, new.output[key]))
        for key, wanted in old.output.items()
        if key != STAND_IN
    )


def _withdraw(session: Session, found: Contradiction, answers: Sequence[Answer]) -> None:
    old, kept = found.old, answers_in(session.request)
    rest = _undisputed(old, [new for new in answers if may_be_about(old, new.rows)])
    at = kept.index(old) if old in kept else len(kept)
    kept[at : at + 1] = [rest] if rest else []
    session.change(**as_fields(kept))
    lines = session.history.answers.lines
    if rest and key_of(old) in lines:
        lines[key_of(rest)] = lines[key_of(old)]
    left = f"now only {describe(rest)}" if rest else "withdrawn"
    session.warn(f"{found} The earlier one is {left}.")


def _undisputed(old: Answer, answers: Sequence[Answer]) -> Example | None:
    """What a map's answer says of the fields that the others leave open."""
    if not (isinstance(old, Example) and isinstance(old.output, dict)):
        return None
    settled: set[str] = set()
    for new in answers:
        if not (isinstance(new, Example) and isinstance(new.output, dict)):
            return None
        settled.update(new.output, new.absent)
    output = only(old.output, old.output.keys() - settled)
    absent = [name for name in old.absent if name not in settled]
    return Example(input=old.input, output=output, absent=absent) if output else None
