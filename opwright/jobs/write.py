"""`write`: a request becomes an operator, saved or kept as a draft."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from opwright.data.examples import read_examples
from opwright.errors import InputError
from opwright.jobs.setup import Setup, context_for, path_of, require_distinct
from opwright.library import own
from opwright.models.config import resolve_model
from opwright.models.embedding import configured_embedder
from opwright.models.log import logging_to
from opwright.notes import Notes
from opwright.saved import notes_path
from opwright.state import Result, parse_state
from opwright.storage import require_operator_path
from opwright.workflows.auto import write_and_repair
from opwright.workflows.cache import WriteCache
from opwright.workflows.drafts import draft_path, keep_draft
from opwright.workflows.steps import Stepper, result_of


async def write_job(
    request: dict[str, Any],
    setup: Setup,
    cache: bool,
    drafts: bool,
    save: bool | str = False,
    embedding_model: str | None = None,
) -> Result:
    state = parse_state(request | {"examples": read_examples(setup.examples)})
    model = resolve_model(setup.model, setup.api_base, setup.model_options)
    outputs = []
    if state.output_path:
        out = require_operator_path(Path(state.output_path))
        outputs = [out, notes_path(out), draft_path(out)]
    require_distinct(setup, outputs)
    name = save if isinstance(save, str) else None
    if saving := bool(save) or name is not None:
        own.require_room(name, state.target)
    embedder = configured_embedder(embedding_model, setup.model, setup.api_base)
    context = replace(context_for(setup, state.examples, may_download=True), embedder=embedder)
    run = Stepper(state, context, setup.watcher)
    with logging_to(path_of(setup.log)):
        try:
            await write_and_repair(run, WriteCache(model) if cache else None)
        except BaseException as error:
            if drafts and (path := keep_draft(run.state)) and isinstance(error, Exception):
                error.args = (f"{error}\nThe draft so far is in {path}.",)
            raise
    kept = keep_draft(run.state) if drafts else None
    result = result_of(run.state, run.steps).model_copy(update={"draft_path": kept and str(kept)})
    if saving and result.success:
        _save(name, run, result)
    return result


def _save(name: str | None, run: Stepper, result: Result) -> None:
    asked = run.state.model_dump(include={"target", "language", "examples", "category"})
    context = run.context
    notes = Notes(**asked, options=context.options, data=context.data_path, files=context.files)
    try:
        result.library_name = own.add(name, result.operator_code, notes)
    except InputError as error:
        # raising would lose an operator that passed
        result.warnings.append(f"It was not added to your library. {error}")
    if name and result.library_name not in (name, None):
        result.warnings.append(f"Your library has a different {name}, which was left as it is.")
