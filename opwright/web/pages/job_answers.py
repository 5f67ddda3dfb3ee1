"""What the user says of a step's rows. An answer calls no model; a repair or a wish does."""

from starlette.responses import Response

from opwright.authoring import loop
from opwright.authoring.answering import as_example
from opwright.authoring.answers import without_answer
from opwright.authoring.request import with_feedback
from opwright.authoring.session import Session
from opwright.checking.changes import is_read
from opwright.checking.kinds.review import Question
from opwright.data.examples import Answer, SetAside, checked_example
from opwright.errors import InputError
from opwright.pipelines.job import JobStep
from opwright.target import bounded_target
from opwright.web.corrections import Entry
from opwright.web.forms import Form
from opwright.web.jobs.desk import JobDesk
from opwright.web.pages.job import address_of, answers_of, on_show, question_of, reads_of
from opwright.web.rendering import render
from opwright.web.workshop import Workshop


async def show_correction(workshop: Workshop, query: Form) -> Response:
    desk = on_show(workshop, query)
    step = desk.saved.step(query["step"])
    question = _question_in(query, desk, step)
    return render(
        "job/correction.html",
        workshop,
        about={name: query[name] for name in ("file", "job", "step", "question")},
        question=question,
        entries=_entries(question, step) if query["values"] else [],
        reads=reads_of(step),
    )


async def answer(workshop: Workshop, form: Form) -> str:
    desk = on_show(workshop, form)
    step = desk.saved.step(form["step"])
    question = _question_in(form, desk, step)
    correction = _correction_in(form, question, step)

    async def record(session: Session) -> None:
        session.take_answers([correction or as_example(question, session)], typed=False)
        await session.check()

    await desk.amend(step.name, record)
    return address_of(desk, step=step.name)


async def forget(workshop: Workshop, form: Form) -> None:
    desk = on_show(workshop, form)
    step = desk.saved.step(form["step"])
    if not (old := answers_of(step).get(form["answer"])):
        return

    async def withdraw(session: Session) -> None:
        session.change(**without_answer(session.request, old))

    await desk.amend(step.name, withdraw)


async def repair(workshop: Workshop, form: Form) -> str:
    desk = on_show(workshop, form)

    async def work(session: Session) -> None:
        await session.match()
        await loop.repair_until_it_passes(session)
        if not session.passed:
            raise InputError(
                "No repair passed, so the step is as it was. Say what should be different, check "
                "its answers, or choose a stronger model."
            )

    await desk.amend(desk.saved.step(form["step"]).name, work)
    return address_of(desk, step=form["step"])


async def revise(workshop: Workshop, form: Form) -> str:
    """The wish may be about the row of a question."""
    desk = on_show(workshop, form)
    step = desk.saved.step(form["step"])
    if not (wish := " ".join(form["wish"].split())):
        raise InputError("Say what should be different.")
    bounded_target(with_feedback(step.description, wish))
    given = _question_in(form, desk, step).input if form["question"] else []

    async def work(session: Session) -> None:
        await session.match()
        rows = given if isinstance(given, list) else [given]
        await loop.revise_until_it_passes(session, wish, rows)

    await desk.amend(step.name, work)
    return address_of(desk, step=step.name)


def _question_in(form: Form, desk: JobDesk, step: JobStep) -> Question:
    if question := question_of(desk, step.name, form["question"]):
        return question
    raise InputError("That question has been settled. Look at the next.")


def _correction_in(form: Form, question: Question, step: JobStep) -> Answer | None:
    """None where what came out is right."""
    match form["answer"], question.input, question.output:
        case "right", _, output if output is not None:
            return None
        case "aside", dict(row), _:
            return SetAside(row)
        case "opposite", dict(row), bool(kept):
            return checked_example(row, not kept)
        case "values", dict(row), _:
            return checked_example(
                row, {entry.field: entry.typed_in(form) for entry in _entries(question, step)}
            )
    raise InputError("That is no answer to this question.")


def _entries(question: Question, step: JobStep) -> list[Entry]:
    """The fields that the step wrote, or if it wrote none, those that it reads."""
    row = question.input if isinstance(question.input, dict) else {}
    reads = reads_of(step)
    fields = question.output if isinstance(question.output, dict) else {}
    fields = fields or {name: value for name, value in row.items() if is_read(name, reads)} or row
    return [Entry(f"value.{at}", *field, True) for at, field in enumerate(fields.items())]
