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
# raise it when code that Opwright once wrote and passed should not be handed out again
_GENERATION = 2


class Entry(BaseModel):
    version: Literal[1] = 1
    operator_code: str


@dataclass
class WriteCache:
    """One request's entry. A workflow that never looks it up does not store it either."""

    model: ModelConfig
    _path: Path | None = None

    def look_up(self, notes: Notes, sample: list[Row]) -> str:
        request = notes.model_dump(exclude={"data", "files"})
        model = (self.model.name, self.model.api_base, self.model.options)
        key = digest(_GENERATION, request, sorted(notes.files), model, sample)
        self._path = home() / "cache" / "write" / f"{key}.json"
        with suppress(OSError, ValueError):
            return Entry.model_validate_json(self._path.read_bytes()).operator_code
        return ""

    def store(self, code: str | None) -> None:
        """None, for a request that did not pass, forgets the entry."""
        if not (path := self._path):
            return
        # a cache that cannot be written only costs time
        with suppress(InputError, OSError):
            if code is None:
                path.unlink()
                return
            write_atomically(path, Entry(operator_code=code).model_dump_json())
            keep_newest(path.parent, MAX_ENTRIES)
