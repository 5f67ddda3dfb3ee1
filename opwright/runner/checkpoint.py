"""What a resumed run needs to know, and whether it is still the same run."""

import hashlib
import os
from pathlib import Path

import msgspec

from opwright.data.readers import DataFile
from opwright.errors import InputError
from opwright.runner.plan import Link
from opwright.runner.summary import Summary
from opwright.storage import write_atomically
from opwright.text import digest

FORMAT_VERSION = 1
_HASHED_BYTES = 32 << 20


class Identity(msgspec.Struct):
    operators: str
    input: str
    settings: str

    def differs_from(self, other: "Identity") -> str:
        if self.operators != other.operators:
            return "an operator or one of its options has"
        return "the input has" * (self.input != other.input)


class Checkpoint(msgspec.Struct):
    identity: Identity
    summary: Summary
    model: str = ""
    # the input is done up to this file and line, and the spools held so many bytes then
    reached: tuple[int, int] = (0, 0)
    sizes: dict[str, int] = {}
    # once finished: the size and time of the output, to tell that it is still this run's
    output: tuple[int, int] | None = None
    version: int = FORMAT_VERSION

    def save(self, path: Path) -> None:
        write_atomically(path, msgspec.json.encode(self).decode())


class _Versioned(msgspec.Struct):
    version: int


def read_checkpoint(path: Path) -> Checkpoint | None:
    if not path.exists():
        return None
    try:
        if msgspec.json.decode(path.read_bytes(), type=_Versioned).version > FORMAT_VERSION:
            raise InputError(f"{path} is from a newer Opwright. Upgrade, or delete its folder.")
        return msgspec.json.decode(path.read_bytes(), type=Checkpoint)
    except msgspec.DecodeError as error:
        raise InputError(
            f"{path} is damaged ({error}). Delete its folder to start again."
        ) from None


def identify(
    links: list[Link], files: list[DataFile], limit: int | None, dropped: bool
) -> Identity:
    operators = [
        (
            link.program.source,
            sorted(link.program.options.items()),
            sorted(link.program.files),
            _contents([p for _, p in sorted(link.program.files.items())]),
        )
        for link in links
    ]
    # the last three count only where set, so that checkpoints from before them still fit
    dialects = [
        (f.encoding, f.delimiter, f.sheet, *filter(None, (f.hidden, f.all_rows, f.partition)))
        for f in files
    ]
    paths = [Path(file) for file in files if is_rereadable(file)]
    return Identity(digest(operators), digest(dialects, _contents(paths)), digest(limit, dropped))


def is_rereadable(file: DataFile) -> bool:
    return os.fspath(file) != "-" and Path(file).is_file()


def stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def _contents(paths: list[Path]) -> list[object]:
    """Small files are known by their bytes; large ones, too slow to hash, by their stamp."""
    if sum(path.stat().st_size for path in paths) > _HASHED_BYTES:
        return [(path.name, stamp(path)) for path in paths]
    return [hashlib.sha256(path.read_bytes()).hexdigest() for path in paths]
