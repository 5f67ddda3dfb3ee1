"""Saves a seed's operator without replacing anything, since two seeds may name the same file."""

import os
from contextlib import suppress
from pathlib import Path

from opwright.authoring.keeping import keep_draft
from opwright.authoring.session import Session
from opwright.datagenflow.paths import free_path
from opwright.datagenflow.tables import is_from_a_seed
from opwright.errors import InputError
from opwright.storage import is_file, write_atomically
from opwright.store.notes import Notes, notes_of, save_operator
from opwright.store.saved import notes_path, open_operator


def save_output(session: Session) -> Path | None:
    """A draft that passed goes to the output path, or with a number if that is taken."""
    if not session.request.output_path or not session.passed:
        return None
    path = _place(session, Path(session.request.output_path))
    save_at(session, path)
    return path


def save_at(session: Session, path: Path) -> None:
    for copy, table in _copies(session, path).items():
        write_atomically(copy, table.read_bytes())
    save_operator(path, session.draft.code, _notes(session, path))


def is_free(session: Session, path: Path) -> bool:
    """No operator is there, or just what would be written."""
    with suppress(InputError, OSError):
        for copy, table in _copies(session, path).items():
            if os.path.lexists(copy) and copy.read_bytes() != table.read_bytes():
                return False
        if not is_file(path) or path.is_symlink():
            return not os.path.lexists(path)
        saved = open_operator(path)
        same_notes = _comparable(notes_of(saved)) == _comparable(_notes(session, path))
        return same_notes and saved.source == session.draft.code
    return False


def withdraw_output(session: Session) -> None:
    """An executor before the reviewer has saved the very draft that was then sent back."""
    out = _place(session, Path(session.request.output_path or ""))
    if is_file(out):
        kept = keep_draft(session)
        for file in (out, notes_path(out), *_copies(session, out)):
            file.unlink(missing_ok=True)
        session.warn(
            f"An executor saved a draft that the editor then sent back, so it was moved to {kept}. "
            "Turn off `save` in every OperatorExecutor block."
        )


def _place(session: Session, wanted: Path) -> Path:
    return free_path(wanted, lambda path: is_free(session, path))


def _copies(session: Session, path: Path) -> dict[Path, Path]:
    """The tables that the seed gave as rows, by where they go beside the operator."""
    files = session.request.files
    return {_beside(path, name): file for name, file in files.items() if is_from_a_seed(file)}


def _beside(path: Path, table: str) -> Path:
    return path.with_name(f"{path.stem}.{table}.table.json")


def _notes(session: Session, path: Path) -> Notes:
    notes = session.notes()
    files = {k: _beside(path, k) if is_from_a_seed(v) else v for k, v in notes.files.items()}
    return notes.model_copy(update={"files": files})


def _comparable(notes: Notes) -> object:
    paths = [path and path.resolve() for path in (notes.data, *notes.files.values())]
    return notes.model_dump_json(exclude={"version", "data", "files"}), list(notes.files), paths
