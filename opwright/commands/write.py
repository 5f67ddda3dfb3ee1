"""`write`: a request becomes an operator, saved or kept as a draft."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from opwright.authoring.attempts import cache_entry
from opwright.authoring.keeping import draft_path, keep_after, keep_draft
from opwright.authoring.result import Result, result_of
from opwright.authoring.session import Session
from opwright.commands.reporting import next_step, reporting
from opwright.commands.setup import Setup, new_session, require_distinct, running
from opwright.data.examples import read_examples
from opwright.errors import InputError
from opwright.models.chat import Chat, chat_with
from opwright.models.config import ModelConfig, resolve_model, second_model
from opwright.models.embedding import configured_embedder
from opwright.models.spending import how_to_price
from opwright.storage import require_operator_path
from opwright.store import user_library
from opwright.store.saved import notes_path
from opwright.store.write_cache import WriteCache
from opwright.workflows.graph import BaseWorkflow, graph_of
from opwright.workflows.walking import walk

Sequel = Callable[[Session], Awaitable[object]]
_NO_EDITOR_PRICE = (
    "An editor takes no options, so name one that is listed, or leave out --editor-model, "
    "and the writer reviews."
)


async def write(
    asked: dict[str, Any],
    setup: Setup,
    workflow: BaseWorkflow,
    *,
    cache: bool,
    keep_failed: bool,
    save: bool | str = False,
    embedding_model: str | None = None,
    then: Sequel | None = None,
) -> Result:
    """`keep_failed` keeps an operator that did not pass. A run that stops short always does.

    `then` goes on with an operator that has passed.
    """
    session = new_session(setup, may_download=True, **asked, examples=read_examples(setup.examples))
    outputs = []
    if session.request.output_path:
        out = require_operator_path(Path(session.request.output_path))
        outputs = [out, notes_path(out), draft_path(out), notes_path(draft_path(out))]
    require_distinct(setup, outputs)
    name = save if isinstance(save, str) else None
    if to_library := bool(save) or name is not None:
        user_library.require_room(name, session.request.target)
    add_models(session, setup, workflow, embedding_model)
    write_cache = WriteCache(_writer(setup))
    if cache:
        session.context = replace(session.context, cache=write_cache)

    with reporting("write", session, setup) as about:
        try:
            await run_workflow(workflow, session, setup, then)
            session.save()
        except BaseException as error:
            about.draft_path = keep_after(error, session)
            raise
        unfinished = session.history.unfinished
        if unfinished or (keep_failed and not session.passed):
            about.draft_path = keep_draft(session, unfinished)
        about.next_step = next_step(session, setup, about.draft_path)

    result = result_of(session)
    result.draft_path, result.next_step = about.draft_path, about.next_step
    write_cache.store(cache_entry(session) if result.success else None)
    if result.success and to_library:
        _add_to_library(name, session, result)
    return result


async def run_workflow(
    workflow: BaseWorkflow, session: Session, setup: Setup, then: Sequel | None = None
) -> None:
    graph = graph_of(workflow)
    async with running(session, setup) as run:
        await walk(graph, run)
        if then and session.passed and not session.history.unfinished:
            await then(session)


def add_models(
    session: Session, setup: Setup, workflow: BaseWorkflow, embedding_model: str | None
) -> None:
    """Those beside the writer: for matching, and the editor."""
    embedder = configured_embedder(embedding_model, setup.model, setup.api_base)
    if embedder:
        embedder.meter = meter = setup.meter()
        # it is called before the writer
        meter.expect(partial(_writer, setup), how_to_price("--model-option"))
    editor = _editor(setup, name) if (name := workflow.config.editor_model) else None
    session.context = replace(session.context, embedder=embedder, editor=editor)


def _writer(setup: Setup) -> ModelConfig:
    return resolve_model(setup.model, setup.api_base, setup.model_options)


def _editor(setup: Setup, name: str) -> Chat:
    model = second_model(writer := _writer(setup), name, setup.api_base)
    if model is not writer:
        setup.meter().expect(lambda: model, _NO_EDITOR_PRICE)
    remedy = "Check --editor-model. It is reached at the writer's --api-base, if any."
    editor = chat_with(lambda: model, remedy, meter=setup.meter())
    editor.private = setup.is_private()
    return editor


def _add_to_library(name: str | None, session: Session, result: Result) -> None:
    try:
        result.library_name = user_library.add(name, result.operator_code, session.notes())
    except InputError as error:
        # raising would lose an operator that passed
        result.warnings.append(f"It was not added to your library. {error}")
    if name and result.library_name not in (name, None):
        result.warnings.append(f"Your library has a different {name}, which was left as it is.")
