"""What a resumed run needs to know, and whether it is still the same run."""

import hashlib
import os
from pathlib import Path
from typing import TypeVar

import msgspec

from opwright.data.readers import DataFile
from opwright.errors import InputError
from opwright.runner.large_inputs import LargeInputs, LargeState
from opwright.runner.plan import Step
from opwright.runner.summary import Summary
from opwright.storage import write_atomically
from opwright.text import digest

FORMAT_VERSION = 2
_HASHED_BYTES = 32 << 20

T = TypeVar("T")


class Identity(msgspec.Struct):
    operators: str
    input: str
    settings: str
    # of the operators up to the last that calls a model; empty in version 1
    asking: str = ""

    def is_same_run(self, other: "Identity") -> bool:
        return not self.differs_from(other) and self.settings == other.settings

    def asks_the_same(self, other: "Identity") -> bool:
        """Whether one's answers serve the other. Operators after the model's do not matter."""
        same = self.operators == other.operators or self.asking == other.asking
        return same and self.input == other.input

    def differs_from(self, other: "Identity") -> str:
        if self.operators != other.operators:
            return "an operator or one of its options has"
        return "the input has" if self.input != other.input else ""


class Checkpoint(msgspec.Struct):
    identity: Identity
    summary: Summary
    model: str = ""
    # the input is done up to this file and line, and the spools held so many bytes then
    reached: tuple[int, int] = (0, 0)
    sizes: dict[str, int] = {}
    # once finished: the size and time of the output, to tell that it is still this run's
    output: tuple[int, int] | None = None
    large: LargeState = msgspec.field(default_factory=LargeState)
    version: int = FORMAT_VERSION

    def save(self, path: Path) -> None:
        write_atomically(path, msgspec.json.encode(self))


class _Versioned(msgspec.Struct):
    version: int


def read_versioned(path: Path, kind: type[T], newest: int, remedy: str) -> T | None:
    if not path.exists():
        return None
    try:
        content = path.read_bytes()
        if msgspec.json.decode(content, type=_Versioned).version > newest:
            raise InputError(f"{path} is from a newer Opwright. Upgrade, or {remedy}.")
        return msgspec.json.decode(content, type=kind)
    except msgspec.DecodeError as error:
        raise InputError(f"{path} is damaged ({error}). To start again, {remedy}.") from None


def read_checkpoint(path: Path) -> Checkpoint | None:
    return read_versioned(path, Checkpoint, FORMAT_VERSION, "delete its folder")


def identify(
    steps: list[Step], files: list[DataFile], limit: int | None, dropped: bool
) -> Identity:
    operators = [
        (
            step.program.source,
            sorted(step.program.options.items()),
            sorted(step.program.files),
            _contents([p for _, p in sorted(step.program.files.items())]),
        )
        for step in steps
    ]
    paths = [Path(file) for file in files if is_rereadable(file)]
    asking = max((step.position + 1 for step in steps if step.uses_model), default=len(steps))
    return Identity(
        digest(operators),
        digest([*map(_reading, files)], _contents(paths)),
        digest(limit, dropped, *{file.narrowing.columns for file in files if file.narrowing}),
        digest(operators[:asking]),
    )


def _reading(file: DataFile) -> tuple[object, ...]:
    # these count only where set, so that checkpoints from before them still fit
    later = (file.all_rows, file.types, file.backslashes and "backslashes")
    return file.encoding, file.delimiter, file.sheet, *filter(None, later)


def large_inputs(steps: list[Step], files: list[DataFile]) -> LargeInputs:
    """Those that `identify` knows only by their size and time."""
    groups = [[path for _, path in sorted(step.program.files.items())] for step in steps]
    groups.append([Path(file) for file in files if is_rereadable(file)])
    return LargeInputs([path for paths in groups if _are_large(paths) for path in paths])


def require_resumable(change: str, large: LargeInputs, saved: LargeState) -> None:
    if not change and not large.are_as_in(saved):
        change = "the input, or a file given with --file, has"
    if change:
        raise InputError(f"Cannot resume: {change} changed. Leave out --resume to start again.")


def model_of_answers(saved: str, now: str) -> str:
    """Answers that two models gave must not pass for either's in a run that starts again."""
    return now if saved == now else "several"


def is_rereadable(file: DataFile) -> bool:
    return os.fspath(file) != "-" and Path(file).is_file()


def size_and_time(path: Path) -> tuple[int, int]:
    """Unlike `storage.stamp`, it stays the same when the folder is moved or copied."""
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def _are_large(paths: list[Path]) -> bool:
    return sum(path.stat().st_size for path in paths) > _HASHED_BYTES


def _contents(paths: list[Path]) -> list[object]:
    """Small files are known by their bytes; large ones, too slow to hash, by size and time."""
    if _are_large(paths):
        return [(path.name, size_and_time(path)) for path in paths]
    return [hashlib.sha256(path.read_bytes()).hexdigest() for path in paths]
