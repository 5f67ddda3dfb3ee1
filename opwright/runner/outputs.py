"""The files that a run leaves: checked before it starts, and named only when they are whole."""

import os
import uuid
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

from opwright.data.readers import DataFile
from opwright.data.writers import convert_alike, is_plain_lines, require_writer
from opwright.errors import InputError
from opwright.runner.checkpoint import is_rereadable
from opwright.runner.rejects import rejects_path
from opwright.runner.side_files import SideFile, move
from opwright.storage import require_unused, require_writable
from opwright.text import digest


@dataclass(frozen=True)
class Outputs:
    """Each is None where the rows go to a stream, or nowhere."""

    rows: Path | None
    rejects: Path | None
    dropped: Path | None
    log: Path | None = None
    to_stdout: bool = False
    # set when the user did not name the rejects file: whose it then is
    default_rejects_of: Path | str | None = None

    def with_default_rejects(self, steps: list[str], files: list[DataFile]) -> "Outputs":
        if self.rejects:
            return self
        # rows that came down a pipe are never those of an earlier run
        is_repeatable = files and all(map(is_rereadable, files))
        inputs = [Path(file).resolve() for file in files] if is_repeatable else uuid.uuid4()
        owner: Path | str = self.rows or digest(steps, inputs)
        path = rejects_path(self.rows or Path("stdout"))
        return replace(self, rejects=path, default_rejects_of=owner)

    def rejects_file(self) -> SideFile | None:
        if self.rejects and self.default_rejects_of:
            return SideFile(self.rejects, self.default_rejects_of, is_default=True)
        return SideFile(self.rejects, self.rows or "") if self.rejects else None

    def dropped_file(self) -> SideFile | None:
        return SideFile(self.dropped, self.rows or "") if self.dropped else None

    def require_usable(self, inputs: list[Path], to_folder: bool = False) -> None:
        files = (None if to_folder else self.rows, self.rejects, self.dropped, self.log)
        for path in filter(None, files):
            require_writable(path)
            if path.exists() and not path.is_file():
                raise InputError(f"{path} is not a plain file. For standard output, give -.")
        require_unused(files, inputs)
        if rejects := self.rejects_file():
            require_unused(rejects.earlier(), inputs)
        for path in filter(None, (self.rejects, self.dropped)):
            if path.suffix.lower() not in (".jsonl", ".ndjson", ".json", ""):
                raise InputError(
                    f"{path} would hold JSON Lines. Give it a name that ends in .jsonl."
                )
        if self.rows and not to_folder:
            require_writer(self.rows)
        if dropped := self.dropped_file():
            dropped.require_free()

    def publish(self, folder: Path, inputs: list[DataFile]) -> Path | None:
        """Returns the rejects file."""
        rows = folder / "rows"
        if self.rows and not is_plain_lines(self.rows):
            _make_output(rows, folder / "converted", self.rows, inputs)
            rows = folder / "converted"
        return self.publish_made(folder, {self.rows: rows} if self.rows else {})

    def publish_made(self, folder: Path, made: dict[Path, Path]) -> Path | None:
        """`made` has each output's file. They go last, so as never to be without their rejects."""
        rejects = self.publish_side_files(folder)
        for path, file in made.items():
            move(file, path)
        return rejects

    def publish_side_files(self, folder: Path) -> Path | None:
        rejects, dropped = self.rejects_file(), self.dropped_file()
        any_rejected = rejects is not None and (folder / "rejects").stat().st_size > 0
        if rejects and any_rejected:
            rejects.require_free()
        if self.rows and self.rows.name:
            # it would pass for this run's
            record_path(self.rows).unlink(missing_ok=True)
        if dropped:
            dropped.publish(folder / "dropped")
        if rejects and any_rejected:
            return rejects.publish(folder / "rejects")
        if rejects:
            rejects.clear()
        return None


def record_path(out: Path) -> Path:
    """Where a job says what made its output."""
    return out.with_name(f"{out.name}.run.opwright.json")


def make_outputs(files: dict[Path, tuple[Path, list[DataFile]]], name: Path) -> None:
    """Each from its JSON Lines and the inputs that type them, in the format of `name`."""
    with ExitStack() as stack:
        opened: list[tuple[Path, IO[bytes], list[DataFile]]] = [
            (rows, stack.enter_context(file.open("wb")), inputs)
            for file, (rows, inputs) in files.items()
        ]
        convert_alike(opened, name)
        for _, target, _ in opened:
            target.flush()
            os.fsync(target.fileno())


def _make_output(rows: Path, file: Path, name: Path, inputs: list[DataFile]) -> None:
    try:
        make_outputs({file: (rows, inputs)}, name)
    except InputError as error:
        # a folder that has a model's answers is kept, but they serve only an output of this name
        if not any(rows.parent.glob("*.sqlite")):
            raise
        raise InputError(
            f"{error} So as not to pay again, take the finished rows from {rows}, as JSON Lines."
        ) from None
