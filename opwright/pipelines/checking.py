"""A verdict for each step of a job, on the rows that really reach it, and one for the whole."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, zip_longest

from opwright.authoring.answers import answers_in, joined
from opwright.authoring.result import Result, StepOutcome, result_of
from opwright.authoring.steps.questions import QUESTIONS
from opwright.checking.expected import open_expected
from opwright.checking.kinds.review import Coverage, Question
from opwright.commands.setup import Setup, running
from opwright.data.examples import Answer, Example, SetAside, read_answers_by_step
from opwright.data.readers import Data
from opwright.errors import InputError
from opwright.models.activity import listener
from opwright.pipelines.inspection import MODEL_ROWS, Inspection
from opwright.pipelines.job import JobStep, SavedJob, paths_of
from opwright.pipelines.origins import places_of
from opwright.pipelines.results import StepInput, StepResult
from opwright.pipelines.running import Results
from opwright.pipelines.wanted import Standing, Wanted
from opwright.runner.summary import ROW_COUNTS
from opwright.store.notes import notes_of

_WEAKEST_FIRST = ("failed", "untested", "inconclusive", "ran", "verified")
_PARTIAL = f"To spare the model, a step that calls it was given only its first {MODEL_ROWS} rows."


@dataclass(frozen=True)
class Given:
    """The examples and the expected file of a command, sorted by what they are about."""

    wanted: Wanted
    # by step
    examples: dict[str, list[Answer]] = field(default_factory=dict)


def given_for(job: SavedJob, setup: Setup, expect: Data | None, ordered: bool) -> Given:
    """The job's own expected file counts only on the job's own data."""
    whole, by_step = list[Example](), dict[str, list[Answer]]()
    for step, example in chain(*map(read_answers_by_step, (job.examples, setup.examples))):
        if step is not None:
            by_step.setdefault(job.step(str(step)).name, []).append(example)
        elif isinstance(example, SetAside):
            raise InputError('An example that sets a row aside needs the "step" that is to do so.')
        elif example not in whole:
            whole.append(example)
    if expect is None and job.expect and _is_own_data(job, setup.data):
        expect, ordered = job.expect, ordered or job.ordered
    if ordered and expect is None:
        raise InputError("--ordered is about the rows of --expect. Give that too.")
    side_files = [*job.side_files, *setup.files.values()]
    expected = None if expect is None else open_expected(expect, ordered, side_files)
    return Given(Wanted(whole, expected), by_step)


async def check_job(
    job: SavedJob,
    inspection: Inspection,
    given: Given,
    strict: bool = False,
    known: Mapping[str, Result] = {},
) -> Result:
    """`known` has the results of steps that have been checked just now."""
    inspection.fall_back_on(given.wanted)
    earlier, results = Results(), dict[str, Result]()
    for step in job.steps:
        if not step.operator and step.name not in known:
            break
        examples = given.examples.get(step.name, [])
        if step.name not in known:
            listener.get().notice(f"Step {job.position_of(step.name) + 1}, {step.name}:")
        result = known.get(step.name) or await check_step(
            job, step, inspection, earlier, examples, strict
        )
        results[step.name] = result
        if inspection.data and result.verdict == "failed":
            break
        if inspection.data:
            earlier[step.name] = ran = await inspection.result(job, step, earlier)
            placing = partial(placed, ran.input, step.name, result.questions)
            result.questions = await inspection.off_loop(placing)
    standing = Standing()
    if len(results) == len(job.steps) and all(r.verdict != "failed" for r in results.values()):
        standing = await inspection.standing(job, given.wanted)
    whole = _of_the_whole(job, results, earlier, standing).of(job.path)
    whole.usage = inspection.usage
    whole.warnings += given.wanted.expected.notices if given.wanted.expected else []
    if any(result.is_partial for result in earlier.values()):
        whole.warnings.append(_PARTIAL)
    if strict:
        whole.require_all_kinds_confirmed()
    return whole


def placed(rows: StepInput, step: str, questions: Sequence[Question]) -> list[Question]:
    """With their step, and the lines of the user's own file."""
    places = places_of(rows, {q.line for q in questions})
    return [
        q if q.step else q.model_copy(update={"step": step, "line": places[q.line].line})
        for q in questions
    ]


def in_turn(questions: list[list[Question]], most: int) -> list[Question]:
    """Each step's best, then each step's second, and so on."""
    return [question for question in chain(*zip_longest(*questions)) if question][:most]


