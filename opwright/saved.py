"""An operator on disk: NAME.py, and its request and examples in NAME.opwright.json beside it."""

import json
import os
import tokenize
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from opwright.code.syntax import MAX_SOURCE_CHARACTERS
from opwright.data.examples import Example
from opwright.data.readers import open_text
from opwright.errors import InputError
from opwright.library.catalog import built_in, own_path, suggest_names
from opwright.storage import write_atomically

FORMAT_VERSION = 1


class Notes(BaseModel):
    """Paths are stored relative to the operator, so that a project can move."""

    version: int = FORMAT_VERSION
    target: str = ""
    language: Literal["en", "zh"] = "en"
    examples: list[Example] = []
    options: dict[str, Any] = {}
    data: Path | None = None
    files: dict[str, Path] = {}
    # rows that it once failed on; every check runs them again
    regressions: list[dict[str, Any]] = []
    # where the user's library lists it, beside the category that its base implies
    category: str = "Default"


@dataclass(frozen=True)
class SavedOperator:
    source: str
    notes: Notes
    # None for a built-in operator
    path: Path | None = None

    def data(self) -> Path | None:
        """The file that it was written on, if that is still at hand."""
        return self.notes.data if self.notes.data and self._is_near(self.notes.data) else None

    def files(self, overridden: Iterable[str]) -> dict[str, Path]:
        files = {k: v for k, v in self.notes.files.items() if k not in set(overridden)}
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


def save_operator(path: Path, code: str, notes: Notes) -> None:
    def relative(file: Path) -> str:
        return Path(os.path.relpath(file.resolve(), path.resolve().parent)).as_posix()

    stored = notes.model_dump() | {
        "data": notes.data and relative(notes.data),
        "files": {name: relative(file) for name, file in notes.files.items()},
    }
    text = json.dumps(stored, indent=2, ensure_ascii=False) + "\n"
    # the notes go first, so that an operator never appears without its examples
    write_atomically(notes_path(path), text.encode(errors="backslashreplace").decode())
    write_atomically(path, code)


def open_operator(name_or_file: str | os.PathLike[str]) -> SavedOperator:
    path, name = Path(name_or_file), os.fspath(name_or_file)
    if name in built_in() and not path.is_file():
        reference = built_in()[name]
        return SavedOperator(reference.source, Notes(target=reference.description))
    if not path.is_file() and (own := own_path(name)) and own.is_file():
        path = own
    if not path.exists():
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
    return SavedOperator(source, _read_notes(notes_path(path)), path)


def _read_notes(path: Path) -> Notes:
    if not path.exists():
        return Notes()
    with open_text(path) as file:
        text = file.read()
    try:
        stored = json.loads(text)
        if isinstance(stored, dict) and stored.get("version", 0) > FORMAT_VERSION:
            raise InputError(f"{path} is from a newer Opwright. Upgrade to read it.")
        notes = Notes.model_validate(stored)
    except (ValueError, TypeError, RecursionError) as error:
        if isinstance(error, ValidationError):
            error = ValueError(f"{error.errors()[0]['loc']}: {error.errors()[0]['msg']}")
        raise InputError(f"{path} is damaged ({error}). Mend it, or delete it.") from None

    folder = path.resolve().parent
    files = {name: (folder / file).resolve() for name, file in notes.files.items()}
    data = notes.data and (folder / notes.data).resolve()
    return notes.model_copy(update={"data": data, "files": files})
