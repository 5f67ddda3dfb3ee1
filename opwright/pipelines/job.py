"""A job: its steps, what each reads, and which of them are its outputs."""

import difflib
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

from opwright.code import syntax
from opwright.data.files import DataFile, one_or_several, parts_of
from opwright.data.readers import Data
from opwright.errors import InputError
from opwright.models.settings import CallSettings
from opwright.sandbox.worker import Program
from opwright.store.saved import SavedOperator
from opwright.text import show

# as a step's `from`: the rows that the job is given
DATA = "data"
Calls = TypeVar("Calls", bound=CallSettings)


@dataclass(frozen=True)
class JobStep:
    name: str
    # a library name or a file; neither is set for a step that `plan` has yet to write
    use: str | Path = ""
    operator: SavedOperator | None = None
    # what it does in words, and the method that a step yet to be written should have
    target: str = ""
    method: str = ""
    options: dict[str, Any] = field(default_factory=dict)
    files: dict[str, Path] = field(default_factory=dict)
    # side tables that are the results of earlier steps
    tables: dict[str, str] = field(default_factory=dict)
    # an earlier step, DATA or a file; None is the step before it
    reads: str | Path | None = None
    # its place among the steps of the file that it was read from
    entry: int | None = None

    @property
    def saved(self) -> SavedOperator:
        if not self.operator:
            raise InputError(
                f"The step {self.name} has no `use`, so it is yet to be written. Give it one, or "
                "run `opwright plan` again to go on."
            )
        return self.operator

    @property
    def is_library(self) -> bool:
        return isinstance(self.use, str)

    @property
    def is_stream(self) -> bool:
        return syntax.base_of(self.saved.source) not in _ROW_BASES

    @property
    def uses_model(self) -> bool:
        return syntax.calls_model(self.saved.source)

    @property
    def description(self) -> str:
        return self.target or str(self.operator.stored.get("target", "") if self.operator else "")

    def program(self, tables: Mapping[str, Path]) -> Program:
        """`tables` has the file of each of its `tables`."""
        saved = self.saved
        files = saved.files([*self.options, *self.files, *self.tables]) | self.files | dict(tables)
        return Program(saved.source, saved.options | self.options, files)

    def with_code(self, code: str) -> "JobStep":
        return replace(self, operator=replace(self.operator or SavedOperator("", {}), source=code))


_ROW_BASES = ("MapOperator", "FilterOperator", "ExpandOperator")


