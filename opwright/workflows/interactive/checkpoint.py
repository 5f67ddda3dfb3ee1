"""Keeps the draft on disk while the person works, since a closed terminal gives no notice."""

from contextlib import suppress
from pathlib import Path

from opwright.errors import InputError
from opwright.stages.execute import save
from opwright.store.saved import notes_path
from opwright.workflows.drafts import marked, place_of
from opwright.workflows.run import Work


class Checkpoint:
    def __init__(self) -> None:
        self._kept: object = None
        # what each file held before, if it was there
        self._displaced: dict[Path, bytes | None] = {}

    def keep(self, work: Work) -> None:
        state = work.state
        path, code = place_of(state), marked(state, unfinished=True)
        if not state.operator_code or self._kept == (now := (code, state.target, state.examples)):
            return
        # the end of the run tries again, and says so if it cannot
        with suppress(InputError, OSError):
            if path not in self._displaced:
                self.undo()
                files = (path, notes_path(path))
                self._displaced = {f: f.read_bytes() if f.exists() else None for f in files}
            draft = state.model_copy(update={"output_path": str(path), "operator_code": code})
            save(draft, work.context)
            self._kept = now

    def undo(self) -> None:
        """A run that finishes leaves no draft, and does not cost an earlier run's."""
        for file, earlier in self._displaced.items():
            with suppress(OSError):
                if earlier is None:
                    file.unlink()
                else:
                    file.write_bytes(earlier)
        self._kept, self._displaced = None, {}
