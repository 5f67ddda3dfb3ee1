"""What a user asks of `apply`, checked and made ready to run."""

import os
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from opwright.data.readers import Data, DataFile, list_files, read_rows
from opwright.errors import InputError
from opwright.models.config import LOCAL_PREFIX, ModelConfig
from opwright.models.settings import CallSettings
from opwright.runner.checkpoint import is_rereadable
from opwright.runner.chunks import RemovedRow
from opwright.runner.plan import Step, make_step, plan_chain
from opwright.runner.summary import OperatorSummary, Summary
from opwright.sandbox.channel import MAX_THREADS
from opwright.sandbox.limits import Limits, resolve_limits
from opwright.storage import StrPath
from opwright.store.saved import SavedOperator

DEFAULT_CONCURRENCY = 8
ENGINES = ("local", "ray")


@dataclass(frozen=True)
class Settings(CallSettings):
    options: Mapping[str, Any] = field(default_factory=dict)
    files: Mapping[str, StrPath] = field(default_factory=dict)
    workers: int | None = None
    concurrency: int | None = None
    limit: int | None = None
    max_calls: int | None = None
    keep_going: bool = False
    timeout: float | None = None
    memory: str | int | None = None
    model: str | None = None
    api_base: str | None = None
    model_options: dict[str, Any] = field(default_factory=dict)
    engine: str = "local"
    address: str | None = None
    # refuse if no row holds what an operator reads
    require_fields: bool = False
    # for data in memory, a file of the same columns, whose types a Parquet output keeps
    typed_like: tuple[DataFile, ...] = ()
    # dropped rows are kept only to follow one of them: nobody has asked for a list
    is_trace: bool = False


@dataclass
class Job:
    steps: list[Step]
    data: Data
    # empty when the data is in memory
    files: list[DataFile]
    settings: Settings
    limits: Limits
    workers: int
    progress: Callable[[Summary], None] = lambda summary: None
    rejected: Callable[[RemovedRow], None] = lambda removed: None
    cancel: threading.Event = field(default_factory=threading.Event)
    # told how many rows there will be, by an engine that learns it as it goes
    expected: Callable[[int], None] = lambda rows: None
    # on a node of a cluster, whose own environment has no say
    chosen_model: ModelConfig | None = None
    # on what was not read as data, in a folder or a side table
    left_out: list[str] = field(default_factory=list)
    # where streams spill to; by default the system's temporary folder
    scratch: Path | None = None
    # whether the output's chunks say which line each row came from
    tracks_lines: bool = False
    # whether maps may share a worker. Nothing then sees the rows between them
    fuses: bool = False

    @property
    def names(self) -> list[str]:
        return [step.name for step in self.steps]

    def uses_model(self) -> bool:
        return any(step.uses_model for step in self.steps)

    def rereadable(self) -> bool:
        return bool(self.files) and all(map(is_rereadable, self.files))

    def repeatable(self) -> bool:
        """Whether its rows can be gone through twice, from files or in memory."""
        if self.files:
            return self.rereadable()
        return isinstance(self.data, Sequence) or hasattr(self.data, "columns")

    def new_summary(self, out: Path | None = None) -> Summary:
        operators = [OperatorSummary(step.name) for step in self.steps]
        return Summary(
            operators=operators, out=str(out) if out else None, left_out=[*self.left_out]
        )

    def model(self) -> ModelConfig:
        """Resolved only when needed, so that a plain operator runs whatever the settings are."""
        if not self.chosen_model:
            given = self.settings
            self.chosen_model = given.model_in_a_run(
                given.model, given.api_base, given.model_options
            )
        return self.chosen_model

    def model_digest(self) -> str:
        return self.model().digest() if self.uses_model() else ""

    def concurrency(self) -> int:
        # the embedded model takes one call at a time, and more would only queue up
        if self.model().name.startswith(LOCAL_PREFIX):
            return 1
        return self.settings.concurrency or DEFAULT_CONCURRENCY

    def threads(self) -> int:
        """In one worker. More rows wait than calls run, so the next call is ready when one ends."""
        return min(2 * self.concurrency(), MAX_THREADS) if self.uses_model() else 1

    def with_source(self, source: str) -> "Job":
        """The same job for another version of its one operator."""
        (old,) = self.steps
        program = replace(old.program, source=source)
        saved = SavedOperator(source, {}, old.path)
        return replace(self, steps=[make_step(0, old.name, program, self.limits, saved)])

    def typed_inputs(self) -> list[DataFile]:
        """The files whose columns' types an output keeps."""
        tables = (table for step in self.steps for table in step.program.tables().values())
        own = self.files or self.settings.typed_like
        return [*own, *(replace(table.file, is_side_table=True) for table in tables)]

    def inputs(self) -> list[Path]:
        own = [
            path
            for step in self.steps
            for path in (step.path, *step.program.files.values())
            if path
        ]
        return own + [Path(file) for file in self.files]


def prepare(operators: StrPath | Sequence[StrPath], data: Data, settings: Settings) -> Job:
    def steps_within(limits: Limits) -> list[Step]:
        chain = operators if isinstance(operators, list | tuple) else [operators]
        options = next(read_rows([settings.options])).row
        return plan_chain(chain, options, settings.files, limits)  # type: ignore[arg-type]

    return job_for(steps_within, data, settings)


def job_for(steps_within: Callable[[Limits], list[Step]], data: Data, settings: Settings) -> Job:
    for name, least, most in (
        ("workers", 1, 1024),
        ("concurrency", 1, MAX_THREADS),
        ("limit", 1, 1e18),
        ("max_calls", 0, 1e18),
    ):
        value = getattr(settings, name)
        if value is not None and not (isinstance(value, int) and least <= value <= most):
            top = f"to {most}" if isinstance(most, int) else "up"
            raise InputError(f"{name} must be a whole number from {least} {top}, not {value!r}.")
    if settings.engine not in ENGINES:
        raise InputError(f"The engine must be {' or '.join(ENGINES)}, not {settings.engine!r}.")
    if settings.address is not None and settings.engine != "ray":
        raise InputError("--address names a Ray cluster. Give --engine ray too, or leave it out.")
    limits = resolve_limits(settings.timeout, settings.memory)
    steps = steps_within(limits)
    if any(step.is_private for step in steps):
        settings = replace(settings, private=True)
    tables = [table for step in steps for table in step.program.tables().values()]
    left_out = list(dict.fromkeys(notice for table in tables for notice in table.notices))
    files = list_files(data, left_out.append) if isinstance(data, str | os.PathLike) else []
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return Job(
        steps, data, files, settings, limits, settings.workers or cores or 1, left_out=left_out
    )
