"""Every operator that a request can match: the built-in ones, and the user's own."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path

from opwright.library.builtin import Reference, built_in
from opwright.storage import stamp
from opwright.store.names import library_folder

_own_is_hidden = ContextVar("own_is_hidden", default=False)


def references() -> Mapping[str, Reference]:
    """The built-in operators, and the user's own as they are on disk now."""
    folder = library_folder()
    stamps = {file.name: stamp(file) for file in folder.glob("*")}
    if _own_is_hidden.get() or not stamps:
        return built_in()
    return _with_own(folder, tuple(stamps.items()))


@contextmanager
def without_own_library() -> Iterator[None]:
    """Within it, and in this task alone, the references are the built-in ones."""
    token = _own_is_hidden.set(True)
    try:
        yield
    finally:
        _own_is_hidden.reset(token)


@lru_cache(maxsize=4)
def _with_own(folder: Path, stamps: tuple[object, ...]) -> Mapping[str, Reference]:
    """`stamps` make it read the folder again once a file there has changed."""
    # it needs pydantic, which a user with no library of their own should not wait for
    from opwright.store.user_library import read_entries

    return {**built_in(), **read_entries(sorted(folder.glob("[!.]*.py")))}
