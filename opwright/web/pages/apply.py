"""Applying the saved operator to the whole file, and what comes of it."""

import shlex
from pathlib import Path
from typing import Any

from opwright.data.writers import require_writer
from opwright.errors import InputError
from opwright.export.rendering import TARGETS, UNCONFINED
from opwright.models.config import describe_model
from opwright.storage import require_unused, require_writable
from opwright.store.saved import notes_path
from opwright.views.tables import change_table
from opwright.web.applying import can_resume, output_path, usual_output
from opwright.web.dataset import as_argument
from opwright.web.desk import Desk
from opwright.web.findings import Findings
from opwright.web.forms import Form
from opwright.web.pages.drafts import on_show
from opwright.web.rendering import url
from opwright.web.workshop import Workshop


def values_for(workshop: Workshop, desk: Desk, findings: Findings, query: Form) -> dict[str, Any]:
    path, application = desk.files.path, desk.application
    out = application.out if application else usual_output(path, desk.dataset.path)
    if query["out"]:
        out = output_path(query["out"])
    command = ["opwright", "apply", as_argument(path), *desk.dataset.flags()]
    command += ["--out", as_argument(out), *(workshop.model.flags() * findings.calls_model)]
    rejects = application.rejects if application else []
    is_current = (
        not application or application.out != out or application.code == findings.draft.code
    )
    return {
        "application": application,
        "out": out,
        "can_resume": can_resume(out) and is_current,
        "command": shlex.join(command),
        "rejects": change_table(rejects, findings.reads),
        "total": findings.evidence.rows_in_data if findings.evidence else None,
        "notes": notes_path(path),
        "has_notes": notes_path(path).exists(),
        "targets": TARGETS,
        "unconfined": UNCONFINED,
    }


async def apply(workshop: Workshop, form: Form) -> str:
    desk, findings = on_show(workshop, form)
    if not desk.is_saved:
        raise InputError("Only a draft that has passed is saved, and can be applied.")
    out = output_path(form["out"].strip())
    require_writable(out)
    require_writer(out)
    require_unused([out], [desk.dataset.path])
    if out.name.endswith(".opwright.json"):
        raise InputError(f"{out} is the name of an operator's notes. Choose another.")
    # a run that stopped under a name which the page did not know is offered, and not begun again
    if can_resume(out) and form["out-on-show"] != str(out):
        return url("/operator", file=desk.files.path, tab="apply", out=out)
    questions = []
    is_our_own = desk.application and desk.application.has_written(out)
    if out.exists() and not is_our_own:
        questions.append(f"{out} exists, and will be replaced.")
    model = (
        workshop.model.for_rows(desk.session.context.chat.private) if findings.calls_model else None
    )
    if model and not form["resume"]:
        questions.append(f"Every row goes to {describe_model(model.parameters())}.")
    if questions:
        form.confirm(" ".join([*questions, "Go on?"]))
    await desk.apply(out, resume=bool(form["resume"]))
    return url("/operator", file=desk.files.path, tab="apply")


async def repair_on_rejects(workshop: Workshop, form: Form) -> None:
    desk, _ = on_show(workshop, form)
    summary = desk.application.summary if desk.application else None
    if not summary or not summary.rejects_file:
        raise InputError("No row has been rejected. Apply it first.")
    await desk.repair_on_rejects(Path(summary.rejects_file))
