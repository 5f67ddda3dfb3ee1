"""Keeps the draft on disk while the person works, since a closed terminal gives no notice."""

from contextlib import suppress
from pathlib import Path

from opwright.authoring.keeping import draft_places, write_draft
from opwright.authoring.session import Session
from opwright.errors import InputError
from opwright.store.saved import notes_path


class Checkpoint:
    def __init__(self) -> None:
        # what each file held before, if it was there
        self._displaced: dict[Path, bytes | None] = {}

    def keep(self, session: Session) -> None:
        if not session.has_draft:
            return
        path = draft_places(session)[0]
        # the end of the run tries again, and says so if it cannot
        with suppress(InputError, OSError):
            if path not in self._displaced:
                self.undo()
                files = (path, notes_path(path))
                self._displaced = {f: f.read_bytes() if f.exists() else None for f in files}
            write_draft(session, path, unfinished=True)

    def undo(self) -> None:
        """A run that finishes leaves no draft, and does not cost an earlier run's."""
        for file, earlier in self._displaced.items():
            with suppress(OSError):
                if earlier is None:
                    file.unlink()
                else:
                    file.write_bytes(earlier)
        self._displaced = {}
