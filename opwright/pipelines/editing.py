"""Adds, removes and moves a job's steps, so that whatever named one still reads the right rows."""

from dataclasses import replace

from opwright.errors import InputError
from opwright.pipelines.job import DATA, JobStep, SavedJob


def with_step_at(job: SavedJob, position: int, step: JobStep) -> SavedJob:
    """Whatever took the rows of the step before it now takes this one's, so that it counts."""
    previous = job.steps[position - 1].name if position else DATA
    later, outputs = _rerouted(job, position, previous, step.name)
    return replace(job, steps=[*job.steps[:position], step, *later], outputs=outputs)


def without_step(job: SavedJob, name: str) -> SavedJob:
    """Whatever read its rows then reads those that it read."""
    gone = job.step(name)
    source = job.input_of(gone)
    if len(job.steps) == 1:
        raise InputError("A job needs a step. Add another before you remove this one.")
    if user := next((step for step in job.steps if gone.name in step.tables.values()), None):
        raise InputError(f"{user.name} has {gone.name} as a side table. Remove that step first.")
    shorter = replace(job, steps=[step for step in job.steps if step is not gone])
    for step in shorter.steps:
        if job.input_of(step) == gone.name:
            plain = replace(step, reads=None)
            is_next = shorter.input_of(plain) == source
            shorter = shorter.with_step(plain if is_next else replace(step, reads=source))
    is_a_step = isinstance(source, str) and source != DATA
    is_last = gone is job.steps[-1] and not job.outputs
    if (gone.name in job.outputs.values() and not is_a_step) or (
        is_last and source != shorter.steps[-1].name
    ):
        raise InputError(
            f"{gone.name} gives an output, and no step before it could stand in. Change the "
            "outputs in the job's file."
        )
    outputs = {key: str(source) if of == gone.name else of for key, of in job.outputs.items()}
    return replace(shorter, outputs=outputs)


def with_step_moved(job: SavedJob, name: str, up: bool) -> SavedJob:
    """It changes places with its neighbour. What read the rows of the pair still does."""
    at = job.position_of(name) - up
    if not 0 <= at < len(job.steps) - 1:
        raise InputError(f"{name} is the {'first' if up else 'last'} step already.")
    first, second = job.steps[at : at + 2]
    readers = [step.name for step in job.steps if job.input_of(step) == first.name]
    others = [*job.outputs.values(), *(of for step in job.steps for of in step.tables.values())]
    if readers != [second.name] or first.name in others:
        raise InputError(
            f"The job branches at {first.name}, so it cannot change places with {second.name}. "
            "Reorder them in the job's file."
        )
    later, outputs = _rerouted(job, at + 2, second.name, first.name)
    pair = [replace(second, reads=first.reads), replace(first, reads=None)]
    return replace(job, steps=[*job.steps[:at], *pair, *later], outputs=outputs)


def _rerouted(
    job: SavedJob, start: int, old: str, new: str
) -> tuple[list[JobStep], dict[str, str]]:
    """The steps from `start` on, and the outputs, naming `new` wherever they named `old`."""

    def renamed(sources: dict[str, str]) -> dict[str, str]:
        return {key: new if source == old else source for key, source in sources.items()}

    later = []
    for step in job.steps[start:]:
        reads = new if step.reads == old else step.reads
        later.append(replace(step, reads=reads, tables=renamed(step.tables)))
    return later, renamed(job.outputs)
