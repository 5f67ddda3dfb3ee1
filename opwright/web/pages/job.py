"""A job's page: its steps with their counts, and beside them one step, a trace or its run."""

import os
import shlex
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from starlette.responses import PlainTextResponse, Response

from opwright.authoring.answers import answers_in, key_of
from opwright.blocking import in_daemon_thread
from opwright.checking.kinds.review import Question
from opwright.checking.kinds.wording import describe_reach
from opwright.code import syntax
from opwright.code.fields import fields_read
from opwright.data.examples import Answer
from opwright.data.readers import DataFile, list_files
from opwright.errors import InputError
from opwright.library.ranking import rank
from opwright.pipelines.assembling import step_using
from opwright.pipelines.job import JobStep
from opwright.pipelines.step_rows import MAX_STREAM_ROWS
from opwright.store.catalog import references
from opwright.store.notes import notes_of
from opwright.text import digest
from opwright.web import folder
from opwright.web.applying import usual_output
from opwright.web.dataset import PAGE_ROWS, Dataset, as_argument
from opwright.web.forms import Form
from opwright.web.jobs import files
from opwright.web.jobs.desk import JobDesk
from opwright.web.jobs.options import options_of
from opwright.web.jobs.rows import OUTCOMES, StepRows, rows_of
from opwright.web.rendering import render, url
from opwright.web.workshop import Workshop

PANELS = ("step", "add", "trace", "apply")
_MATCHES_SHOWN = 8


async def show(workshop: Workshop, query: Form) -> Response:
    path = files.job_path(query["file"])
    desk = workshop.jobs.get(path)
    if not desk or query["choose_data"]:
        return await _show_closed(workshop, path)
    # before anything is read, so that a change meanwhile is fetched again
    shown_version, job, mark = _version(desk), desk.job, desk.mark
    checks, results, whole = desk.inspected.checks, desk.inspected.results, desk.inspected.whole
    panel = query["panel"] if query["panel"] in PANELS else "step"
    values: dict[str, Any] = {"step": None}
    if job and panel == "step":
        values = await _step_values(desk, _selected(desk, query["step"]), query)
    elif job and panel == "add":
        values |= _add_values(desk, query)
    elif job and panel == "apply":
        values |= _apply_values(workshop, desk)
    return render(
        "job.html",
        workshop,
        desk=desk,
        job=job,
        file=path,
        about={"file": path, "job": mark},
        checks=checks,
        results=results,
        whole=whole,
        panel=panel,
        version=shown_version,
        describe_reach=describe_reach,
        **values,
    )


async def version(workshop: Workshop, query: Form) -> Response:
    desk = workshop.jobs.get(folder.inside(query["file"]))
    return PlainTextResponse(_version(desk) if desk else "")


def on_show(workshop: Workshop, form: Form) -> JobDesk:
    """Refuses a form that speaks of the job as it was, as one from a forgotten tab may."""
    desk = workshop.job_desk(form["file"])
    if not desk.job or form["job"] != desk.mark:
        raise InputError("The job has changed since. Look at it as it is now, and try again.")
    return desk


def address_of(desk: JobDesk, **query: object) -> str:
    return url("/job", file=desk.path, **query)


def library_step(desk: JobDesk, name: str) -> JobStep:
    if name not in references() or os.path.lexists(name):
        raise InputError("That is not in the library, or a file in the folder has its name.")
    return step_using(name, desk.saved)


def answers_of(step: JobStep) -> dict[str, Answer]:
    notes = notes_of(step.saved)
    answers = answers_in(notes)
    return {key_of(answer): answer for answer in answers}


def question_of(desk: JobDesk, step: str, key: str) -> Question | None:
    check = desk.inspected.checks.get(step)
    return next((q for q in (check.questions if check else ()) if digest(q.input) == key), None)


def reads_of(step: JobStep) -> list[str]:
    return fields_read(step.saved.source, step.saved.options | step.options).names


