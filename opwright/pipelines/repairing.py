"""Repairs a job that runs, and yet does not give what is wanted of the whole."""

from dataclasses import replace

from opwright.authoring import loop
from opwright.authoring.goal import Attainment, Goal
from opwright.commands.setup import running
from opwright.models.activity import listener
from opwright.pipelines.inspection import Inspection
from opwright.pipelines.job import JobStep, SavedJob
from opwright.pipelines.wanted import Standing, Wanted
from opwright.sandbox.worker import Program
from opwright.text import cut

_MOST_STEPS_TRIED = 3


async def repair_whole(
    job: SavedJob, inspection: Inspection, wanted: Wanted, rounds: int
) -> tuple[SavedJob, Standing]:
    """One step at a time, the likeliest first. It saves nothing, and takes only gains."""
    standing, tried = await inspection.standing(job, wanted), set[str]()
    while standing.fault and rounds and len(tried) < _MOST_STEPS_TRIED:
        if not (name := next((name for name in standing.suspects if name not in tried), None)):
            break
        tried.add(name)
        listener.get().notice(f"The whole job does not give what is wanted. Repairing {name}.")
        step = await _repaired(job, job.step(name), inspection, wanted, standing, rounds)
        new = await inspection.standing(job.with_step(step), wanted)
        if not new.fault or new.score > standing.score:
            job, standing = job.with_step(step), new
    return job, standing


async def _repaired(
    job: SavedJob,
    step: JobStep,
    inspection: Inspection,
    wanted: Wanted,
    before: Standing,
    rounds: int,
) -> JobStep:
    position = job.position_of(step.name)
    earlier = await inspection.results(replace(job, steps=job.steps[:position]))
    rows = inspection.input_of(job, step, earlier)
    has_rows = not rows.result or rows.result.counts.rows_out
    setup = inspection.setup_for(step, rows if has_rows else None, earlier)
    setup = replace(setup, goal=_goal(job, step, inspection, wanted, before))
    session = inspection.session_for(step, setup, need_debug=True, max_debug_rounds=rounds)
    async with running(session, setup):
        await session.match()
        await loop.repair_until_it_passes(session)
    own_check_holds = session.passed or (session.draft.check and session.draft.check.nearness)
    return step.with_code(session.draft.code) if own_check_holds else step


def _goal(
    job: SavedJob, step: JobStep, inspection: Inspection, wanted: Wanted, before: Standing
) -> Goal:
    later = job.steps[job.position_of(step.name) + 1 :]
    context = ""
    if len(job.steps) > 1:
        then = "; ".join(cut(other.description or other.name, 150) for other in later)
        follows = f"Then come these steps, which stay as they are: {then}" if later else ""
        context = f"\nThis is one step of a longer job. {follows}".rstrip()

    async def goal(program: Program) -> Attainment:
        now = await inspection.standing(job.with_step(step.with_code(program.source)), wanted)
        # what is still wrong may be another step's to put right
        has_done_its_part = now.score > before.score and now.suspects[:1] != [step.name]
        if not now.fault or has_done_its_part:
            return Attainment(proof=now.proof)
        return Attainment(fault=now.open_fault + context, score=now.score + 1)

    return goal
