"""The files that a run leaves: checked before it starts, and named only when they are whole."""

import os
import shutil
import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from opwright.data.readers import DataFile
from opwright.data.writers import convert, is_plain_lines, require_writer
from opwright.errors import InputError
from opwright.storage import require_unused, require_writable


@dataclass(frozen=True)
class Outputs:
    """Each is None where the rows go to a stream, or nowhere."""

    rows: Path | None
    rejects: Path | None
    dropped: Path | None
    log: Path | None = None

    def require_usable(self, inputs: Iterable[Path]) -> None:
        files = (self.rows, self.rejects, self.dropped, self.log)
        for path in filter(None, files):
            require_writable(path)
            if path.exists() and not path.is_file():
                raise InputError(f"{path} is not a plain file. For standard output, give -.")
        require_unused(files, inputs)
        for path in filter(None, (self.rejects, self.dropped)):
            if path.suffix.lower() not in (".jsonl", ".ndjson", ".json", ""):
                raise InputError(
                    f"{path} would hold JSON Lines. Give it a name that ends in .jsonl."
                )
        if self.rows:
            require_writer(self.rows)

    def publish(self, folder: Path, inputs: list[DataFile]) -> None:
        """The rows go last, so that an output never appears without its rejects."""
        rows = folder / "rows"
        if self.rows and not is_plain_lines(self.rows):
            with (folder / "converted").open("wb") as target:
                convert(rows, target, self.rows, inputs)
                target.flush()
                os.fsync(target.fileno())
            rows = folder / "converted"
        if self.dropped:
            _move(folder / "dropped", self.dropped)
        if self.rejects and (folder / "rejects").stat().st_size:
            _move(folder / "rejects", self.rejects)
        elif self.rejects and self.rows:
            # an earlier run's rejects would pass for this one's
            self.rejects.unlink(missing_ok=True)
        if self.rows:
            _move(rows, self.rows)


def _move(spool: Path, destination: Path) -> None:
    destination = destination.resolve()
    destination.parent.mkdir(parents=True, exist_ok=True)
    # by way of a neighbour, because a move between disks is a copy
    neighbour = destination.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        if spool.stat().st_dev != destination.parent.stat().st_dev:
            spool = Path(shutil.copyfile(spool, neighbour))
        if destination.exists():
            shutil.copymode(destination, spool)
        spool.replace(destination)
    finally:
        neighbour.unlink(missing_ok=True)
