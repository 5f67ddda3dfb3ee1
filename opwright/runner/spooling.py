"""Writes a large file so that the disk keeps up, and the last fsync has little left to do."""

import os
from contextlib import suppress
from typing import IO

_RELEASE_BYTES = 8 << 20


class SteadyWriter:
    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._unreleased = file, 0
        # once glibc has freed a large block it keeps freed chunks, and faults none in anew
        bytes(16 << 20)

    def write(self, rows: bytes) -> None:
        self._unreleased += self._file.write(rows)
        if self._unreleased >= _RELEASE_BYTES:
            self._unreleased = 0
            # linux starts writing now, and reuses the pages that it has written, which costs half
            # as much as filling new ones
            with suppress(AttributeError, OSError):
                os.posix_fadvise(self._file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
