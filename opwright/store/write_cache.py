"""Finished requests on disk. A hit saves the writing, never the checking."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from opwright.errors import InputError
from opwright.models.config import ModelConfig
from opwright.operators.contract import Row
from opwright.storage import home, keep_newest, write_atomically
from opwright.store.notes import Notes
from opwright.text import digest

MAX_ENTRIES = 1000
# version 0.1 marked so the steps that it added, and some of those chose a value to fit the examples
_GUESSED = '"""Added to match the examples: '


class Attempt(BaseModel):
    """One draft on the way to a cached operator."""

    number: int
    parent: int | None
    origin: str
    code: str
    # why it differs from its parent
    reason: str
    verdict: str
    # the first line only, since the others quote whole rows
    error: str


class Entry(BaseModel):
    version: Literal[1, 2] = 2
    operator_code: str
    # empty where the first draft passed, and in version 1
    attempts: list[Attempt] = []


@dataclass
class WriteCache:
    """One request's entry. A workflow that never looks it up does not store it either."""

    model: ModelConfig
    _path: Path | None = None

    def look_up(self, notes: Notes, sample: list[Row]) -> Entry | None:
        asked = notes.model_dump()
        request = {name: asked[name] for name in ("target", "examples", "category", "language")}
        model = (self.model.name, self.model.api_base, self.model.options)
        key = digest(request, model, sample, notes.options, sorted(notes.files))
        self._path = home() / "cache" / "write" / f"{key}.json"
        try:
            entry = Entry.model_validate_json(self._path.read_bytes())
        except (OSError, ValueError):
            return None
        return None if _GUESSED in entry.operator_code else entry

    def store(self, entry: Entry | None) -> None:
        """None, for a request that did not pass, forgets the entry."""
        if not (path := self._path):
            return
        # a cache that cannot be written only costs time
        with suppress(InputError, OSError):
            if entry is None:
                path.unlink()
                return
            write_atomically(path, entry.model_dump_json())
            keep_newest(path.parent, MAX_ENTRIES)
