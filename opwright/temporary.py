"""Folders in the system's temporary one. What a killed process left there, the next one removes."""

import fcntl
import os
import shutil
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from opwright.text import digest


@contextmanager
def temporary_folder() -> Iterator[Path]:
    # where machines share the temporary folder, they do not see each other's locks
    prefix = f"opwright-{digest(socket.gethostname(), os.getuid())[:8]}-"
    for other in Path(tempfile.gettempdir()).glob(f"{prefix}*"):
        with suppress(OSError):
            _remove_if_abandoned(other)
    folder = tempfile.TemporaryDirectory(prefix=prefix)
    with _opened(Path(folder.name)) as descriptor, folder:
        # on a disk without locks, no other process gets one either
        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield Path(folder.name)


def _remove_if_abandoned(folder: Path) -> None:
    with _opened(folder) as descriptor:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        # an empty one may be new, and about to be locked
        if os.fstat(descriptor).st_uid == os.getuid() and any(folder.iterdir()):
            shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _opened(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
