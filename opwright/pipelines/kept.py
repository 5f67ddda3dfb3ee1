"""The steps' results and the model's answers that are kept between runs, within a size limit.

Each is a folder. A run holds a lock on those that it uses, and no other run removes them.
"""

import fcntl
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from opwright.errors import InputError
from opwright.sandbox.limits import bytes_in
from opwright.storage import home

SIZE_VARIABLE, DEFAULT_SIZE = "OPWRIGHT_KEPT_SIZE", "5GB"


def kept_folder() -> Path:
    return home().absolute() / "cache" / "results"


def size_limit() -> int:
    given = os.environ.get(SIZE_VARIABLE) or DEFAULT_SIZE
    if (size := bytes_in(given)) is None:
        raise InputError(f"{SIZE_VARIABLE} must be a size like 20GB, or 0, not {given!r}.")
    return size


def size_of(folder: Path) -> int:
    size = 0
    with suppress(OSError):
        for file in folder.iterdir():
            size += file.stat().st_size
    return size


def shrink_to(limit: int) -> tuple[int, int]:
    """Removes what was used longest ago. Returns the bytes removed, and those that are left."""
    used = {}
    for folder in kept_folder().glob("*"):
        with suppress(OSError):
            used[folder] = folder.stat().st_mtime_ns
    sizes = {folder: size_of(folder) for folder in sorted(used, key=used.__getitem__)}
    total = left = sum(sizes.values())
    for folder, size in sizes.items():
        if limit and left <= limit:
            break
        if _remove_if_unused(folder):
            left -= size
    return total - left, left


class Kept:
    """One run's hold on the kept folders. Where they cannot be written, nothing is kept."""

    def __init__(self) -> None:
        self._limit = size_limit()
        self._locks: dict[Path, int] = {}

    def find(self, key: str) -> Path | None:
        return self._hold(kept_folder() / key, fcntl.LOCK_SH)

    def claim(self, key: str) -> Path | None:
        """A folder for this run alone to write in. None while another run has it."""
        if not self._limit:
            return None
        with suppress(OSError):
            _private_folder(kept_folder()).joinpath(key).mkdir(exist_ok=True)
        return self._hold(kept_folder() / key, fcntl.LOCK_EX)

    @contextmanager
    def borrowing(self, folder: Path) -> Iterator[bool]:
        """Keeps other runs out of a folder for a moment. False if one of them has it."""
        lock = _lock(folder, fcntl.LOCK_EX)
        try:
            yield lock is not None or folder in self._locks
        finally:
            if lock is not None:
                os.close(lock)

    def add(self, key: str, folder: Path) -> Path:
        """Moves a finished folder in, if there is room. Returns where it then is."""
        size, destination = size_of(folder), kept_folder() / key
        if size >= self._limit or shrink_to(self._limit - size)[1] + size > self._limit:
            return folder
        # by way of a neighbour, because a move between disks is a copy
        arriving = destination.with_name(uuid.uuid4().hex)
        try:
            _private_folder(kept_folder())
            arriving.mkdir()
            if not self._hold(arriving, fcntl.LOCK_SH):
                return folder
            for file in folder.iterdir():
                link_or_copy(file, arriving / file.name)
            self._discard(key)
            arriving.rename(destination)
        except OSError:
            shutil.rmtree(arriving, ignore_errors=True)
            return folder
        self._locks[destination] = self._locks.pop(arriving)
        shutil.rmtree(folder)
        return destination

    def _discard(self, key: str) -> None:
        folder = kept_folder() / key
        if folder in self._locks:
            os.close(self._locks.pop(folder))
        _remove_if_unused(folder)

    def close(self) -> None:
        if self._locks:
            shrink_to(self._limit)
        while self._locks:
            os.close(self._locks.popitem()[1])

    def _hold(self, folder: Path, kind: int) -> Path | None:
        if folder not in self._locks:
            if (lock := _lock(folder, kind)) is None:
                return None
            self._locks[folder] = lock
            with suppress(OSError):
                os.utime(folder)
        return folder


def link_or_copy(file: Path, destination: Path) -> None:
    try:
        os.link(file, destination)
    except OSError:
        shutil.copy2(file, destination)


def _private_folder(folder: Path) -> Path:
    # it holds rows as they were before any step masked them
    folder.mkdir(0o700, parents=True, exist_ok=True)
    return folder


def _remove_if_unused(folder: Path) -> bool:
    lock = _lock(folder, fcntl.LOCK_EX)
    if lock is None:
        return False
    shutil.rmtree(folder, ignore_errors=True)
    os.close(lock)
    return True


def _lock(folder: Path, kind: int) -> int | None:
    try:
        descriptor = os.open(folder, os.O_RDONLY)
    except OSError:
        return None
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except OSError:
        os.close(descriptor)
        return None
    return descriptor
