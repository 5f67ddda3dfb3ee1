"""An operator's page: its progress, its verdict, the question on show, and one tab."""

from typing import Any

from starlette.responses import PlainTextResponse, Response

from opwright.blocking import in_daemon_thread
from opwright.checking.kinds.wording import describe_reach
from opwright.errors import InputError
from opwright.web import folder, operator_files
from opwright.web.desk import Desk
from opwright.web.forms import Form
from opwright.web.pages import answers, apply, drafts, rows
from opwright.web.rendering import render
from opwright.web.workshop import Workshop

TABS = {
    "rows": "Rows",
    "answers": "Answers",
    "code": "Code",
    "drafts": "Drafts",
    "run": "Steps and log",
    "apply": "Apply and export",
}


async def show(workshop: Workshop, query: Form) -> Response:
    path = operator_files.operator_path(query["file"])
    desk = workshop.desks.get(path)
    if not desk or query["choose_data"]:
        operator = operator_files.listed(path)
        if operator.problem:
            raise InputError(operator.problem)
        files = list(filter(folder.is_data, await in_daemon_thread(folder.files)))
        reading = operator.data and workshop.readings.get(operator.data)
        return render("closed.html", workshop, operator=operator, data_files=files, reading=reading)
    # before anything is read, so that a change meanwhile is fetched again
    shown_version, findings = _version(desk), desk.findings
    tab = query["tab"] if query["tab"] in TABS else "rows"
    values: dict[str, Any] = {}
    if tab == "rows" and desk.dataset.has_changed:
        values = {"view": None}
    elif findings and tab == "rows":
        values = {"view": await rows.view_of(desk, findings, query)}
    elif findings and tab == "apply":
        values = apply.values_for(workshop, desk, findings, query)
    elif findings and tab in ("code", "drafts", "run"):
        values = drafts.values_for(desk, findings, query)
    return render(
        "operator.html",
        workshop,
        desk=desk,
        file=path,
        findings=findings,
        reads=findings.reads if findings else [],
        reach=describe_reach(findings.review) if findings and findings.review else "",
        answers=answers.listed(desk),
        tabs=TABS,
        tab=tab,
        version=shown_version,
        **values,
    )


async def version(workshop: Workshop, query: Form) -> Response:
    desk = workshop.desks.get(folder.inside(query["file"]))
    return PlainTextResponse(_version(desk) if desk else "")


def _version(desk: Desk) -> str:
    return f"{id(desk)}.{desk.activity.version}.{bool(desk.changed_file)}"
