"""Every operator that a request can match: the built-in ones, and the user's own."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path

from opwright.library.builtin import Reference, built_in
from opwright.store.names import library_folder

_own_is_hidden = ContextVar("own_is_hidden", default=False)


def references() -> Mapping[str, Reference]:
    """The built-in operators, and the user's own as they are on disk now."""
    if _own_is_hidden.get():
        return built_in()
    folder, stamps = library_folder(), []
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            # another process may be removing it
            with suppress(OSError):
                status = entry.stat()
                stamps.append((entry.name, status.st_ino, status.st_mtime_ns, status.st_size))
    return _with_own(folder, tuple(sorted(stamps))) if stamps else built_in()


@contextmanager
def without_own_library() -> Iterator[None]:
    """Within it, and in this task alone, the references are the built-in ones."""
    token = _own_is_hidden.set(True)
    try:
        yield
    finally:
        _own_is_hidden.reset(token)


@lru_cache(maxsize=4)
def _with_own(folder: Path, stamps: tuple[tuple[str, int, int, int], ...]) -> dict[str, Reference]:
    # it needs pydantic, which a user with no library of their own should not wait for
    from opwright.store.user_library import read_entries

    names = [name for name, *_ in stamps if name.endswith(".py") and not name.startswith(".")]
    return {**built_in(), **read_entries([folder / name for name in names])}
