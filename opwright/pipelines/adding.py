"""`write --job`: an operator is written on the rows at one point of a job, and joins it there."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from opwright.authoring.result import Result, StepOutcome
from opwright.code import syntax
from opwright.commands.setup import Setup
from opwright.errors import InputError
from opwright.pipelines.assembling import on_data, with_arguments
from opwright.pipelines.checking import placed
from opwright.pipelines.editing import with_step_at
from opwright.pipelines.inspection import inspecting
from opwright.pipelines.job import DATA, JobStep, SavedJob, default_name
from opwright.pipelines.job_file import read_job
from opwright.pipelines.own_words import own_words
from opwright.pipelines.saving import require_job_path, save_job, save_step
from opwright.store.notes import Notes, save_operator
from opwright.store.saved import open_operator


async def add_step(
    path: Path,
    after: str | None,
    setup: Setup,
    out: Path | None,
    write: Callable[[Setup], Awaitable[tuple[Result, Notes]]],
) -> Result:
    """`write` saves the operator to `out`, if that is given. A job that is not there is begun."""
    is_new = not require_job_path(path).exists()
    job = on_data(SavedJob([], path), setup.data) if is_new else read_job(path)
    position, setup = position_after(job, after), job.with_privacy(setup)
    step = JobStep(job.free_name("new step"), options=setup.options)
    step = replace(step, files={name: Path(file) for name, file in setup.files.items()})
    before = with_arguments(replace(job, steps=job.steps[:position]), {}, {})
    with inspecting(job, setup) as inspection:
        earlier = await inspection.results(before)
        trial = replace(before, steps=[*before.steps, step])
        rows = inspection.input_of(trial, step, earlier)
        if rows.result and rows.is_empty_result:
            raise InputError(f"No row comes out of {rows.result.step.name}, to write a step on.")
        goal = inspection.getting_through(trial, step, earlier)
        setup = replace(setup, own_words=own_words(step, rows, earlier))
        result, notes = await write(replace(setup, data=rows.data, log=None, goal=goal))
        questions = await inspection.off_loop(partial(placed, rows, "", result.questions))
    result.usage += inspection.usage
    if not result.success:
        return result
    if not is_new:
        # it may have been edited while the model wrote
        job = read_job(path)
        position = position_after(job, after)
    notes = notes.model_copy(update={"options": {}, "data": None, "files": {}, "lines": {}})
    if out:
        save_operator(out, result.operator_code, notes)
        step = replace(step, name=job.free_name(default_name(out)), use=out)
        step = replace(step, operator=open_operator(out))
    else:
        step = replace(step, name=job.free_name(name_for(result.operator_code)))
        step = save_step(path, step.with_code(result.operator_code), notes)
    save_job(with_step_at(job, position, step), path if is_new else None)
    result.questions = [question.model_copy(update={"step": step.name}) for question in questions]
    result.job_steps = [
        StepOutcome(name=step.name, use=str(step.use), verdict=result.verdict, proof=result.proof)
    ]
    return result


def position_after(job: SavedJob, after: str | None) -> int:
    if after is None:
        return len(job.steps)
    return 0 if after in (DATA, "0") else job.position_of(after) + 1


def name_for(code: str) -> str:
    operator = syntax.operator_in(code)
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", operator.name).lower() if operator else "step"
