"""An operator's files in the folder: the same that the commands read and write."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from opwright.authoring.keeping import draft_path, write_draft
from opwright.authoring.session import Session
from opwright.code.naming import name_from
from opwright.commands.review import Keeper
from opwright.errors import InputError
from opwright.storage import is_file, require_operator_path, stamp
from opwright.store.notes import notes_of
from opwright.store.saved import SavedOperator, notes_path, open_operator
from opwright.web import folder

_DRAFT = ".draft.py"


class OperatorFiles:
    """A draft that passes replaces NAME.py. One that does not is kept as NAME.draft.py."""

    def __init__(self, path: Path, session: Session) -> None:
        self.path, self._session = path, session
        self._keeper = Keeper(session, session.draft if is_file(path) else None)
        # an earlier run's draft is not ours to remove, unless it is what was opened
        self.has_draft = session.has_draft and not is_file(path)
        self._stamps = self._stamps_now()

    @property
    def code(self) -> str | None:
        """What NAME.py holds, once a draft has passed."""
        return self._keeper.saved.code if self._keeper.saved else None

    @property
    def draft_path(self) -> Path:
        return draft_path(self.path)

    @property
    def changed_by_others(self) -> Path | None:
        now = self._stamps_now()
        return next((path for path in now if now[path] != self._stamps[path]), None)

    def keep_answers(self) -> None:
        self._save()
        self.keep_draft()

    def keep_draft(self) -> None:
        session = self._session
        if self._keeper.is_behind and session.passed and not self.changed_by_others:
            self._save()
        if self._keeper.is_behind and session.draft.code:
            write_draft(session, self.draft_path, unfinished=False)
            self.has_draft = True
        elif self.has_draft:
            for path in (self.draft_path, notes_path(self.draft_path)):
                path.unlink(missing_ok=True)
            self.has_draft = False

    def _save(self) -> None:
        self._keeper.keep()
        self._stamps = self._stamps_now()

    def _stamps_now(self) -> dict[Path, object]:
        return {path: stamp(path) for path in (self.path, notes_path(self.path))}


@dataclass(frozen=True)
class Listed:
    path: Path
    target: str = ""
    answers: int = 0
    data: Path | None = None
    is_draft: bool = False
    # why its notes cannot be read
    problem: str = ""


def operator_path(name: str | Path) -> Path:
    path = require_operator_path(folder.inside(name))
    if path.name.endswith(_DRAFT):
        raise InputError(f"{path} is a draft's name. Leave out the .draft.")
    folder.require_no_links(*_with_notes(path))
    return path


def new_path(name: str, target: str, at_work: set[Path]) -> Path:
    """The name that the user has given, or else one after the request."""
    if not name:
        stem = re.sub(r"(?<=.)(?=[A-Z])", "_", name_from(target)).lower() or "new_operator"
        names = folder.names_like(f"{stem}.py")
        return operator_path(next(path for path in names if not _objection(path, at_work)))
    path = operator_path(name)
    if objection := _objection(path, at_work):
        raise InputError(f"{objection} Choose another name.")
    return path


def _objection(path: Path, at_work: set[Path]) -> str:
    if path in at_work or any(map(os.path.lexists, _with_notes(path))):
        return f"There is an operator {path} already."
    # Python that was started in this folder would import it, and so run it unconfined
    if path.parent == Path() and path.stem.isidentifier() and find_spec(path.stem):
        return f"{path} would hide the Python module {path.stem}."
    return ""


def read(path: Path) -> SavedOperator:
    """The operator, or its draft if none has passed."""
    if not is_file(path) and not is_file(draft_path(path)):
        raise InputError(f"There is no operator {path} in the folder.")
    return open_operator(path if is_file(path) else draft_path(path))


def listed(path: Path) -> Listed:
    try:
        notes = notes_of(read(operator_path(path)))
    except InputError as error:
        return Listed(path, problem=str(error))
    data = None
    with suppress(InputError):
        data = folder.data_file(notes.data or "")
    answers = len(notes.examples) + len(notes.set_aside)
    return Listed(path, notes.target, answers, data, is_draft=not is_file(path))


def among(files: list[Path]) -> list[Path]:
    """Those that have notes, and so are Opwright's. A draft goes by its operator's name."""
    known = set(files)
    found = [path for path in files if path.suffix == ".py" and notes_path(path) in known]
    return list(dict.fromkeys(path.with_name(path.name.replace(_DRAFT, ".py")) for path in found))


def _with_notes(path: Path) -> list[Path]:
    return [path, notes_path(path), draft_path(path), notes_path(draft_path(path))]
