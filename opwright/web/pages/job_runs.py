"""Planning, opening, stopping, tracing and applying a job, and taking it away."""

import io
import re
import zipfile
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

from starlette.responses import Response

from opwright.authoring.request import Request, make_request
from opwright.data.examples import Example
from opwright.data.writers import require_writer
from opwright.errors import InputError
from opwright.pipelines.planning import MAX_REQUEST_CHARACTERS, Wishes
from opwright.storage import StrPath, is_file, require_writable, stamp
from opwright.target import require_target
from opwright.web import folder
from opwright.web.dataset import Dataset
from opwright.web.forms import Form
from opwright.web.jobs import files
from opwright.web.jobs.applying import job_output_path, outputs_of
from opwright.web.pages.job import address_of, on_show
from opwright.web.workshop import Workshop


async def plan(workshop: Workshop, form: Form, dataset: Dataset, examples: list[Example]) -> str:
    """From the data page's form. What can be refused is, while all that was typed is on show."""
    await dataset.require_readable()
    require_target(form["target"])
    if len(form["target"]) > MAX_REQUEST_CHARACTERS:
        raise InputError(f"The request is over {MAX_REQUEST_CHARACTERS:,} characters. Shorten it.")
    at_work = {path for path, desk in workshop.jobs.items() if desk.activity.is_busy}
    path = files.new_path(form["out"].strip(), form["target"], at_work)
    rounds = make_request(max_debug_rounds=form["rounds"] or None).max_debug_rounds
    expect = workshop.dataset(form["expect"].strip()).file if form["expect"].strip() else None
    wishes = Wishes(form["target"], path, expect, max_debug_rounds=rounds if form["debug"] else 0)
    tables, given = _side_tables(form["tables"]), [example.model_dump() for example in examples]
    desk = await workshop.open_job(path, dataset.path)
    desk.asked_with, desk.asked_of = {"debug": ""} | form, dataset
    await desk.plan(wishes, tables, given)
    return address_of(desk)


async def go_on_planning(workshop: Workshop, form: Form) -> None:
    """Also for a draft that a command left, or an earlier server."""
    desk = on_show(workshop, form)
    job, rounds = desk.saved, Request().max_debug_rounds
    if not desk.is_draft:
        raise InputError("Its plan is finished. Add or change a step instead.")
    wishes = desk.wishes or Wishes(job.target, desk.path, job.expect, job.ordered, "en", rounds)
    await desk.plan(replace(wishes, takes_the_draft=True), {}, job.examples)


async def open_job(workshop: Workshop, form: Form) -> str:
    path = files.job_path(form["file"])
    job, data = files.read(path), folder.inside(form["data"])
    # only the job itself can name a folder of data
    if data not in map(folder.inside, job.data):
        data = folder.data_file(data)
    desk = await workshop.open_job(path, data)
    await desk.check()
    return address_of(desk)


async def stop(workshop: Workshop, form: Form) -> None:
    await workshop.job_desk(form["file"]).activity.stop()


async def try_again(workshop: Workshop, form: Form) -> None:
    await workshop.job_desk(form["file"]).try_again()


async def check(workshop: Workshop, form: Form) -> None:
    await workshop.job_desk(form["file"]).check()


async def trace(workshop: Workshop, form: Form) -> str:
    desk = on_show(workshop, form)
    await desk.follow(form.number("line"))
    return address_of(desk, panel="trace")


async def apply(workshop: Workshop, form: Form) -> str:
    desk = on_show(workshop, form)
    if desk.is_draft:
        raise InputError("Only a job whose plan is finished can be applied.")
    out = job_output_path(desk.saved, form["out"].strip())
    require_writable(out)
    require_writer(out)
    if out.name.endswith(".opwright.json"):
        raise InputError(f"{out} is the name of an operator's notes. Choose another.")
    written = desk.application.written if desk.application else {}
    questions = [
        f"{path} exists, and will be replaced."
        for path in outputs_of(desk.saved, out)
        if path.exists() and written.get(path) != stamp(path)
    ]
    if desk.inspected.whole and desk.inspected.whole.verdict == "failed":
        questions.append("The job has failed its check.")
    if desk.calls_model:
        questions.append(f"Its steps send their rows to {workshop.model.description}.")
    if questions:
        form.confirm(" ".join([*questions, "Go on?"]))
    await desk.apply(out)
    return address_of(desk, panel="apply")


async def download(workshop: Workshop, query: Form) -> Response:
    """The job, with its steps and their notes, as they lie in the folder."""
    path = workshop.job_desk(query["file"]).path
    job, content = files.read(path), io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for file in filter(is_file, [job.path or path, *files.code_files(job)]):
            archive.write(file)
    disposition = f"attachment; filename*=utf-8''{quote(path.stem)}.zip"
    headers = {"Content-Disposition": disposition}
    return Response(content.getvalue(), headers=headers, media_type="application/octet-stream")


def _side_tables(names: str) -> dict[str, StrPath]:
    """Each goes by its file's name, as the request is likely to call it."""
    tables: dict[str, StrPath] = {}
    for path in (folder.data_file(name.strip()) for name in names.split(",") if name.strip()):
        name = _table_name(path)
        if name in tables:
            raise InputError(f"Two side tables would both be called {name}. Rename one file.")
        tables[name] = path
    return tables


def _table_name(path: Path) -> str:
    name = re.sub(r"\W+", "_", path.name.partition(".")[0])
    return name if name.isidentifier() and name.lower() not in ("data", "rows") else f"table_{name}"
