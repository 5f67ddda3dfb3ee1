"""`write` and `check`, set up from a user's arguments. The command line and Python share this."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from opwright.data.examples import read_examples
from opwright.errors import InputError
from opwright.library import own
from opwright.models.config import resolve_model
from opwright.models.embedding import configured_embedder
from opwright.models.log import logging_to
from opwright.saved import Notes, notes_path, open_operator
from opwright.setup import Setup, context_for, path_of, recall, require_distinct
from opwright.stages.execute import execute
from opwright.state import Result, State, parse_state
from opwright.storage import StrPath, require_operator_path
from opwright.text import cut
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
    result.warnings = list(dict.fromkeys([*result.warnings, *run.state.write_state.warnings]))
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


async def check_job(operator: StrPath, setup: Setup) -> Result:
    saved = open_operator(operator)
    notes = saved.notes
    examples = notes.examples if setup.examples is None else read_examples(setup.examples)
    recalled = saved.data() if setup.data is None and not examples else None
    setup = recall(saved, replace(setup, data=recalled or setup.data))
    require_distinct(setup, [], saved.path)
    context = context_for(setup, examples, may_download=False, regressions=notes.regressions)
    keys = [cut(key, 200) for key in (await context.sample()).keys]
    state = State(
        examples=examples, operator_code=saved.source, available_keys=keys, need_debug=False
    )
    run = Stepper(state, context, setup.watcher)
    with logging_to(path_of(setup.log)):
        await run.run(execute)
    result = result_of(run.state, run.steps)
    if recalled:
        result.warnings.insert(0, f"No data was given, so it ran on {recalled}, as when written.")
    return result
