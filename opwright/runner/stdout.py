"""Rows on their way to a stream, from which nothing can be taken back."""

import shutil
from collections.abc import Callable
from typing import IO

from opwright.runner.workspace import Workspace


class HeldStream:
    """Keeps rows in the workspace for as long as the run may yet be refused."""

    def __init__(self, stream: IO[bytes], workspace: Workspace, ready: Callable[[], bool]) -> None:
        self._stream, self._workspace, self._ready = stream, workspace, ready
        self._holding = True
        self.has_written = False

    def write(self, rows: bytes) -> None:
        if self._holding and not self._ready():
            self._workspace.write(rows)
            return
        self.release()
        self._stream.write(rows)
        self.has_written = self.has_written or bool(rows)

    def release(self) -> None:
        if self._holding:
            self._holding = False
            spool = self._workspace.spools["rows"]
            spool.flush()
            self.has_written = spool.tell() > 0
            with (self._workspace.folder / "rows").open("rb") as held:
                shutil.copyfileobj(held, self._stream)
