"""The files that a run leaves: checked before it starts, and named only when they are whole."""

import os
import uuid
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

from opwright.data.writers import convert, is_plain_lines, require_writer
from opwright.errors import InputError
from opwright.runner.job import Job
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

    def with_default_rejects(self, job: Job) -> "Outputs":
        if self.rejects:
            return self
        owner: Path | str = self.rows or digest(
            [step.name for step in job.steps],
            # rows that came down a pipe are never those of an earlier run
            [Path(file).resolve() for file in job.files] if job.rereadable() else uuid.uuid4(),
        )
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

    def publish(self, folder: Path, job: Job) -> Path | None:
        """Returns the rejects file. The rows go last, so that they never appear without it."""
        rows = folder / "rows"
        if self.rows and not is_plain_lines(self.rows):
            with (folder / "converted").open("wb") as target:
                _convert(rows, target, self.rows, job)
                target.flush()
                os.fsync(target.fileno())
            rows = folder / "converted"
        rejects = self.publish_side_files(folder)
        if self.rows:
            move(rows, self.rows)
        return rejects

    def publish_side_files(self, folder: Path) -> Path | None:
        rejects, dropped = self.rejects_file(), self.dropped_file()
        any_rejected = rejects is not None and (folder / "rejects").stat().st_size > 0
        if rejects and any_rejected:
            rejects.require_free()
        if dropped:
            dropped.publish(folder / "dropped")
        if rejects and any_rejected:
            return rejects.publish(folder / "rejects")
        if rejects:
            rejects.clear()
        return None


def _convert(rows: Path, target: IO[bytes], name: Path, job: Job) -> None:
    try:
        convert(rows, target, name, job.typed_inputs())
    except InputError as error:
        # a folder that has a model's answers is kept, but they serve only an output of this name
        if not any(rows.parent.glob("*.sqlite")):
            raise
        raise InputError(
            f"{error} So as not to pay again, take the finished rows from {rows}, as JSON Lines."
        ) from None
