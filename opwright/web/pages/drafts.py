"""Opening, stopping, changing and going back; and the tabs for the code, the drafts and the log."""

from typing import Any

from opwright.authoring.request import with_feedback
from opwright.code.syntax import MAX_SOURCE_CHARACTERS
from opwright.errors import InputError
from opwright.store.catalog import references
from opwright.target import bounded_target
from opwright.text import digest
from opwright.web import operator_files
from opwright.web.desk import Desk
from opwright.web.findings import Findings
from opwright.web.forms import Form
from opwright.web.rendering import url
from opwright.web.workshop import Workshop


def values_for(desk: Desk, findings: Findings, query: Form) -> dict[str, Any]:
    library = references()
    names = [name for name in findings.result.matched_operators if name in library]
    return {
        "is_editing": bool(query["edit"]),
        "memory": digest(desk.files.path, findings.draft.code),
        "matched": {name: library[name].description for name in names},
    }


def on_show(workshop: Workshop, form: Form) -> tuple[Desk, Findings]:
    """Refuses a form that speaks of another draft, as one from a forgotten tab may."""
    desk = workshop.desk(form["file"])
    if not desk.findings or form["draft"] != desk.findings.mark:
        raise InputError("That was about an earlier draft. Look at this one, and try again.")
    return desk, desk.findings


async def open_operator(workshop: Workshop, form: Form) -> str:
    path = operator_files.operator_path(form["file"])
    if "encoding" in form:
        workshop.choose_reading(form["data"], form)
    await workshop.open(path, workshop.dataset(form["data"]))
    return url("/operator", file=path)


async def stop(workshop: Workshop, form: Form) -> None:
    await workshop.desk(form["file"]).activity.stop()


async def try_again(workshop: Workshop, form: Form) -> None:
    await workshop.desk(form["file"]).try_again()


async def repair(workshop: Workshop, form: Form) -> None:
    desk, _ = on_show(workshop, form)
    await desk.repair()


async def revise(workshop: Workshop, form: Form) -> None:
    desk, _ = on_show(workshop, form)
    await desk.revise(wish_in(form, desk))


def wish_in(form: Form, desk: Desk) -> str:
    if not (wish := " ".join(form["wish"].split())):
        raise InputError("Say what should be different.")
    bounded_target(with_feedback(desk.session.request.target, wish))
    return wish


async def edit(workshop: Workshop, form: Form) -> str:
    desk, _ = on_show(workshop, form)
    if not form["code"].strip() or len(form["code"]) > MAX_SOURCE_CHARACTERS:
        raise InputError(f"Give code of at most {MAX_SOURCE_CHARACTERS:,} characters.")
    await desk.edit(form["code"].rstrip() + "\n")
    return url("/operator", file=desk.files.path, tab="code")


async def go_back(workshop: Workshop, form: Form) -> None:
    desk = workshop.desk(form["file"])
    if not (draft := desk.session.history.drafts.get(form.number("to"))):
        raise InputError("There is no such draft. Reload the page.")
    await desk.go_back(draft)
