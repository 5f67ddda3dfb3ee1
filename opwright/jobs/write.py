"""`write`: a request becomes an operator, saved or kept as a draft."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from opwright.data.examples import read_examples
from opwright.errors import InputError
from opwright.jobs.setup import Setup, context_for, hooks_for, require_distinct
from opwright.models.config import resolve_model
from opwright.models.embedding import configured_embedder
from opwright.stages import execute
from opwright.state import Result, State, parse_state
from opwright.storage import require_operator_path
from opwright.store import user_library
from opwright.store.notes import Notes
from opwright.store.saved import notes_path
from opwright.workflows.auto import AutoWorkflow
from opwright.workflows.cache import WriteCache
from opwright.workflows.drafts import draft_path, keep_after, keep_draft
from opwright.workflows.editor import editor_chat
from opwright.workflows.graph import BaseWorkflow
from opwright.workflows.run import Work
from opwright.workflows.walking import walk


async def write_job(
    request: dict[str, Any],
    setup: Setup,
    cache: bool,
    drafts: bool,
    save: bool | str = False,
    embedding_model: str | None = None,
    workflow: BaseWorkflow | None = None,
) -> Result:
    """`drafts` keeps an operator that did not pass. A run that stops short always keeps one."""
    workflow = workflow or AutoWorkflow()
    state = parse_state(request | {"examples": read_examples(setup.examples)})
    model = resolve_model(setup.model, setup.api_base, setup.model_options)
    outputs = []
    if state.output_path:
        out = require_operator_path(Path(state.output_path))
        outputs = [out, notes_path(out), draft_path(out), notes_path(draft_path(out))]
    require_distinct(setup, outputs)
    name = save if isinstance(save, str) else None
    if saving := bool(save) or name is not None:
        user_library.require_room(name, state.target)
    embedder = configured_embedder(embedding_model, setup.model, setup.api_base)
    context = replace(context_for(setup, state.examples, may_download=True), embedder=embedder)
    if editor := workflow.config.editor_model:
        context = replace(context, editor=editor_chat(model, editor, setup.api_base))
    work = Work(state, context, WriteCache(model) if cache else None)
    try:
        await walk(workflow, work, hooks_for(setup))
        if work.state.success:
            execute.save(work.state, work.context)
    except BaseException as error:
        keep_after(error, work.state, _added_to(state, work))
        raise
    if work.cache:
        work.cache.store(work.state)
    keeps = drafts or work.unfinished
    kept = keep_draft(work.state, work.unfinished, _added_to(state, work)) if keeps else None
    result = work.result().model_copy(update={"draft_path": kept and str(kept)})
    if saving and result.success:
        _save(name, work, result)
    return result


def _added_to(request: State, work: Work) -> Notes | None:
    """A person's feedback and corrections are in no file of theirs, so a draft takes them along."""
    same = (work.state.target, work.state.examples) == (request.target, request.examples)
    return None if same else _notes(work)


def _notes(work: Work) -> Notes:
    asked = work.state.model_dump(include={"target", "language", "examples", "category"})
    context = work.context
    return Notes(**asked, options=context.options, data=context.data_path, files=context.files)


def _save(name: str | None, work: Work, result: Result) -> None:
    try:
        result.library_name = user_library.add(name, result.operator_code, _notes(work))
    except InputError as error:
        # raising would lose an operator that passed
        result.warnings.append(f"It was not added to your library. {error}")
    if name and result.library_name not in (name, None):
        result.warnings.append(f"Your library has a different {name}, which was left as it is.")
