"""On a large input, quick row steps share one pass: saving their rows costs more than they do."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import takewhile

from opwright.pipelines.job import JobStep, SavedJob
from opwright.pipelines.results import StepInput, StepResult
from opwright.pipelines.running import Results, StepRunner
from opwright.runner.chunks import Chunk
from opwright.runner.input_checks import InputChecks
from opwright.runner.pipeline import run_chain
from opwright.runner.plan import no_model
from opwright.runner.sources import read_chunks
from opwright.runner.summary import ApplyError
from opwright.runner.supervisor import WorkerFactory

LARGE_BYTES = 8 << 20
_ROWS_TIMED = 500
# about twenty times what it takes to write a step's rows and read them again
_SLOW_SECONDS_A_BYTE = 2e-7


def in_passes(job: SavedJob, runner: StepRunner, data: StepInput) -> Iterator[StepResult]:
    """One result for each pass, which is that of its last step."""
    runner.require_rereadable(job, data)
    results, position, planned = Results(), 0, list[list[JobStep]]()
    while position < len(job.steps):
        rows = runner.input_of(job, job.steps[position], data, results)
        planned = planned or _next_passes(_joinable(job, position), runner, rows)
        *before, step = planned.pop(0)
        results[step.name] = runner.step(step, rows, results, before)
        position += len(before) + 1
        yield results[step.name]


def _joinable(job: SavedJob, position: int) -> list[JobStep]:
    """The step, and those after it whose rows in between nothing else needs."""

    def is_plain(step: JobStep) -> bool:
        return not (step.is_stream or step.uses_model or step.tables)

    first = job.steps[position]
    chain = next(chain for chain in job.chains() if first in chain)
    return list(takewhile(is_plain, chain[chain.index(first) :])) or [first]


def _next_passes(run: list[JobStep], runner: StepRunner, rows: StepInput) -> list[list[JobStep]]:
    size = sum(file.path.stat().st_size for file in rows.files) if rows.can_be_reread else 0
    if len(run) == 1 or size < LARGE_BYTES or runner.settings.limit:
        return [run[:1]]
    for length in range(len(run), 0, -1):
        if runner.has_result(run[:length], rows):
            return [run[:length]]
    passes: list[list[JobStep]] = [[]]
    for step, ends_pass in zip(run, _pass_ends(run, runner, rows), strict=True):
        passes[-1].append(step)
        if ends_pass:
            passes.append([])
    return list(filter(None, passes))


def _pass_ends(run: list[JobStep], runner: StepRunner, rows: StepInput) -> list[bool]:
    """Tries the first rows. A slow step ends a pass, so that its result is kept.

    So does the step before one that has not met its fields, whose rows must be looked through.
    """
    job = replace(runner.job_for(run, rows, {}), workers=1)
    checks, timed = InputChecks(job), list[Chunk]()
    factory = WorkerFactory(job, lambda step, _: no_model(step.name), checks.see)
    try:
        with (
            closing(read_chunks(job.files, job.data, _ROWS_TIMED, (0, 0))) as first,
            run_chain(first, job.steps, factory, timed.append) as output,
        ):
            sizes = [
                len(chunk.body) / max(chunk.counts[-1].rows_out, 1)
                for chunk in output
                if chunk.counts
            ]
    except ApplyError:
        # the run itself will say why
        return [True] * len(run)
    ends = [bool(watch.unmet) for watch in checks.watches[1:]] + [True]
    # the first chunk also pays for what a step does only once
    for counted in (counted for chunk in timed[1:] for counted in chunk.counts):
        if counted.seconds > _SLOW_SECONDS_A_BYTE * counted.rows_in * max(*sizes, 200):
            ends[counted.operator] = True
    return ends
