"""What is wanted of a whole job: its examples, and an expected file."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice

from opwright.checking.comparison import Comparison, Mismatch, compare
from opwright.checking.evidence import Run
from opwright.checking.expected import Expected
from opwright.checking.matching import expected_rows, miss
from opwright.checking.text_fields import inputs_as_text
from opwright.data.examples import Example
from opwright.data.records import Record
from opwright.errors import InputError
from opwright.operators.contract import Row
from opwright.pipelines.blame import suspects
from opwright.pipelines.job import SavedJob
from opwright.pipelines.origins import places_of
from opwright.pipelines.results import REJECTS, StepInput, StepResult
from opwright.pipelines.running import Results, StepRunner
from opwright.runner.summary import ApplyError
from opwright.sandbox.channel import Fault
from opwright.store.saved import SavedOperator
from opwright.text import count, show

_ROWS_FOR_TYPES = 200
_KEEPS_ALL = """from opwright import FilterOperator
class KeepAll(FilterOperator):
    def keep(self, row):
        return True
"""


@dataclass(frozen=True)
class Standing:
    """How a job stands against what is wanted. With no fault and no proof, nothing was."""

    fault: str = ""
    # the same, without the rows that are kept from a model
    open_fault: str = ""
    proof: str = ""
    # the expected file is met, and it is not the data itself
    shows_an_effect: bool = False
    score: int = 0
    # the steps to repair, the likeliest first
    suspects: list[str] = field(default_factory=list)
    comparison: Comparison | None = None


@dataclass(frozen=True)
class Wanted:
    examples: list[Example] = field(default_factory=list)
    expected: Expected | None = None

    def __bool__(self) -> bool:
        return bool(self.examples or self.expected)

    def standing(self, job: SavedJob, runner: StepRunner, data: StepInput | None) -> Standing:
        if self and job.outputs:
            raise InputError(
                "Examples for the whole job and --expect are about one output, and this job has "
                "named ones. Give examples that name a `step`."
            )
        met = self._of_examples(job, runner, data)
        if met.fault or not self.expected:
            return met
        if not data:
            raise InputError("--expect is the result wanted of some data. Give that with --data.")
        standing = self._of_expected(self.expected, job, runner, data)
        proof = standing.proof and f"{standing.proof} {met.proof}".strip()
        return replace(standing, proof=proof, score=standing.score + met.score)

    def _of_examples(self, job: SavedJob, runner: StepRunner, data: StepInput | None) -> Standing:
        if not self.examples:
            return Standing()
        # an example has only the fields that matter to it, and its own rows may well be set aside
        lenient = replace(runner.settings, keep_going=True, require_fields=False, limit=None)
        runner = replace(runner, settings=lenient, model_rows=None)
        rows = [row for _, row in islice(data.rows(), _ROWS_FOR_TYPES)] if data else []
        as_text = inputs_as_text(self.examples, rows)
        runs = _runs(job, runner, [example.rows for example in self.examples])
        again = iter(_runs(job, runner, list(filter(None, as_text))))
        missed = []
        for number, example in enumerate(self.examples):
            run = replace(runs[number], as_text=next(again) if as_text[number] else None)
            if problem := miss(example, run):
                missed.append((number + 1, example, run, problem))
        score = len(self.examples) - len(missed)
        if not missed:
            proof = f"The whole job matched {score} of {count(score, 'example')}."
            return Standing(proof=proof, score=score)
        fault = "\n".join(
            f"The whole job misses example {number}, {show(example.input)}: {problem}"
            for number, example, _, problem in missed[:3]
        )
        _, example, run, _ = missed[0]
        blamed = _blamed_for(example, run, job, runner)
        return Standing(fault, fault, score=score, suspects=blamed)

    def _of_expected(
        self, expected: Expected, job: SavedJob, runner: StepRunner, data: StepInput
    ) -> Standing:
        results = Results()
        try:
            for result in replace(runner, model_rows=None).each(job, data):
                results[result.step.name] = result
        except (ApplyError, InputError) as error:
            return Standing(str(error), str(error), suspects=[job.steps[len(results)].name])
        last = results[job.steps[-1].name]
        found = expected.compare(last.rows)
        if found.is_met:
            order = ", in its order" if expected.ordered else ""
            rows = count(found.expected_rows, "row")
            return Standing(
                proof=f"On all the data it gives the {rows} of {expected.name}{order}, and no "
                "others. Its values on other data are not proved right.",
                shows_an_effect=not compare(data.rows, last.rows, expected.form, True).is_met,
                score=4 * found.matching,
                comparison=found,
            )
        fields = found.missing_fields + found.extra_fields
        losing = [] if fields else _losing(job, results, runner, data, expected, found)
        # a missing field leaves fewer cells to differ, which must not count as progress
        nearness = max(3 * found.matching + found.differing - found.extra, 0) // (
            1 + 3 * len(fields)
        )
        return Standing(
            expected.for_a_person(found),
            expected.for_a_model(found),
            score=nearness,
            suspects=list(dict.fromkeys([*losing, *suspects(last, found.all_mismatches, fields)])),
            comparison=found,
        )


def _losing(
    job: SavedJob,
    results: Results,
    runner: StepRunner,
    data: StepInput,
    expected: Expected,
    found: Comparison,
) -> list[str]:
    """The first step without which wanted rows come back, if there is one."""

    def wrong(comparison: Comparison) -> set[int]:
        return {mismatch.expected_line or 0 for mismatch in comparison.all_mismatches} - {0}

    for position, step in enumerate(job.steps):
        # more rows would reach a model, and be paid for
        if not results[step.name].counts.dropped or any(s.uses_model for s in job.steps[position:]):
            continue
        passing = replace(step, operator=SavedOperator(_KEEPS_ALL, {}), options={}, files={})
        with suppress(ApplyError, InputError):
            last = runner.run(job.with_step(replace(passing, tables={})), data)[job.steps[-1].name]
            now = expected.compare(last.rows)
            gains = now.missing < found.missing or wrong(found) - wrong(now)
            if gains and not now.missing_fields and not now.extra_fields:
                return [step.name]
    return []


def _runs(job: SavedJob, runner: StepRunner, inputs: list[list[Row]]) -> list[Run]:
    """Rows affect each other only in a stream, so without one they can all go through at once."""
    if not job.is_chain or any(step.is_stream for step in job.steps):
        return [run for rows in inputs for run in _run_together(job, runner, [rows])]
    return _run_together(job, runner, inputs) if inputs else []


def _run_together(job: SavedJob, runner: StepRunner, inputs: list[list[Row]]) -> list[Run]:
    owners = [index for index, rows in enumerate(inputs) for _ in rows]
    try:
        results = runner.run(job, runner.open([row for rows in inputs for row in rows]))
    except ApplyError as error:
        return [Run("", rows, fault=Fault("raised", str(error))) for rows in inputs]

    def owners_of(rows: StepInput, lines: list[int]) -> list[int]:
        if len(inputs) == 1:
            return [0] * len(lines)
        places = places_of(rows, lines)
        return [owners[places[line].line - 1] for line in lines]

    after, faults = defaultdict(list), {}
    last = results[job.steps[-1].name]
    made = list(last.rows())
    for owner, (_, row) in zip(owners_of(last.output, [n for n, _ in made]), made, strict=True):
        after[owner].append(row)
    for result in results.values():
        entries = list(result.entries(REJECTS))
        lines = [entry["line"] for entry in entries]
        for owner, entry in zip(owners_of(result.input, lines), entries, strict=True):
            faults[owner] = Fault("raised", f"{result.step.name} set it aside: {entry['reason']}")
    return [Run("", rows, after[at], faults.get(at)) for at, rows in enumerate(inputs)]


def _blamed_for(example: Example, run: Run, job: SavedJob, runner: StepRunner) -> list[str]:
    if run.as_text and not miss(example, replace(run, as_text=None)):
        run = run.as_text
    results: list[StepResult] = []
    try:
        results.extend(runner.each(job, runner.open(run.before)))
    except ApplyError:
        return [job.steps[len(results)].name]
    last = results[-1]
    if not last.counts.rows_out and example.output not in (False, []):
        lost = next(result for result in results if not result.counts.rows_out)
        return list(dict.fromkeys([lost.step.name, *suspects(last, [], [])]))
    if not (wanted := expected_rows(example)):
        return suspects(last, [Mismatch(got=row) for row in run.after], [])
    names = {name for row in wanted for name in row}
    got = [Record(1, {k: v for k, v in row.items() if k in names}) for row in run.after]
    found = compare(lambda: [Record(1, row) for row in wanted], lambda: got, "json", False)
    if len(wanted) == len(got) == 1:
        fields = [name for name in wanted[0] if wanted[0][name] != got[0].row.get(name)]
        return suspects(last, [Mismatch(expected=wanted[0], fields=fields)], found.missing_fields)
    return suspects(last, found.all_mismatches, found.missing_fields)
