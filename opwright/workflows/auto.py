"""The loop. The DataGenFlow template is this, unrolled."""

from opwright.stages.execute import execute
from opwright.stages.inject import inject
from opwright.stages.match import match
from opwright.stages.rewrite import rewrite
from opwright.stages.rounds import repair_is_due
from opwright.stages.write import write
from opwright.workflows.cache import WriteCache
from opwright.workflows.steps import Stepper


async def write_and_repair(run: Stepper, cache: WriteCache | None) -> None:
    await run.run(match)
    if cache and await cache.still_passes(run):
        return
    for stage in (write, inject, execute):
        await run.run(stage)
    while repair_is_due(run.state):
        await run.run(rewrite)
        await run.run(execute)
    if cache and run.state.success:
        await cache.store(run)
