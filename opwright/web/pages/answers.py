"""What the user says of rows: answers to questions, and corrections of any row."""

from starlette.responses import Response

from opwright.authoring.answering import as_example
from opwright.authoring.answers import answers_in, contradiction, describe, key_of, without_answer
from opwright.checking.kinds.review import Question
from opwright.data.examples import Answer, SetAside
from opwright.errors import InputError
from opwright.web.corrections import correction_at
from opwright.web.desk import Desk
from opwright.web.findings import Findings
from opwright.web.forms import Form
from opwright.web.pages.drafts import on_show, wish_in
from opwright.web.rendering import render
from opwright.web.workshop import Workshop


def listed(desk: Desk) -> dict[str, Answer]:
    """By a name that stays the same when another is forgotten."""
    return {key_of(answer): answer for answer in answers_in(desk.session.request)}


async def answer(workshop: Workshop, form: Form) -> None:
    desk, findings = on_show(workshop, form)
    question = _question_in(form, findings)
    match form["answer"], question.input:
        case "skip", _:
            findings.skip(question)
            desk.activity.changed()
        case "wish", given:
            await desk.revise(wish_in(form, desk), given if isinstance(given, list) else [given])
        case "right", _ if question.output is not None:
            await _give(desk, as_example(question, desk.session), form, is_right=True)
        case "aside", dict(row):
            await _give(desk, SetAside(row), form)
        case _:
            raise InputError("That is no answer to this question.")


async def show_why(workshop: Workshop, query: Form) -> Response:
    desk, findings = on_show(workshop, query)
    return render(
        "why.html",
        workshop,
        file=desk.files.path,
        findings=findings,
        question=_question_in(query, findings),
        reads=findings.reads,
    )


async def show_correction(workshop: Workshop, query: Form) -> Response:
    desk, findings = on_show(workshop, query)
    return render(
        "correction.html",
        workshop,
        file=desk.files.path,
        findings=findings,
        line=query.number("line"),
        made=query["made"],
        correction=await correction_at(desk, findings, query),
        reads=findings.reads,
    )


async def correct(workshop: Workshop, form: Form) -> None:
    desk, findings = on_show(workshop, form)
    correction = await correction_at(desk, findings, form)
    await _give(desk, correction.answer_in(form), form)


async def forget(workshop: Workshop, form: Form) -> None:
    desk = workshop.desk(form["file"])
    if answer := listed(desk).get(form["answer"]):
        await desk.forget(answer)


async def look(workshop: Workshop, form: Form) -> None:
    desk, _ = on_show(workshop, form)
    await desk.look_again()


async def ask_again(workshop: Workshop, form: Form) -> None:
    desk, findings = on_show(workshop, form)
    findings.ask_skipped_again()
    desk.activity.changed()


def _question_in(form: Form, findings: Findings) -> Question:
    if not (question := findings.question_at(form.number("line"))):
        raise InputError("That question has been settled. Look at the next.")
    return question


async def _give(desk: Desk, answer: Answer, form: Form, is_right: bool = False) -> None:
    request, withdrawn = desk.session.request, []
    while found := contradiction(request, desk.session.draft.code, [answer]):
        withdrawn.append(found.old)
        request = request.model_copy(update=without_answer(request, found.old))
    if withdrawn:
        earlier = "\n".join(map(describe, withdrawn))
        form.confirm(f"This contradicts an earlier answer:\n{earlier}\n\nWithdraw that one?")
    await desk.answer(answer, form.number("line"), withdrawn, is_right)
