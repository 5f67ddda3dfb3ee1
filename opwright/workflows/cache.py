"""Finished requests on disk. A hit saves the writing, never the checking."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from opwright.errors import InputError
from opwright.models.config import ModelConfig
from opwright.stages.context import Context
from opwright.stages.drafting import untested
from opwright.stages.execute import execute
from opwright.state import State, Update
from opwright.storage import home, write_atomically
from opwright.text import digest
from opwright.workflows.steps import Stepper

MAX_ENTRIES = 1000


class Entry(BaseModel):
    version: Literal[1] = 1
    operator_code: str


@dataclass(frozen=True)
class WriteCache:
    model: ModelConfig

    async def still_passes(self, run: Stepper) -> bool:
        path = await self._path(run)
        try:
            entry = Entry.model_validate_json(path.read_bytes())
        except (OSError, ValueError):
            return False

        async def cache(state: State, context: Context) -> Update:
            return untested(state, context, entry.operator_code, state.write_state)

        matched = run.state
        await run.run(cache)
        await run.run(execute)
        if not run.state.success:
            run.state = matched
            with suppress(OSError):
                path.unlink()
        return run.state.success

    async def store(self, run: Stepper) -> None:
        path = await self._path(run)
        # a cache that cannot be written only costs time
        with suppress(InputError, OSError):
            write_atomically(path, Entry(operator_code=run.state.operator_code).model_dump_json())
            entries = sorted(path.parent.glob("*.json"), key=lambda file: file.stat().st_mtime)
            for old in entries[:-MAX_ENTRIES]:
                old.unlink()

    async def _path(self, run: Stepper) -> Path:
        state, context = run.state, run.context
        request = state.model_dump(include={"target", "examples", "category", "language"})
        model = (self.model.name, self.model.api_base, self.model.options)
        rows = (await context.sample()).rows
        key = digest(request, model, rows, context.options, sorted(context.files))
        return home() / "cache" / "write" / f"{key}.json"