def summed(parts: list[Coverage]) -> Coverage:
    """A row must be confirmed in every step, and each step's doubtful rows may be other ones."""
    rows = parts[0].rows
    doubtful = sum(
        math.ceil(rows * (part.rows - part.confirmed_rows) / max(part.rows, 1)) for part in parts
    )
    return Coverage(
        rows=rows,
        kinds=sum(part.kinds for part in parts),
        confirmed_kinds=sum(part.confirmed_kinds for part in parts),
        confirmed_rows=max(rows - doubtful, 0),
    )


def _is_own_data(job: SavedJob, data: Data | None) -> bool:
    given, own = ([path.resolve() for path in paths] for paths in (paths_of(data), job.data))
    return data is None or (bool(own) and given == own)


async def check_step(
    job: SavedJob,
    step: JobStep,
    inspection: Inspection,
    earlier: Results,
    more: Sequence[Answer] = (),
    strict: bool = False,
) -> Result:
    """`more` are examples beside its own."""
    answers = joined(answers_in(notes_of(step.saved)), more)
    examples = answers["examples"]
    rows: StepInput | None = None
    if inspection.data:
        rows = inspection.input_of(job, step, earlier)
    elif not examples or step.tables:
        raise InputError(
            f"The job names no data, and its step {step.name} cannot be checked by its examples "
            "alone. Give rows to check it on, with --data."
        )
    if rows and rows.is_empty_result:
        if not examples:
            proof = "No row reaches it, which shows nothing. Check the steps before it."
            return Result(verdict="inconclusive", proof=proof)
        rows = None
    setup = inspection.setup_for(step, rows, earlier)
    if rows:
        setup = replace(setup, goal=inspection.getting_through(job, step, earlier))
    session = inspection.session_for(step, setup, need_debug=False, **answers)
    async with running(session, setup):
        await session.check()
        if strict and session.passed and rows:
            await session.questions()
    return result_of(session)


def _of_the_whole(
    job: SavedJob, results: dict[str, Result], ran: Results, standing: Standing
) -> Result:
    steps = [_outcome(step, results.get(step.name), ran.get(step.name)) for step in job.steps]
    weakest = min(steps, key=lambda step: _WEAKEST_FIRST.index(step.verdict))
    whole = Result(job_steps=steps, verdict=weakest.verdict, comparison=standing.comparison)
    whole.proof = f"That is the verdict of its weakest step, {weakest.name}. {weakest.proof}"
    if weakest.verdict == "verified":
        whole.proof = (
            "Every step is verified. Values on rows other than the examples are not proved."
        )
    whole.error = weakest.error and f"{weakest.name}: {weakest.error}"
    if standing.fault:
        whole.verdict, whole.error = "failed", standing.fault
        whole.proof = (
            "Each step runs, but the whole does not give what is wanted, so do not use it."
        )
        whole.next_step = f"Look first at the step {standing.suspects[0]}."
    elif standing.proof and (weakest.verdict != "inconclusive" or standing.shows_an_effect):
        whole.verdict, whole.proof, whole.error = "verified", standing.proof, None
        if not standing.shows_an_effect:
            whole.proof += " Its values on rows other than the examples are not proved right."
    whole.debug_rounds = sum(result.debug_rounds for result in results.values())
    whole.debug_reason = next((r.debug_reason for r in results.values() if r.debug_rounds), "")
    whole.success = whole.verdict in ("verified", "ran")
    whole.warnings = [f"{step.name}: {text}" for step in steps for text in step.warnings]
    whole.assumptions = [f"{step.name}: {text}" for step in steps for text in step.assumptions]
    whole.isolation = max((r.isolation for r in results.values() if r.isolation), default=None)
    parts = [step.coverage for step in steps if step.coverage]
    # the expected file has answered for every row of this data
    if parts and whole.verdict != "failed" and not standing.shows_an_effect:
        whole.coverage = summed(parts)
        whole.questions = in_turn([result.questions for result in results.values()], QUESTIONS)
    return whole


def _outcome(step: JobStep, result: Result | None, ran: StepResult | None) -> StepOutcome:
    known = result.model_dump(include=set(StepOutcome.model_fields)) if result else {}
    if ran:
        counts = ran.counts
        known |= {name: getattr(counts, name) for name in ROW_COUNTS}
    return StepOutcome(name=step.name, use=str(step.use), target=step.description, **known)
