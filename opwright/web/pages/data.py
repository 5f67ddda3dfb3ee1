"""A data file's rows and fields, and the request for an operator or a job on it."""

import json
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from starlette.responses import PlainTextResponse, Response

from opwright.authoring.request import MAX_DEBUG_ROUNDS, Request
from opwright.blocking import in_daemon_thread
from opwright.checking.alignment import MISSING
from opwright.data.examples import MAX_EXAMPLES, Example, checked_example
from opwright.data.typed import typed_value
from opwright.errors import InputError
from opwright.library.builtin import CATEGORIES
from opwright.pipelines.job import is_job
from opwright.text import digest
from opwright.web import operator_files
from opwright.web.dataset import PAGE_ROWS, Dataset
from opwright.web.forms import Form
from opwright.web.pages import job_runs
from opwright.web.pages.home import EXAMPLE, EXAMPLE_REQUEST
from opwright.web.profile import BLANK_KINDS, MAX_FIELDS, Profile
from opwright.web.rendering import render, url
from opwright.web.workshop import Workshop

MAX_WANTED_FIELDS = 6
_PAGE_CHARACTERS = 10_000_000
_NOT_TYPED = ("file", "wanted", "as")
# the input for a line, in one of the columns of wanted values or in that of keep and drop
_WANTED = re.compile(r"wanted\.(\d|keep)\.(\d{1,15})")


async def show(workshop: Workshop, query: Form) -> Response:
    dataset = workshop.dataset(query["file"])
    # people count rows from 1
    start = max(query.number("row", 1) - 1, 0)
    try:
        page = await dataset.page(start)
    except InputError as error:
        return render("unreadable.html", workshop, 400, dataset=dataset, message=str(error))
    profile = (await in_daemon_thread(workshop.profiler, dataset)).profile
    names = dict.fromkeys([*profile.fields, *(name for _, row in page.records for name in row)])
    values = {
        "dataset": dataset,
        "page": page,
        "page_rows": PAGE_ROWS,
        "profile": profile,
        "version": _version(profile),
        "columns": list(names)[:MAX_FIELDS],
        "wanted": _wanted_columns(query),
        "most_wanted": MAX_WANTED_FIELDS,
        "memory": digest(dataset.file, dataset.stamp),
        "typed": _typed_for(workshop, query["again"], dataset),
        "request": EXAMPLE_REQUEST if dataset.path.name == EXAMPLE.name else "",
        "defaults": Request(),
        "categories": CATEGORIES,
        "most_rounds": MAX_DEBUG_ROUNDS,
        "blank_kinds": BLANK_KINDS,
        "missing": MISSING,
        "value_limit": _PAGE_CHARACTERS // (PAGE_ROWS * max(len(names), 10)),
    }
    # a page of a few hundred fields would hold up every other request
    return await in_daemon_thread(lambda: render("data.html", workshop, **values))


async def version(workshop: Workshop, query: Form) -> Response:
    profiler = await in_daemon_thread(workshop.profiler, workshop.dataset(query["file"]))
    profiler.go_on()
    return PlainTextResponse(_version(profiler.profile))


async def choose_reading(workshop: Workshop, form: Form) -> None:
    workshop.choose_reading(form["file"], form)


async def write(workshop: Workshop, form: Form) -> str:
    dataset = workshop.dataset(form["file"])
    examples = await _examples_in(form, dataset)
    if form["as"] == "job" or is_job(form["out"].strip()):
        return await job_runs.plan(workshop, form, dataset, list(examples.values()))
    if form["tables"].strip() or form["expect"].strip():
        raise InputError("Side tables and an expected result are for a job. Press Plan a job.")
    path = operator_files.new_path(form["out"].strip(), form["target"], workshop.at_work())
    await workshop.write(
        path,
        dataset,
        examples,
        target=form["target"],
        category=form["category"],
        need_debug=bool(form["debug"]),
        max_debug_rounds=form["rounds"],
    )
    workshop.desks[path].asked_with = {"debug": ""} | form
    return url("/operator", file=path)


def _typed_for(workshop: Workshop, made: str, dataset: Dataset) -> str:
    """The form that asked for it, as JSON. Examples go by line, so the file must be unchanged."""
    desk, job = workshop.desks.get(Path(made)), workshop.jobs.get(Path(made))
    if desk and desk.dataset == dataset:
        asked = desk.asked_with
    elif job and job.asked_of == dataset:
        asked = job.asked_with
    else:
        return ""
    return json.dumps({key: text for key, text in asked.items() if key not in _NOT_TYPED})


def _version(profile: Profile) -> str:
    return digest(profile.rows, profile.is_whole, profile.problem)


def _wanted_columns(form: Form) -> list[str]:
    if form["wanted"] == "keep":
        return ["keep"]
    return list(map(str, range(min(form.number("wanted", 1), MAX_WANTED_FIELDS))))


async def _examples_in(form: Form, dataset: Dataset) -> dict[int, Example]:
    columns = _wanted_columns(form)
    typed: dict[int, dict[str, str]] = defaultdict(dict)
    for key, text in form.items():
        if text and (found := _WANTED.fullmatch(key)) and found[1] in columns:
            typed[int(found[2])][found[1]] = text
    if len(typed) > MAX_EXAMPLES:
        raise InputError(f"There are over {MAX_EXAMPLES} examples. Keep the telling ones.")
    records = await dataset.records_at(typed) if typed else []
    return {line: checked_example(row, _output_in(form, typed[line])) for line, row in records}


def _output_in(form: Form, typed: dict[str, str]) -> bool | dict[str, Any]:
    if "keep" in typed:
        return typed["keep"] == "keep"
    output = {form[f"field.{column}"].strip(): typed_value(text) for column, text in typed.items()}
    if "" in output or len(output) < len(typed):
        raise InputError("Give each column of wanted values its own field name, at its top.")
    return output
