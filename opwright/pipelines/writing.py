"""`write`, with what only a job's runner can give it: an expected file, or a place in a job."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from opwright.authoring.result import Result
from opwright.authoring.session import Session
from opwright.commands import write as writing
from opwright.commands.setup import Setup
from opwright.data.readers import Data
from opwright.errors import InputError
from opwright.pipelines.adding import add_step
from opwright.pipelines.commands import expecting
from opwright.storage import StrPath
from opwright.store.notes import Notes
from opwright.workflows.graph import BaseWorkflow


@dataclass(frozen=True)
class Where:
    expect: Data | None = None
    ordered: bool = False
    job: StrPath | None = None
    after: str | None = None


async def write(
    asked: dict[str, Any], setup: Setup, workflow: BaseWorkflow, where: Where, **more: Any
) -> Result:
    """`more` is as for the plain command."""
    sessions: list[Session] = []
    sequel = more.pop("then", None)

    async def then(session: Session) -> None:
        sessions.append(session)
        if sequel:
            await sequel(session)

    async def plain(own: Setup, added: dict[str, Any]) -> Result:
        return await writing.write(asked | added, own, workflow, then=then, **more)

    async def as_a_step(own: Setup) -> tuple[Result, Notes]:
        result = await expecting(where.expect, where.ordered, own, plain)
        return result, sessions[0].notes() if sessions else Notes()

    if where.job:
        out = asked.get("output_path")
        return await add_step(Path(where.job), where.after, setup, out and Path(out), as_a_step)
    if where.after is not None:
        raise InputError("--after names a step of a job. Give that with --job.")
    return await expecting(where.expect, where.ordered, setup, plain)