async def _show_closed(workshop: Workshop, path: Path) -> Response:
    job = files.read(path)
    own = [folder.inside(data) for data in job.data if data.exists()]
    found = filter(folder.is_data, await in_daemon_thread(folder.files))
    return render(
        "job/closed.html",
        workshop,
        file=path,
        job=job,
        data_files=list(dict.fromkeys([*own, *found])),
        calls_model=any(step.operator and step.uses_model for step in job.steps),
    )


def _selected(desk: JobDesk, asked: str) -> JobStep:
    """A step that is gone gives way to the one that most wants a look."""
    job, checks = desk.saved, desk.inspected.checks
    failed = [name for name, check in checks.items() if check.verdict == "failed"]
    names = [step.name for step in job.steps]
    return job.step(next(name for name in (asked, *failed, desk.newest, *names) if name in names))


async def _step_values(desk: JobDesk, step: JobStep, query: Form) -> dict[str, Any]:
    if not step.operator:
        return {"step": step}
    check = desk.inspected.checks.get(step.name)
    # until the whole is checked, their lines are not those of the user's file
    questions = check.questions if check and desk.inspected.whole else []
    place = query.number("question") % max(len(questions), 1)
    outcome = query["outcome"] if query["outcome"] in OUTCOMES else ""
    values: dict[str, Any] = {
        "step": step,
        "check": check,
        "questions": questions,
        "place": place,
        "question_key": digest(questions[place].input) if questions else "",
        "base": syntax.base_of(step.saved.source),
        "reads": reads_of(step),
        "options": options_of(step),
        "answers": answers_of(step),
        "outcomes": OUTCOMES,
        "outcome": outcome,
        "page_rows": PAGE_ROWS,
        "most_followed": MAX_STREAM_ROWS,
        "view": None,
    }
    if (result := desk.inspected.results.get(step.name)) and not desk.changed_file:
        start = max(query.number("row", 1) - 1, 0)
        # kept results can be cleared, and a check removes those that are no longer on show
        with suppress(OSError):
            key = desk.mark, result.folder
            values["view"] = await in_daemon_thread(_rows, desk, step.name, key, outcome, start)
    return values


# a rare outcome in a large file takes seconds to find, and is shown again with every change
@lru_cache(maxsize=8)
def _rows(desk: JobDesk, name: str, key: object, outcome: str, start: int) -> StepRows | None:
    if not (result := desk.inspected.results.get(name)):
        return None
    first_file = os.fspath(list_files(desk.data)[0])
    return rows_of(result, reads_of(result.step), outcome, start, first_file)


def _add_values(desk: JobDesk, query: Form) -> dict[str, Any]:
    library, names = references(), list(references())
    if query["find"].strip():
        names = [match.name for match in rank(query["find"], library) if match.score]
        names = names[:_MATCHES_SHOWN]
    chosen = library_step(desk, query["use"]) if query["use"] else None
    return {
        "after": query["after"] or desk.saved.steps[-1].name,
        "find": query["find"],
        "matches": {name: library[name].description for name in names},
        "chosen": chosen,
        "options": options_of(chosen) if chosen else [],
    }


def _apply_values(workshop: Workshop, desk: JobDesk) -> dict[str, Any]:
    application, data = desk.application, desk.setup.data
    if application:
        out = application.out
    elif desk.data.is_dir():
        out = desk.path.with_suffix(".jsonl")
    else:
        out = usual_output(desk.path, desk.data)
    reading = Dataset(data if isinstance(data, DataFile) else DataFile(desk.data), None).flags()
    command = ["opwright", "apply", as_argument(desk.path), *reading, "--out", as_argument(out)]
    command += workshop.model.flags() * desk.calls_model
    return {"application": application, "out": out, "command": shlex.join(command)}


def _version(desk: JobDesk) -> str:
    return f"{id(desk)}.{desk.activity.version}.{bool(desk.changed_file)}"
