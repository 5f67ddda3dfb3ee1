"""One step is given an answer, a wish or a repair, on the rows that really reach it."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from opwright.authoring.keeping import keep_draft
from opwright.authoring.result import Result, result_of
from opwright.authoring.session import Session
from opwright.commands.review import Keeper
from opwright.commands.setup import running
from opwright.pipelines.inspection import Inspection
from opwright.pipelines.job import SavedJob
from opwright.pipelines.saving import editable
from opwright.store.saved import open_operator

Amendment = Callable[[Session], Awaitable[object]]


async def amend_step(job: SavedJob, name: str, inspection: Inspection, amend: Amendment) -> Result:
    """As in `review`, answers are saved however it ends, and new code only once it passes."""
    step = job.step(name)
    earlier = await inspection.results(replace(job, steps=job.steps[: job.position_of(name)]))
    setup = inspection.setup_for(step, inspection.input_of(job, step, earlier), earlier)
    setup = replace(setup, goal=inspection.getting_through(job, step, earlier))
    with editable(job, step) as path:
        own = replace(step, use=path, operator=open_operator(path))
        session = inspection.session_for(own, setup, need_debug=True, output_path=str(path))
        keeper = Keeper(session, session.draft)
        try:
            async with running(session, setup):
                await amend(session)
        finally:
            keeper.keep()
    result = result_of(session)
    result.draft_path = keep_draft(session) if keeper.is_behind else None
    return result
