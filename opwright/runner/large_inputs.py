"""Notices an edit that kept a large input's size and modification time."""

import threading
import zlib
from contextlib import suppress
from pathlib import Path

import msgspec

from opwright.text import digest

_BLOCK_BYTES = 4 << 20


class LargeState(msgspec.Struct):
    # every write moves a file's ctime, which cannot be set back; but so does a copy or a chmod
    change_times: str = ""
    # so this has the last word, unless the run was stopped before it had been worked out
    checksum: str = ""


class LargeInputs:
    """Files that would keep a run from starting for too long, if they were read first."""

    def __init__(self, paths: list[Path]) -> None:
        self._paths, self._stopped = paths, threading.Event()
        self.state = LargeState(self._change_times())

    def are_as_in(self, saved: LargeState) -> bool:
        if saved.checksum and self._paths:
            self._work_out_checksum()
            return saved.checksum == self.state.checksum
        # version 1 saved neither
        return saved.change_times in ("", self.state.change_times)

    def start(self) -> None:
        """Work the checksum out beside the run. It appears in `state` when it is ready."""
        if self._paths:
            threading.Thread(target=self._work_out_checksum, daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

    def _work_out_checksum(self) -> None:
        if self.state.checksum:
            return
        sums = []
        with suppress(OSError):
            for path in self._paths:
                sums.append(0)
                with path.open("rb", buffering=0) as file:
                    while block := file.read(_BLOCK_BYTES):
                        if self._stopped.is_set():
                            return
                        sums[-1] = zlib.crc32(block, sums[-1])
            # otherwise it may be of other bytes than the run began with
            if self._change_times() == self.state.change_times:
                self.state.checksum = digest(sums)

    def _change_times(self) -> str:
        return digest([path.stat().st_ctime_ns for path in self._paths]) if self._paths else ""
