"""The files of rejected and dropped rows. A run replaces only those of its own output."""

import itertools
import os
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from opwright.errors import InputError
from opwright.models.activity import listener
from opwright.runner.rejects import is_rejects_file
from opwright.runner.workspace import came_with_version_1
from opwright.text import digest

_SECOND, _MICROSECOND = 10**9, 10**3


@dataclass(frozen=True)
class SideFile:
    """Whose a file is shows in the microseconds of its modification time.

    That needs no record elsewhere, which a fresh container would not have, and leaves the bytes
    the same for every output. It moves with the folder, and it is gone once the file is edited.
    """

    path: Path
    # the output; or where the rows go to no file, a text that stands for it
    owner: Path | str
    # the user did not choose the name, so another will do if it is taken
    is_default: bool = False

    def require_free(self) -> None:
        if self.is_default or not self.path.exists():
            return
        if self.path.stat().st_size and not self._is_ours(self.path):
            raise InputError(
                f"{self.path} was not written for this output, or has been edited since, so it "
                "is not replaced. Delete it, or give another name."
            )

    def publish(self, spool: Path) -> Path:
        """Returns the name that the rows got."""
        self.require_free()
        self.path.parent.mkdir(parents=True, exist_ok=True)
        path = next(filter(self._claim, self._names())) if self.is_default else self.path
        move(spool, path, self._mark(path, spool.stat().st_size))
        self._remove_earlier(but=path)
        if path != self.path:
            listener.get().notice(
                f"{self.path} is not this output's, so the rejects are in {path}."
            )
        return path

    def clear(self) -> None:
        """This run has no such rows, and an earlier run's would pass for its own."""
        self._remove_earlier(but=None)
        if self.path.exists() and isinstance(self.owner, Path):
            listener.get().notice(f"{self.path} is not this output's, and is left as it was.")

    def earlier(self) -> list[Path]:
        """What earlier runs to this output wrote, under whichever name."""
        others = self.path.parent.glob("*.rejects.jsonl") if self.is_default else ()
        paths = {self.path, *(path for path in others if path.name.startswith(f"{self._stem()}."))}
        return list(filter(self._is_ours, paths))

    def _names(self) -> Iterator[Path]:
        yield self.path
        yield self.path.with_name(f"{self._stem()}.rejects.jsonl")
        for number in itertools.count(2):
            yield self.path.with_name(f"{self._stem()}.{number}.rejects.jsonl")

    def _stem(self) -> str:
        return self.owner.name if isinstance(self.owner, Path) else "stdout"

    def _claim(self, path: Path) -> bool:
        try:
            # so that two runs which end together cannot both take the name
            path.touch(exist_ok=False)
        except FileExistsError:
            return self._is_ours(path)
        return True

    def _remove_earlier(self, but: Path | None) -> None:
        for path in self.earlier():
            if path != but:
                path.unlink()

    def _is_ours(self, path: Path) -> bool:
        with suppress(OSError):
            status = path.stat()
            if status.st_size and not is_rejects_file(path):
                return False
            if status.st_mtime_ns % _SECOND == self._mark(path, status.st_size):
                return True
            return isinstance(self.owner, Path) and came_with_version_1(path, self.owner)
        return False

    def _mark(self, path: Path, size: int) -> int:
        owner, real = self.owner, path.resolve()
        if isinstance(owner, Path):
            owner = os.path.relpath(owner.resolve(), real.parent)
        # never zero, which is what a file system that keeps whole seconds gives
        return (1 + int(digest(owner, real.name, size), 16) % 999_999) * _MICROSECOND


def move(spool: Path, destination: Path, nanoseconds: int | None = None) -> None:
    destination = destination.resolve()
    destination.parent.mkdir(parents=True, exist_ok=True)
    # by way of a neighbour, because a move between disks is a copy
    neighbour = destination.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        if spool.stat().st_dev != destination.parent.stat().st_dev:
            spool = Path(shutil.copyfile(spool, neighbour))
        if destination.exists():
            shutil.copymode(destination, spool)
        if nanoseconds is not None:
            moment = (time.time_ns() - nanoseconds) // _SECOND * _SECOND + nanoseconds
            # where the time cannot be set, the file is only never replaced
            with suppress(PermissionError):
                os.utime(spool, ns=(moment, moment))
        spool.replace(destination)
    finally:
        neighbour.unlink(missing_ok=True)
