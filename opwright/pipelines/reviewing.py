"""`review` on a job: each step's questions, on the rows that really reach it."""

from dataclasses import replace
from functools import partial

from opwright.authoring.steps.questions import require_number_of_questions
from opwright.checking.kinds.review import Review
from opwright.commands.review import review_with_a_person
from opwright.commands.setup import running
from opwright.models.activity import listener
from opwright.pipelines.assembling import reread
from opwright.pipelines.checking import Given, in_turn, placed, summed
from opwright.pipelines.inspection import Inspection
from opwright.pipelines.job import JobStep, SavedJob
from opwright.pipelines.running import Results
from opwright.pipelines.saving import editable
from opwright.sandbox.preflight import require_sandbox
from opwright.store.notes import notes_of


async def review_job(
    job: SavedJob, inspection: Inspection, given: Given, most: int, only: str | None
) -> Review:
    """Changes nothing."""
    require_number_of_questions(most)
    await require_sandbox()
    earlier, reviews = Results(), []
    for step in job.steps:
        earlier[step.name] = result = await inspection.result(job, step, earlier)
        if _is_chosen(job, step, only) and result.counts.rows_in:
            examples = notes_of(step.saved).examples + given.examples.get(step.name, [])
            setup = inspection.setup_for(step, result.input, earlier)
            session = inspection.session_for(step, setup, examples=examples, need_debug=False)
            async with running(session, setup):
                found = await session.questions(most)
            found.questions = await inspection.off_loop(partial(placed, result, found.questions))
            reviews.append(found)
    if not reviews:
        return Review(rows=0, kinds=0, confirmed_kinds=0, confirmed_rows=0, questions=[])
    questions = in_turn([found.questions for found in reviews], most)
    return Review(**dict(summed([*reviews])), questions=questions)


async def review_job_with_a_person(
    job: SavedJob, inspection: Inspection, given: Given, most: int, only: str | None
) -> SavedJob:
    """A step at a time, since a repair changes the rows that reach the next. Returns the job."""
    earlier = Results()
    for name in [step.name for step in job.steps]:
        step = job.step(name)
        rows = inspection.input_of(job, step, earlier)
        if _is_chosen(job, step, only) and not (rows.result and not rows.result.counts.rows_out):
            listener.get().notice(f"\nStep {job.position_of(name) + 1}, {name}: {step.description}")
            setup = inspection.setup_for(step, rows, earlier)
            examples = [example.model_dump() for example in given.examples.get(name, [])]
            with editable(job, step) as path:
                result = await review_with_a_person(path, replace(setup, examples=examples), most)
            inspection.other_usage += result.usage
            job = reread(job)
            if result.verdict == "failed":
                break
        earlier[name] = await inspection.result(job, job.step(name), earlier)
    return job


def _is_chosen(job: SavedJob, step: JobStep, only: str | None) -> bool:
    return only is None or job.step(only).name == step.name
