"""`write` and `check`, set up from a user's arguments. The command line and Python share this."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from opwright.blocking import in_daemon_thread
from opwright.code.arguments import require_arguments
from opwright.data.examples import Example, read_examples
from opwright.data.readers import Data, read_rows
from opwright.data.sampling import Sample
from opwright.data.sources import load_sample
from opwright.errors import InputError
from opwright.library import own
from opwright.models.chat import configured_chat
from opwright.models.config import resolve_model
from opwright.models.embedding import configured_embedder
from opwright.models.log import logging_to
from opwright.sandbox.limits import resolve_limits
from opwright.saved import Notes, notes_path, open_operator
from opwright.stages.context import Context
from opwright.stages.execute import execute
from opwright.state import Result, State, parse_state
from opwright.storage import require_operator_path
from opwright.text import cut
from opwright.workflows.auto import write_and_repair
from opwright.workflows.cache import WriteCache
from opwright.workflows.drafts import draft_path, keep_draft
from opwright.workflows.steps import Stepper, Watcher, result_of

StrPath = str | os.PathLike[str]


@dataclass(frozen=True)
class Setup:
    """The arguments that `write` and `check` have in common."""

    data: Data | None = None
    examples: Data | None = None
    options: dict[str, Any] = field(default_factory=dict)
    files: dict[str, StrPath] = field(default_factory=dict)
    model: str | None = None
    api_base: str | None = None
    model_options: dict[str, Any] = field(default_factory=dict)
    timeout: float | None = None
    memory: str | int | None = None
    log: StrPath | None = None
    watcher: Watcher = Watcher()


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
    _require_distinct(setup, outputs)
    name = save if isinstance(save, str) else None
    if saving := bool(save) or name is not None:
        own.require_room(name, state.target)
    embedder = configured_embedder(embedding_model, setup.model, setup.api_base)
    context = replace(_context(setup, state.examples, may_download=True), embedder=embedder)
    run = Stepper(state, context, setup.watcher)
    with logging_to(_path(setup.log)):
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
    setup = replace(
        setup,
        data=recalled or setup.data,
        options=notes.options | setup.options,
        files={**saved.files([*setup.options, *setup.files]), **setup.files},
    )
    _require_distinct(setup, [], saved.path)
    require_arguments(saved.source, [*setup.options, *setup.files])
    context = _context(setup, examples, may_download=False)
    keys = [cut(key, 200) for key in (await context.sample()).keys]
    state = State(
        examples=examples, operator_code=saved.source, available_keys=keys, need_debug=False
    )
    run = Stepper(state, context, setup.watcher)
    with logging_to(_path(setup.log)):
        await run.run(execute)
    result = result_of(run.state, run.steps)
    if recalled:
        result.warnings.insert(0, f"No data was given, so it ran on {recalled}, as when written.")
    return result


def _context(setup: Setup, examples: list[Example], may_download: bool) -> Context:
    loaded: list[Sample] = []

    async def sample() -> Sample:
        if not loaded:
            loaded.append(await in_daemon_thread(load_sample, setup.data, examples))
        return loaded[0]

    files = {name: Path(path) for name, path in setup.files.items()}
    for name, path in files.items():
        if not path.is_file() or not os.access(path, os.R_OK):
            raise InputError(f"{path}, given as {name}, is not a readable file. Check the path.")
    for name in (*setup.options, *files):
        if not name.isidentifier() or name == "llm_serving":
            raise InputError(f"{name!r} cannot name a constructor argument. Use a Python name.")
    return Context(
        sample,
        configured_chat(setup.model, setup.api_base, setup.model_options, may_download),
        resolve_limits(setup.timeout, setup.memory),
        data_path=_path(setup.data),
        options=next(read_rows([setup.options])).row,
        files=files,
    )


def _path(value: object) -> Path | None:
    return Path(value) if isinstance(value, str | os.PathLike) else None


def _require_distinct(setup: Setup, outputs: list[Path], operator: Path | None = None) -> None:
    inputs = map(_path, (setup.data, setup.examples, operator, *setup.files.values()))
    taken = {path.resolve() for path in inputs if path}
    for path in filter(None, (*outputs, _path(setup.log))):
        if path.resolve() in taken:
            raise InputError(f"{path} is already used by this command. Write to another file.")
        taken.add(path.resolve())
