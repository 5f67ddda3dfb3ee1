"""An operator on disk: NAME.py, and its request and examples in NAME.opwright.json beside it."""

import json
import os
import tokenize
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from opwright.code.syntax import MAX_SOURCE_CHARACTERS
from opwright.data.readers import open_text
from opwright.errors import InputError
from opwright.library.builtin import built_in
from opwright.storage import is_file
from opwright.store.names import library_path, suggest_names

FORMAT_VERSION = 2


class _Arguments(msgspec.Struct):
    version: int = FORMAT_VERSION
    options: dict[str, Any] = {}
    data: str | None = None
    files: dict[str, str] = {}
    private: bool = False


@dataclass(frozen=True)
class SavedOperator:
    """Only what running it takes. `notes.notes_of` reads the rest, which costs `apply` 0.2 s."""

    source: str
    # the notes as they stand in their file
    stored: dict[str, Any]
    # None for a built-in operator
    path: Path | None = None
    options: dict[str, Any] = field(default_factory=dict)
    data_path: Path | None = None
    file_paths: dict[str, Path] = field(default_factory=dict)

    @property
    def is_private(self) -> bool:
        """Whether it was written with `--private`, which then holds for every later command."""
        return bool(self.stored.get("private"))

    def data(self) -> Path | None:
        """The file that it was written on, if that is still at hand."""
        return self.data_path if self.data_path and self._is_near(self.data_path) else None

    def files(self, overridden: Iterable[str]) -> dict[str, Path]:
        files = {k: v for k, v in self.file_paths.items() if k not in set(overridden)}
        for name, file in files.items():
            if not self._is_near(file):
                raise InputError(
                    f"{self.path} was saved with the file {file}, which is missing, hidden or "
                    f"outside this project. Give it yourself, with --file {name}=PATH."
                )
        return files

    def _is_near(self, file: Path) -> bool:
        # notes can come with someone else's operator, and must not hand it just any file
        roots = (Path.cwd(), (self.path or Path()).resolve().parent)
        return file.is_file() and any(
            file.is_relative_to(root)
            and not any(part.startswith(".") for part in file.relative_to(root).parts)
            for root in roots
        )


def notes_path(operator: Path) -> Path:
    return operator.with_suffix(".opwright.json")


def damaged(operator: Path | None, problem: object) -> InputError:
    name = operator and notes_path(operator)
    return InputError(f"{name} is damaged ({problem}). Mend it, or delete it.")


def open_operator(name_or_file: str | os.PathLike[str]) -> SavedOperator:
    path, name = Path(name_or_file), os.fspath(name_or_file)
    if name in built_in() and not is_file(path):
        reference = built_in()[name]
        return SavedOperator(reference.source, {"target": reference.description})
    if not is_file(path) and (own := library_path(name)) and own.is_file():
        path = own
    if not os.path.exists(path):  # noqa: PTH110
        raise InputError(
            f"There is no operator file or library operator {name}. {suggest_names(name)}"
        )
    try:
        with tokenize.open(path) as file:
            source = file.read(MAX_SOURCE_CHARACTERS + 1)
    except (OSError, SyntaxError, UnicodeError) as error:
        problem = getattr(error, "strerror", None) or "it is not UTF-8 text"
        raise InputError(f"Cannot read {path}: {problem}. Give a Python file in UTF-8.") from None
    if len(source) > MAX_SOURCE_CHARACTERS:
        raise InputError(f"{path} is over 200,000 characters. Move its tables to a --file.")
    return _with_notes(source, path)


def _with_notes(source: str, path: Path) -> SavedOperator:
    if not os.path.exists(notes_path(path)):  # noqa: PTH110
        return SavedOperator(source, {}, path)
    with open_text(notes_path(path)) as file:
        text = file.read()
    try:
        stored = json.loads(text)
        if isinstance(stored, dict) and stored.get("version", 0) > FORMAT_VERSION:
            raise InputError(f"{notes_path(path)} is from a newer Opwright. Upgrade to read it.")
        given, folder = msgspec.convert(stored, _Arguments), path.resolve().parent
        files = {name: (folder / file).resolve() for name, file in given.files.items()}
        data = (folder / given.data).resolve() if given.data else None
    except (ValueError, TypeError, RecursionError) as error:
        raise damaged(path, error) from None
    return SavedOperator(source, stored, path, given.options, data, files)
