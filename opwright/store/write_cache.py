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


class Entry(BaseModel):
    version: Literal[1] = 1
    operator_code: str


@dataclass
class WriteCache:
    """One request's entry. A workflow that never looks it up does not store it either."""

    model: ModelConfig
    _path: Path | None = None

    def look_up(self, notes: Notes, sample: list[Row]) -> str:
        asked = notes.model_dump()
        request = {name: asked[name] for name in ("target", "examples", "category", "language")}
        model = (self.model.name, self.model.api_base, self.model.options)
        key = digest(request, model, sample, notes.options, sorted(notes.files))
        self._path = home() / "cache" / "write" / f"{key}.json"
        try:
            code = Entry.model_validate_json(self._path.read_bytes()).operator_code
        except (OSError, ValueError):
            return ""
        return "" if _GUESSED in code else code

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
