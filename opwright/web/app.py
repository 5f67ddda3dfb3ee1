"""The addresses of the page. `guard.py` stands in front of them all."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path

from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from opwright.errors import InputError, OpwrightError
from opwright.views.html import stylesheet
from opwright.web import folder
from opwright.web.forms import Form, Unconfirmed
from opwright.web.guard import UPLOAD_PATH
from opwright.web.pages import (
    answers,
    apply,
    data,
    downloads,
    drafts,
    home,
    job,
    job_answers,
    job_runs,
    job_steps,
    operator,
)
from opwright.web.rendering import render, url
from opwright.web.workshop import Workshop

View = Callable[[Workshop, Form], Awaitable[Response]]
# it may give the address to go on to
Action = Callable[[Workshop, Form], Awaitable[str | None]]

VIEWS: dict[str, View] = {
    "/": home.show,
    "/model": home.show_model,
    "/data": data.show,
    "/data/version": data.version,
    "/operator": operator.show,
    "/operator/version": operator.version,
    "/correction": answers.show_correction,
    "/why": answers.show_why,
    "/download": downloads.download,
    "/export": downloads.download_export,
    "/job": job.show,
    "/job/version": job.version,
    "/job/correction": job_answers.show_correction,
    "/job/download": job_runs.download,
}
ACTIONS: dict[str, Action] = {
    "/example": home.copy_example,
    "/model": home.choose_model,
    "/reading": data.choose_reading,
    "/write": data.write,
    "/open": drafts.open_operator,
    "/stop": drafts.stop,
    "/try-again": drafts.try_again,
    "/repair": drafts.repair,
    "/revise": drafts.revise,
    "/edit": drafts.edit,
    "/go-back": drafts.go_back,
    "/answer": answers.answer,
    "/correction": answers.correct,
    "/forget": answers.forget,
    "/look": answers.look,
    "/ask-again": answers.ask_again,
    "/apply": apply.apply,
    "/repair-on-rejects": apply.repair_on_rejects,
    "/job/example": home.open_example_job,
    "/job/open": job_runs.open_job,
    "/job/plan": job_runs.go_on_planning,
    "/job/check": job_runs.check,
    "/job/stop": job_runs.stop,
    "/job/try-again": job_runs.try_again,
    "/job/trace": job_runs.trace,
    "/job/apply": job_runs.apply,
    "/job/write-step": job_steps.write,
    "/job/add": job_steps.add,
    "/job/options": job_steps.set_options,
    "/job/move": job_steps.move,
    "/job/remove": job_steps.remove,
    "/job/undo": job_steps.undo,
    "/job/answer": job_answers.answer,
    "/job/forget": job_answers.forget,
    "/job/repair": job_answers.repair,
    "/job/revise": job_answers.revise,
}


def make_app(workshop: Workshop) -> Starlette:
    def viewing(path: str, view: View) -> Route:
        async def respond(request: Request) -> Response:
            return await view(workshop, Form(request.query_params))

        return Route(path, respond, methods=["GET"])

    def acting(path: str, action: Action) -> Route:
        async def respond(request: Request) -> Response:
            try:
                form = Form.of(await request.json())
            except (ValueError, RecursionError):
                raise InputError("A form must be sent as JSON.") from None
            try:
                return JSONResponse({"location": await action(workshop, form)})
            except Unconfirmed as question:
                return JSONResponse({"confirm": str(question)}, 409)

        return Route(path, respond, methods=["POST"])

    async def upload(request: Request) -> Response:
        path = await folder.receive(request.query_params.get("name", ""), request.stream())
        return JSONResponse({"location": url("/data", file=path)})

    async def explain(request: Request, error: Exception) -> Response:
        status = 403 if isinstance(error, folder.OutsideError) else 400
        if "text/html" in request.headers.get("accept", ""):
            return render("error.html", workshop, status, message=str(error))
        return PlainTextResponse(str(error).encode(errors="replace"), status)

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        yield
        await workshop.close()

    routes = [
        *(viewing(path, view) for path, view in VIEWS.items()),
        *(acting(path, action) for path, action in ACTIONS.items()),
        Route(UPLOAD_PATH, upload, methods=["POST"]),
        Route("/static/views.css", lambda _: Response(stylesheet(), media_type="text/css")),
        Mount("/static", StaticFiles(directory=Path(__file__).parent / "static")),
    ]
    handlers = {OpwrightError: explain, ClientDisconnect: explain}
    return Starlette(routes=routes, exception_handlers=handlers, lifespan=lifespan)
