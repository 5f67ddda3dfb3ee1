"""The notes that are saved beside an operator: its request, examples and arguments."""

import json
import os
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from opwright.code.packages import packages_needed
from opwright.data.examples import Example
from opwright.storage import home, write_atomically
from opwright.store.saved import FORMAT_VERSION, SavedOperator, damaged, notes_path
from opwright.text import digest


class Notes(BaseModel):
    """Paths are stored relative to the operator, so that a project can move."""

    version: int = FORMAT_VERSION
    target: str = ""
    language: Literal["en", "zh"] = "en"
    examples: list[Example] = []
    options: dict[str, Any] = {}
    data: Path | None = None
    files: dict[str, Path] = {}
    # cases that it once failed on, reduced from real rows; every check runs them again
    regressions: list[dict[str, Any]] = []
    # rows that it must set aside
    set_aside: list[dict[str, Any]] = []
    # for a digest of an answer, the line of its row in `data`
    lines: dict[str, int] = {}
    # where the user's library lists it, beside the category that its base implies
    category: str = "Default"
    private: bool = False


def notes_of(saved: SavedOperator) -> Notes:
    try:
        notes = Notes.model_validate(saved.stored)
    except ValidationError as error:
        problem = error.errors()[0]
        raise damaged(saved.path, f"{problem['loc']}: {problem['msg']}") from None
    return notes.model_copy(update={"data": saved.data_path, "files": saved.file_paths})


def save_operator(path: Path, code: str, notes: Notes) -> None:
    # the notes go first, so that an operator never appears without its examples
    save_notes(path, code, notes)
    write_atomically(path, code)


def save_notes(path: Path, code: str, notes: Notes) -> None:
    """Those of the operator at `path`, which holds `code`."""

    def relative(file: Path) -> str:
        return Path(os.path.relpath(file.resolve(), path.resolve().parent)).as_posix()

    stored = notes.model_dump() | {
        "data": notes.data and relative(notes.data),
        "files": {name: relative(file) for name, file in notes.files.items()},
    }
    # an earlier release would pass over these in silence, but can read notes without them
    stored["version"] = FORMAT_VERSION if notes.set_aside or notes.private else 1
    for name in ("set_aside", "lines", "private"):
        if not stored[name]:
            del stored[name]
    if packages := packages_needed(code):
        stored["packages"] = packages
    text = json.dumps(stored, indent=2, ensure_ascii=False) + "\n"
    write_atomically(notes_path(path), text.encode(errors="backslashreplace").decode())


def back_up(path: Path) -> Path | None:
    """Copies an operator or a job that is about to be replaced, and says where to."""
    if not path.exists():
        return None
    content = path.read_bytes()
    backup = home() / "drafts" / f"{path.stem}-{digest(content)[:8]}.before{path.suffix}"
    write_atomically(backup, content)
    return backup