@dataclass(frozen=True)
class SavedJob:
    steps: list[JobStep]
    # None for a job that is in no file
    path: Path | None = None
    target: str = ""
    # by name, the step whose rows each holds. With none, the last step's rows are the output
    outputs: dict[str, str] = field(default_factory=dict)
    # for checking it: rows to run on, the result wanted of those, and examples for the whole job
    data: tuple[Path, ...] = ()
    expect: Path | None = None
    ordered: bool = False
    examples: list[dict[str, Any]] = field(default_factory=list)
    # how its data is read, where a command does not say: the fields of a DataFile
    reading: dict[str, Any] = field(default_factory=dict)
    # as if every command were given --private
    private: bool = False

    def with_privacy(self, settings: Calls) -> Calls:
        """The settings, made private if the job or any of its steps is."""
        has_private_step = any(step.operator and step.operator.is_private for step in self.steps)
        return replace(settings, private=settings.private or self.private or has_private_step)

    @property
    def own_data(self) -> Data | None:
        return one_or_several([*map(DataFile, self.data)]) if self.data else None

    @property
    def is_chain(self) -> bool:
        """Whether the rows go through every step in turn, to one output."""
        before = [DATA, *(step.name for step in self.steps)]
        in_turn = all(self.input_of(s) == name for s, name in zip(self.steps, before, strict=False))
        return in_turn and not self.outputs and not any(step.tables for step in self.steps)

    @property
    def side_files(self) -> list[Path]:
        """All that its steps read, beside the job's data."""
        files = []
        for step in self.steps:
            saved_with = step.operator.file_paths if step.operator else {}
            own = (step.reads, *(saved_with | step.files).values())
            files += [path for path in own if isinstance(path, Path)]
        return files

    def to_read(self, data: Data) -> Data:
        if not self.reading or not isinstance(data, str | os.PathLike):
            return data
        return one_or_several([DataFile(f, **self.reading_for(f)) for f in parts_of(data)])

    def reading_for(self, data: Data | None) -> dict[str, Any]:
        """The job's options for reading, under those that `data` comes with."""
        given = _reading_of(data)
        types = self.reading.get("types", {}) | given.get("types", {})
        return self.reading | given | ({"types": types} if types else {})

    def input_of(self, step: JobStep) -> str | Path:
        position = self.position_of(step.name)
        if step.reads is not None:
            return step.reads
        return self.steps[position - 1].name if position else DATA

    def position_of(self, name: str) -> int:
        """From 0. A step is named by its name, or by its number from 1."""
        names = [step.name for step in self.steps]
        if name in names:
            return names.index(name)
        if name.isdecimal() and 1 <= int(name) <= len(names):
            return int(name) - 1
        raise InputError(f"The job has no step {show(name, 80)}. {nearest(name, names)}")

    def step(self, name: str) -> JobStep:
        return self.steps[self.position_of(name)]

    def with_step(self, step: JobStep) -> "SavedJob":
        """In place of the step of that name."""
        return replace(self, steps=[step if s.name == step.name else s for s in self.steps])

    def giver_of(self, output: str) -> str:
        """The step whose rows that output holds. The last gives any that the job does not name."""
        return self.outputs.get(output, self.steps[-1].name)

    def up_to(self, name: str) -> "SavedJob":
        return replace(self, steps=self.steps[: self.position_of(name) + 1], outputs={})

    def chains(self) -> list[list[JobStep]]:
        """Its steps, cut wherever the rows between two are needed elsewhere, or do not go on."""
        needed = {*self.outputs.values()}
        for earlier, step in zip([None, *self.steps], self.steps, strict=False):
            needed.update(step.tables.values())
            if isinstance(step.reads, str) and (not earlier or step.reads != earlier.name):
                needed.add(step.reads)
        chains = [self.steps[:1]]
        for earlier, step in pairwise(self.steps):
            if self.input_of(step) != earlier.name or earlier.name in needed:
                chains.append([])
            chains[-1].append(step)
        return chains

    def leading_to(self, name: str) -> "SavedJob":
        """With that step's rows as its output, and only the steps that those depend on."""
        needed, steps = {self.step(name).name}, list[JobStep]()
        for step in reversed(self.steps):
            if step.name in needed:
                source = self.input_of(step)
                needed.update(step.tables.values(), [source] if isinstance(source, str) else [])
                steps.insert(0, replace(step, reads=source))
        return replace(self, steps=steps, outputs={})

    def free_name(self, wanted: str) -> str:
        taken = {DATA, *(step.name for step in self.steps)}
        names = [wanted, *(f"{wanted}_{number}" for number in range(2, len(taken) + 2))]
        return next(name for name in names if name not in taken)

    def require_chain(self, user: str, remedy: str) -> None:
        if not self.is_chain:
            raise InputError(
                f"{user} takes a job whose rows go through every step in turn, and this one has "
                f"`from`, `data`, `tables` or `outputs`. {remedy}"
            )


def _reading_of(data: Data | None) -> dict[str, Any]:
    """The options for reading it that have been given."""
    if not isinstance(data, str | os.PathLike):
        return {}
    file = parts_of(data)[0]
    given = vars(file) | {"path": None, "types": dict(file.types)}
    return {name: value for name, value in given.items() if value}


def paths_of(data: Data | None) -> tuple[Path, ...]:
    """Empty for rows in memory."""
    if not isinstance(data, str | os.PathLike):
        return ()
    return tuple(part.path for part in parts_of(data))


def is_job(name: object) -> bool:
    is_path = isinstance(name, str | os.PathLike)
    return is_path and Path(name).suffix.lower() in (".yaml", ".yml")  # type: ignore[arg-type]


def default_name(use: str | Path) -> str:
    return Path(use).name.removesuffix(".py")


def nearest(name: object, names: Iterable[str]) -> str:
    choices = list(names)
    if near := difflib.get_close_matches(str(name), choices, 1):
        return f"Did you mean {near[0]}?"
    return f"Choose from: {', '.join(choices)}." if choices else "There is none to choose from."
