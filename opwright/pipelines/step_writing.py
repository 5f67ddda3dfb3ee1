"""Has a model write one step of a job, on the rows that really reach it."""

from dataclasses import replace
from typing import Any

from opwright.authoring import loop
from opwright.authoring.session import Session
from opwright.commands.setup import new_session, running
from opwright.pipelines.inspection import Inspection
from opwright.pipelines.job import JobStep, SavedJob
from opwright.pipelines.running import Results


async def write_step(
    job: SavedJob, step: JobStep, inspection: Inspection, earlier: Results, **asked: Any
) -> Session:
    """A draft passes only if it gets through all of those rows. `asked` is for the request."""
    rows = inspection.input_of(job, step, earlier)
    setup = inspection.setup_for(step, rows, earlier)
    setup = replace(setup, goal=inspection.getting_through(job, step, earlier))
    session = new_session(setup, True, target=step.target, method=step.method, **asked)
    inspection.sessions.append(session)
    async with running(session, setup):
        await loop.run(session)
    return session
