"""The arguments that `write`, `check` and `fix` share, and the stage context made from them."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from opwright.blocking import in_daemon_thread
from opwright.code.arguments import require_arguments
from opwright.data.examples import Example
from opwright.data.readers import Data, list_files, read_rows
from opwright.data.sampling import Sample, with_regressions
from opwright.data.sources import load_sample
from opwright.errors import InputError
from opwright.models.chat import configured_chat
from opwright.operators.contract import Row
from opwright.reports.hook import ReportHook
from opwright.sandbox.limits import resolve_limits
from opwright.stages.context import Context
from opwright.storage import StrPath, is_file, require_readable, require_unused, require_writable
from opwright.store.saved import SavedOperator, notes_path
from opwright.workflows.hooks import BaseHook, LogHook


@dataclass(frozen=True)
class Setup:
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
    hooks: Sequence[BaseHook] = ()
    report: StrPath | None = None


def hooks_for(setup: Setup) -> list[BaseHook]:
    given = setup.hooks
    if not isinstance(given, Sequence) or not all(isinstance(hook, BaseHook) for hook in given):
        raise InputError(f"hooks cannot be {given!r}. Give a list of instances of BaseHook.")
    log, report = path_of(setup.log), path_of(setup.report)
    hooks = [LogHook(log), *given] if log else list(given)
    return [ReportHook(report), *hooks] if report else hooks


def recall(saved: SavedOperator, setup: Setup) -> Setup:
    """Add the options and files that an operator was saved with."""
    given = [*setup.options, *setup.files]
    require_arguments(saved.source, given)
    options = saved.options | setup.options
    return replace(setup, options=options, files={**saved.files(given), **setup.files})


def context_for(
    setup: Setup, examples: list[Example], may_download: bool, regressions: Sequence[Row] = ()
) -> Context:
    loaded: list[Sample] = []

    async def sample() -> Sample:
        if not loaded:
            chosen = await in_daemon_thread(load_sample, setup.data, examples)
            loaded.append(with_regressions(chosen, regressions))
        return loaded[0]

    files = {name: require_readable(Path(path), name) for name, path in setup.files.items()}
    for name in (*setup.options, *files):
        if not name.isidentifier() or name == "llm_serving":
            raise InputError(f"{name!r} cannot name a constructor argument. Use a Python name.")
    data_path = path_of(setup.data)
    return Context(
        sample,
        configured_chat(setup.model, setup.api_base, setup.model_options, may_download),
        resolve_limits(setup.timeout, setup.memory),
        data_path=data_path if data_path and is_file(data_path) else None,
        options=next(read_rows([setup.options])).row,
        files=files,
        saves=False,
    )


def path_of(value: object) -> Path | None:
    return Path(value) if isinstance(value, str | os.PathLike) else None


def require_distinct(setup: Setup, outputs: list[Path], operator: Path | None = None) -> None:
    """Of `outputs`, the log and the report, none may be another or a file that is read."""
    listed = [
        file
        for given in (setup.data, setup.examples)
        if isinstance(given, str | os.PathLike)
        for file in list_files(given)
    ]
    saved = (operator, notes_path(operator)) if operator else ()
    inputs = map(path_of, (*listed, *saved, *setup.files.values()))
    for path in outputs:
        require_writable(path)
    require_unused([*outputs, path_of(setup.log), path_of(setup.report)], inputs)
