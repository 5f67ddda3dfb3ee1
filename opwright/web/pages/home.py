"""The first page: the folder's data, jobs and operators, and the choice of a model."""

from collections.abc import AsyncIterator
from pathlib import Path

from starlette.responses import Response

from opwright.blocking import in_daemon_thread
from opwright.storage import is_file, write_atomically
from opwright.web import folder, operator_files
from opwright.web.forms import Form
from opwright.web.guard import MAX_UPLOAD_GB
from opwright.web.jobs import files as job_files
from opwright.web.jobs.files import code_files
from opwright.web.operator_files import Listed
from opwright.web.rendering import render, url
from opwright.web.workshop import Workshop

EXAMPLE = Path(__file__).parents[1] / "example_invoices.csv"
EXAMPLE_JOB = EXAMPLE.with_name("example_job.yaml")
EXAMPLE_REQUEST = "Add amount: the price as a number, without its currency"


async def show(workshop: Workshop, _: Form) -> Response:
    files = await in_daemon_thread(folder.files)
    paths = dict.fromkeys([*workshop.jobs, *job_files.among(files)])
    jobs = await in_daemon_thread(lambda: list(map(job_files.listed, paths)))
    steps = {folder.inside(path) for each in jobs if each.job for path in code_files(each.job)}
    # a job's steps are found through the job
    saved = [p for p in operator_files.among(files) if p not in steps or p in workshop.desks]
    unsaved = [
        Listed(path, desk.session.request.target, data=desk.dataset.path, is_draft=True)
        for path, desk in workshop.desks.items()
        if path not in saved
    ]
    return render(
        "home.html",
        workshop,
        data_files=list(filter(folder.is_data, files)),
        operators=unsaved + list(map(operator_files.listed, saved)),
        desks=workshop.desks,
        jobs=jobs,
        job_desks=workshop.jobs,
        upload_gb=MAX_UPLOAD_GB,
    )


async def copy_example(workshop: Workshop, _: Form) -> str:
    return url("/data", file=await _example_data())


async def open_example_job(workshop: Workshop, _: Form) -> str:
    """Its steps are all the library's, so it needs no model."""
    path, data = job_files.job_path(EXAMPLE_JOB.name), await _example_data()
    if not job_files.exists(path):
        write_atomically(path, EXAMPLE_JOB.read_bytes())
    await (await workshop.open_job(path, data)).check()
    return url("/job", file=path)


async def _example_data() -> Path:
    async def content() -> AsyncIterator[bytes]:
        yield EXAMPLE.read_bytes()

    path = folder.inside(EXAMPLE.name)
    return path if is_file(path) else await folder.receive(EXAMPLE.name, content())


async def show_model(workshop: Workshop, _: Form) -> Response:
    return render("model.html", workshop)


async def choose_model(workshop: Workshop, form: Form) -> None:
    # first, so that it holds even if the model is refused
    workshop.model.keep_private(bool(form["private"]))
    workshop.model.choose(form["name"], form["address"])
