"""Holds every path in a job's file to the rule of a front end that serves other people's jobs."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from opwright.data.readers import list_files
from opwright.errors import InputError
from opwright.storage import is_file
from opwright.store.saved import SavedOperator, notes_path, open_operator

# raises for a path that may not be used
Rule = Callable[[Path], object]
_rule: ContextVar[Rule | None] = ContextVar("rule", default=None)


@contextmanager
def confined(rule: Rule) -> Iterator[None]:
    """Within it, reading a job tries each of its paths on `rule` before anything is opened."""
    token = _rule.set(rule)
    try:
        yield
    finally:
        _rule.reset(token)


def allowed(path: Path) -> Path:
    """In a folder or behind a pattern, each file may be a link of its own."""
    if rule := _rule.get():
        rule(path)
        for file in _files_behind(path):
            rule(file)
    return path


def open_allowed(use: str | Path) -> SavedOperator:
    """An operator brings paths of its own: its notes, and the files that those name."""
    # a file that has a library operator's name is opened in its place
    if os.path.lexists(use):
        allowed(Path(use))
        allowed(notes_path(Path(use)))
    operator = open_operator(use)
    for file in operator.file_paths.values():
        allowed(file)
    return operator


def _files_behind(path: Path) -> list[Path]:
    try:
        return [] if is_file(path) else [file.path for file in list_files(path)]
    except InputError:
        # whoever reads it will say that nothing is there
        return []
