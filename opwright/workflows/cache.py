"""Finished requests on disk. A hit saves the writing, never the checking."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from opwright.errors import InputError
from opwright.models.config import ModelConfig
from opwright.stages.context import Context
from opwright.state import State
from opwright.storage import home, keep_newest, write_atomically
from opwright.text import digest

MAX_ENTRIES = 1000


class Entry(BaseModel):
    version: Literal[1] = 1
    operator_code: str


@dataclass
class WriteCache:
    """One request's entry. A workflow that never looks it up does not store it either."""

    model: ModelConfig
    found: str = ""
    _path: Path | None = None

    async def look_up(self, state: State, context: Context) -> None:
        request = state.model_dump(include={"target", "examples", "category", "language"})
        model = (self.model.name, self.model.api_base, self.model.options)
        rows = (await context.sample()).rows
        key = digest(request, model, rows, context.options, sorted(context.files))
        self._path = home() / "cache" / "write" / f"{key}.json"
        with suppress(OSError, ValueError):
            self.found = Entry.model_validate_json(self._path.read_bytes()).operator_code

    def store(self, state: State) -> None:
        if not (path := self._path):
            return
        # a cache that cannot be written only costs time
        with suppress(InputError, OSError):
            if not state.success:
                path.unlink()
                return
            write_atomically(path, Entry(operator_code=state.operator_code).model_dump_json())
            keep_newest(path.parent, MAX_ENTRIES)
