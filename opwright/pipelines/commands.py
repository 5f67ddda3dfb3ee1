"""The commands that take a job wherever they take an operator, or an expected file."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from opwright.authoring.goal import Attainment
from opwright.authoring.result import Result
from opwright.checking.comparison import Comparison
from opwright.checking.expected import open_expected
from opwright.checking.kinds.diff import Diff
from opwright.checking.kinds.review import Review
from opwright.code.arguments import takes_argument
from opwright.code.fields import fields_read
from opwright.commands import check as checking
from opwright.commands import fix as fixing
from opwright.commands import review as reviewing
from opwright.commands.fix import Fixed
from opwright.commands.setup import Setup, require_distinct
from opwright.data.readers import Data
from opwright.errors import InputError
from opwright.operators.contract import Row
from opwright.pipelines.assembling import job_of, with_arguments
from opwright.pipelines.checking import check_job, given_for
from opwright.pipelines.diffing import diff_jobs
from opwright.pipelines.fixing import fix_job
from opwright.pipelines.inspection import inspecting
from opwright.pipelines.job import JobStep, SavedJob, is_job
from opwright.pipelines.own_words import as_in_its_jobs
from opwright.pipelines.reviewing import review_job, review_job_with_a_person
from opwright.pipelines.tracing import Trace, trace_row
from opwright.pipelines.wanted import Wanted
from opwright.runner.summary import ApplyError
from opwright.sandbox.preflight import require_sandbox
from opwright.sandbox.worker import Program
from opwright.storage import StrPath
from opwright.store.saved import SavedOperator, open_operator

TRACE_CALLS = 20


@dataclass(frozen=True)
class Fix:
    """What `fix` is asked for, beside getting through the data and meeting the examples."""

    feedback: str = ""
    out: StrPath | None = None
    rounds: int = 3
    # of a job: the one that the feedback is about
    step: str | None = None
    expect: Data | None = None
    ordered: bool = False
    set_aside: Sequence[Row] = ()


async def check(
    name: StrPath, setup: Setup, strict: bool, expect: Data | None, ordered: bool
) -> Result:
    if not is_job(name):
        setup = _alone(name, setup)
        return await expecting(
            expect, ordered, setup, lambda own, _: checking.check(name, own, strict)
        )
    job = await _opened(name, setup)
    given = given_for(job, setup, expect, ordered)
    with inspecting(job, setup) as inspection:
        return await check_job(job, inspection, given, strict)


async def review(name: StrPath, setup: Setup, most: int, step: str | None) -> Review:
    if not is_job(name):
        require_no_step(step)
        return await reviewing.review(name, _alone(name, setup), most)
    job = await _opened(name, setup)
    with inspecting(job, setup) as inspection:
        return await review_job(job, inspection, given_for(job, setup, None, False), most, step)


async def review_with_a_person(name: StrPath, setup: Setup, most: int, step: str | None) -> Result:
    if not is_job(name):
        require_no_step(step)
        return await reviewing.review_with_a_person(name, _alone(name, setup), most)
    job = await _opened(name, setup)
    given = given_for(job, setup, None, False)
    with inspecting(job, setup) as inspection:
        job = await review_job_with_a_person(job, inspection, given, most, step)
        return await check_job(job, inspection, given)


async def compare(old: StrPath, new: StrPath, setup: Setup) -> Diff:
    """`--set` and `--file` go to the new one, and to the old one as far as it takes them."""
    if not is_job(old) and not is_job(new):
        return await reviewing.compare(old, new, _alone(new, _alone(old, setup)))
    after, before = await _opened(new, setup), job_of(old, {}, {})
    options, files = (_taken_by(before, given) for given in (setup.options, setup.files))
    with inspecting(after, before.with_privacy(setup)) as inspection:
        return await diff_jobs(with_arguments(before, options, files), after, inspection)


async def fix(name: StrPath, setup: Setup, wishes: Fix) -> Fixed:
    if not is_job(name):
        require_no_step(wishes.step)
        setup = _alone(name, setup)
        fixed: list[Fixed] = []

        async def fix_it(own: Setup, _: dict[str, Any]) -> Result:
            given = wishes.feedback, wishes.out, wishes.rounds, wishes.set_aside
            fixed.append(await fixing.fix(name, own, *given))
            return fixed[0].result

        await expecting(wishes.expect, wishes.ordered, setup, fix_it)
        return fixed[0]
    if wishes.out or wishes.set_aside:
        raise InputError(
            "A job's steps are repaired where they are. For --out or set_aside, give the step's "
            "own file."
        )
    if wishes.rounds < 1:
        raise InputError("A fix needs at least one round. Raise --max-debug-rounds.")
    job = await _opened(name, setup)
    given = given_for(job, setup, wishes.expect, wishes.ordered)
    feedback = wishes.feedback.strip()
    return Fixed(await fix_job(job, setup, given, feedback, wishes.step, wishes.rounds), "")


async def trace(name: StrPath, setup: Setup, row: int | Row, max_calls: int) -> Trace:
    job = await _opened(name, setup)
    with inspecting(job, setup) as inspection:
        settings = replace(inspection.runner.settings, max_calls=max_calls, keep_going=False)
        runner = replace(inspection.runner, settings=settings, model_rows=None)
        data = inspection.required_data()
        try:
            return await inspection.off_loop(lambda: trace_row(job, runner, data, row))
        except ApplyError as error:
            if runner.usage.calls >= max_calls:
                error.args = (
                    f"{error} A step that needs all the rows comes after one that calls a model. "
                    "Apply the job first, whose results are then used, or raise --max-calls.",
                )
            raise


async def expecting(
    expect: Data | None,
    ordered: bool,
    setup: Setup,
    command: Callable[[Setup, dict[str, Any]], Awaitable[Result]],
) -> Result:
    """Runs a command on one operator, which must turn all the data into `expect`.

    The command is given its setup, and what to add to its request.
    """
    if expect is None:
        if ordered:
            raise InputError("--ordered is about the rows of --expect. Give that too.")
        return await command(setup, {})
    if setup.data is None:
        raise InputError("--expect is the result wanted of some data. Give that with --data.")
    require_distinct(replace(setup, examples=expect), [])
    expected = open_expected(expect, ordered, setup.files.values())
    # by the code
    comparisons: dict[str, Comparison | None] = {}
    faults: dict[str, tuple[str, str]] = {}
    with inspecting(SavedJob([]), replace(setup, log=None)) as inspection:

        async def goal(program: Program) -> Attainment:
            operator = SavedOperator(program.source, {})
            step = JobStep(
                "The operator", "", operator, options=program.options, files=program.files
            )
            standing = await inspection.standing(SavedJob([step]), Wanted(expected=expected))
            comparisons[program.source] = standing.comparison
            faults[program.source] = standing.open_fault, standing.fault
            return Attainment(standing.open_fault, standing.proof, standing.score)

        result = await command(replace(setup, goal=goal), {"wanted": expected.first_rows})
    result.usage += inspection.usage
    result.warnings += expected.notices
    result.comparison = comparisons.get(result.operator_code)
    if result.error and result.operator_code in faults:
        # a person may see the rows that were kept from the model
        result.error = result.error.replace(*faults[result.operator_code])
    if result.comparison and result.verdict in ("verified", "failed"):
        result.coverage, result.questions = None, []
    return result


def fields_of(name: StrPath, setup: Setup) -> list[str]:
    """Those that an operator, or any step of a job, reads."""
    if not is_job(name):
        return fields_read(open_operator(name).source, setup.options).names
    steps = job_of(name, setup.options, setup.files).steps
    return [field for step in steps for field in fields_read(step.saved.source, step.options).names]


def require_no_step(step: str | None) -> None:
    if step is not None:
        raise InputError("--step names a step of a job, and this is one operator. Leave it out.")


def _alone(name: StrPath, setup: Setup) -> Setup:
    return as_in_its_jobs(setup, open_operator(name))


async def _opened(name: StrPath, setup: Setup) -> SavedJob:
    if setup.report:
        raise InputError("--report is about one operator. For a job, use `opwright ui`.")
    job = job_of(name, setup.options, setup.files)
    require_distinct(setup, [], job.path)
    await require_sandbox()
    return job


def _taken_by(job: SavedJob, given: dict[str, Any]) -> dict[str, Any]:
    def is_taken(key: str) -> bool:
        owner, _, argument = key.rpartition(".")
        steps = (s for n, s in enumerate(job.steps, 1) if owner in ("", s.name, str(n)))
        return any(takes_argument(step.saved.source, argument) for step in steps)

    return {key: value for key, value in given.items() if is_taken(key)}
