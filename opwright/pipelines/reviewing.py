"""`review` on a job: each step's questions, on the rows that really reach it."""

from dataclasses import replace
from functools import partial

from opwright.authoring.answers import answers_in, joined
from opwright.authoring.keeping import keep_after, keep_draft
from opwright.authoring.result import result_of
from opwright.authoring.steps.questions import require_number_of_questions
from opwright.checking.kinds.review import Review
from opwright.commands.review import Keeper
from opwright.commands.setup import restore_answers, running
from opwright.models.activity import listener
from opwright.pipelines.assembling import reread
from opwright.pipelines.checking import Given, in_turn, placed, summed
from opwright.pipelines.inspection import Inspection
from opwright.pipelines.job import JobStep, SavedJob
from opwright.pipelines.results import StepResult
from opwright.pipelines.running import Results
from opwright.pipelines.saving import editable
from opwright.store.notes import notes_of
from opwright.store.saved import open_operator


async def review_job(
    job: SavedJob, inspection: Inspection, given: Given, most: int, only: str | None
) -> Review:
    """Changes nothing."""
    require_number_of_questions(most)
    earlier, reviews = Results(), []
    for step in _as_far_as(job, only):
        earlier[step.name] = result = await inspection.result(job, step, earlier)
        if _is_chosen(job, step, only) and result.counts.rows_in:
            answers = joined(answers_in(notes_of(step.saved)), given.examples.get(step.name, []))
            setup = inspection.setup_for(step, result.input, earlier)
            session = inspection.session_for(step, setup, need_debug=False, **answers)
            async with running(session, setup):
                found = await session.questions(most)
            placing = partial(placed, result.input, step.name, found.questions)
            found.questions = await inspection.off_loop(placing)
            reviews.append(found)
    if not reviews:
        return Review(rows=0, kinds=0, confirmed_kinds=0, confirmed_rows=0, questions=[])
    questions = in_turn([found.questions for found in reviews], most)
    return Review(**dict(summed([*reviews])), questions=questions)


async def review_job_with_a_person(
    job: SavedJob, inspection: Inspection, given: Given, most: int, only: str | None
) -> SavedJob:
    """A step at a time, since a repair changes the rows that reach the next. Returns the job."""
    require_number_of_questions(most)
    if inspection.setup.options:
        listener.get().notice("Your answers hold for the values of --set. Put those in the job.")
    earlier = Results()
    for name in [step.name for step in _as_far_as(job, only)]:
        step = job.step(name)
        earlier[name] = result = await inspection.result(job, step, earlier)
        if _is_chosen(job, step, only) and result.counts.rows_in:
            listener.get().notice(f"\nStep {job.position_of(name) + 1}, {name}: {step.description}")
            goes_on = await _ask_about(job, result, inspection, earlier, given, most)
            job = reread(job)
            if not goes_on:
                break
            earlier[name] = await inspection.result(job, job.step(name), earlier)
    return job


async def _ask_about(
    job: SavedJob,
    result: StepResult,
    inspection: Inspection,
    earlier: Results,
    given: Given,
    most: int,
) -> bool:
    """False if the person has stopped, or a wrong row stays wrong."""
    # prompt_toolkit is loaded only for a person
    from opwright.pipelines.questioning import StepQuestioner

    step = result.step
    setup = inspection.setup_for(step, result.input, earlier)
    with editable(job, step) as path:
        own = replace(step, use=path, operator=open_operator(path))
        session = inspection.session_for(own, setup, need_debug=True, output_path=str(path))
        await restore_answers(session, own.saved)
        session.take_answers(given.examples.get(step.name, []))
        keeper = Keeper(session, session.draft)
        questioner = StepQuestioner(session, keeper.keep, result)
        try:
            async with running(session, setup):
                await session.match()
                await questioner.ask(most)
                await session.check()
        except BaseException as error:
            if keeper.is_behind:
                keep_after(error, session)
            raise
    if keeper.is_behind and (draft := keep_draft(session)):
        listener.get().notice(f"The best draft of {step.name} is in {draft}.")
    return not questioner.was_stopped and result_of(session).verdict != "failed"


def _as_far_as(job: SavedJob, only: str | None) -> list[JobStep]:
    return job.steps if only is None else job.up_to(only).steps


def _is_chosen(job: SavedJob, step: JobStep, only: str | None) -> bool:
    return only is None or job.step(only).name == step.name
