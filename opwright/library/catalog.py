"""Reads the reference operators as text. Listing and matching never run their code."""

import ast
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from opwright.code import syntax
from opwright.errors import InputError
from opwright.storage import home

CATEGORIES = (
    *("Default", "filter", "mapper", "aggregator"),
    *("reasoning", "agentic_rag", "knowledge_cleaning"),
)
_own_is_hidden = ContextVar("own_is_hidden", default=False)


@dataclass(frozen=True)
class Reference:
    """For a built-in, the fields from `description_zh` to `examples` come from its ABOUT."""

    name: str
    base: str
    description: str
    # without ABOUT, so that the sandbox never sees the expected outputs
    source: str
    description_zh: str
    categories: list[str]
    # how users ask for it; the first in each language fits its defaults, and is shown to the model
    requests: list[str]
    requests_zh: list[str]
    # {"input", "output"}, with "options" for the constructor and "answers" from a model
    examples: list[dict[str, Any]]
    # the user's own only: its file, and the arguments that it was given as --file
    path: Path | None = None
    files: tuple[str, ...] = ()


def references() -> Mapping[str, Reference]:
    """The built-in operators, and the user's own as they are on disk now."""
    if _own_is_hidden.get():
        return built_in()
    folder, stamps = own_folder(), []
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


def own_folder() -> Path:
    return home().absolute() / "library"


def own_path(name: str) -> Path | None:
    """Where the user's operator of this name would be; None if it is no fit name."""
    return own_folder() / f"{name}.py" if re.fullmatch(r"[a-z][a-z0-9_]{0,59}", name) else None


@lru_cache(maxsize=4)
def _with_own(folder: Path, stamps: tuple[tuple[str, int, int, int], ...]) -> dict[str, Reference]:
    # it needs pydantic, which a user with no library of their own should not wait for
    from opwright.library.own import read_entries

    names = [name for name, *_ in stamps if name.endswith(".py") and not name.startswith(".")]
    return {**built_in(), **read_entries([folder / name for name in names])}


class _BuiltIn(Mapping[str, Reference]):
    """Parses an operator when it is first asked for: `apply` needs one of them, or none."""

    def __init__(self) -> None:
        files = sorted((Path(__file__).parent / "operators").glob("[a-z]*.py"))
        self._files = {file.stem: file for file in files}

    def __getitem__(self, name: str) -> Reference:
        return _read(self._files[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)


@cache
def built_in() -> Mapping[str, Reference]:
    return _BuiltIn()


def category_named(name: str) -> str:
    for category in CATEGORIES:
        if category.casefold() == name.strip().casefold():
            return category
    raise InputError(f"There is no category {name[:60]!r}. Choose from: {', '.join(CATEGORIES)}.")


def suggest_names(name: str, otherwise: str = "Check the path.") -> str:
    import difflib

    near = difflib.get_close_matches(name, references(), 3)
    return f"The library has {', '.join(near)}." if near else otherwise


@cache
def _read(file: Path) -> Reference:
    text = file.read_text(encoding="utf-8")
    tree = ast.parse(text)
    cls, about = syntax.operator_class(tree), tree.body[-1]
    assert cls and isinstance(about, ast.Assign), f"{file.name} must end with ABOUT"
    source = "\n".join(text.split("\n")[: about.lineno - 1]).rstrip() + "\n"
    description = (ast.get_docstring(cls) or "").partition("\n\n")[0].replace("\n", " ")
    base = syntax.base_names(cls)[0]
    return Reference(file.stem, base, description, source, **ast.literal_eval(about.value))
