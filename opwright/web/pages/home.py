"""The first page: the folder's data and operators, and the choice of a model."""

from collections.abc import AsyncIterator
from pathlib import Path

from starlette.responses import Response

from opwright.blocking import in_daemon_thread
from opwright.storage import is_file
from opwright.web import folder, operator_files
from opwright.web.forms import Form
from opwright.web.guard import MAX_UPLOAD_GB
from opwright.web.operator_files import Listed
from opwright.web.rendering import render, url
from opwright.web.workshop import Workshop

EXAMPLE = Path(__file__).parents[1] / "example_invoices.csv"
EXAMPLE_REQUEST = "Add amount: the price as a number, without its currency"


async def show(workshop: Workshop, _: Form) -> Response:
    files = await in_daemon_thread(folder.files)
    saved = operator_files.among(files)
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
        upload_gb=MAX_UPLOAD_GB,
    )


async def copy_example(workshop: Workshop, _: Form) -> str:
    async def content() -> AsyncIterator[bytes]:
        yield EXAMPLE.read_bytes()

    path = folder.inside(EXAMPLE.name)
    if not is_file(path):
        path = await folder.receive(EXAMPLE.name, content())
    return url("/data", file=path)


async def show_model(workshop: Workshop, _: Form) -> Response:
    return render("model.html", workshop)


async def choose_model(workshop: Workshop, form: Form) -> None:
    # first, so that it holds even if the model is refused
    workshop.model.keep_private(bool(form["private"]))
    workshop.model.choose(form["name"], form["address"])
