"""Runs an operator on the sample, the examples and the probes, and writes down what happened."""

import time
from contextlib import suppress
from dataclasses import replace

from opwright.checking.evidence import Evidence, Run
from opwright.checking.example_shapes import misfit
from opwright.checking.harness import Case, Harness
from opwright.checking.hidden_state import agree, find_hidden_state, outcome
from opwright.checking.matching import miss
from opwright.checking.probes import make_probes, with_other_texts
from opwright.checking.text_fields import inputs_as_text
from opwright.code import syntax
from opwright.code.fields import fields_read
from opwright.data.examples import Example
from opwright.data.sampling import Sample
from opwright.operators.contract import Row
from opwright.sandbox.channel import Fault
from opwright.sandbox.worker import FaultError, Worker
from opwright.text import canonical

MODEL_THREADS = 4
_ROWS_REPEATED, _REPEAT_SECONDS, _REPEAT_CHARACTERS = 500, 2.0, 1 << 20


def gather_evidence(harness: Harness, sample: Sample, examples: list[Example]) -> Evidence:
    reads = fields_read(harness.program.source, harness.program.options).names
    evidence = Evidence(rows_in_data=sample.total, reads=reads)
    cases = _cases(sample, examples)
    with harness.worker() as worker:
        try:
            evidence.base = worker.load(harness.budget.server())
            streams = evidence.base == "StreamOperator"
            evidence.may_be_split = bool(worker.partition_by or worker.has_links)
            if streams:
                _first_streams(harness, worker, evidence, sample, examples)
            else:
                started = time.monotonic()
                first = _first_rows(harness, worker, evidence, cases, sample, examples)
                seconds = time.monotonic() - started
        except FaultError as error:
            evidence.fatal = _blame(error.fault, cases)
        _note_model_calls(harness, evidence)
        _note_misfits(evidence, examples)
        # settled first: hidden state can also miss an example as text, and is the better message
        has_failed = _has_failed(evidence, examples)
        harness.budget.start_probes()
        if not evidence.fatal:
            _examples_as_text(harness, worker, evidence, cases, sample, examples)
        evidence.isolation = worker.isolation
        evidence.stdout, evidence.stderr = str(worker.stdout), str(worker.stderr)
    if has_failed:
        return evidence
    if streams:
        _probe_stream(harness, evidence)
    else:
        _repeat_rows(harness, evidence, cases, first, seconds)
    return evidence


def _cases(sample: Sample, examples: list[Example]) -> list[Case]:
    """The sample's rows, then those inputs of the examples that are not among them."""
    cases = [
        Case(f"row {line}" if line else "a row that failed before", row, origin, line)
        for origin, (line, row) in enumerate(sample.records)
    ]
    seen = {canonical(row) for row in sample.rows}
    for number, example in enumerate(examples, 1):
        for row in example.rows:
            if canonical(row) not in seen:
                seen.add(canonical(row))
                cases.append(Case(f"example {number}", row, len(cases)))
    return cases


def _blame(fault: Fault, cases: list[Case]) -> Run:
    if fault.row < 0:
        return Run("", [], fault=fault)
    case = cases[fault.row % len(cases)]
    return Run(case.label, [case.row], fault=fault, line=case.line)


def _note_model_calls(harness: Harness, evidence: Evidence) -> None:
    evidence.prompts, evidence.answers = harness.budget.prompts(), harness.budget.answers_by_row()
    evidence.replies = harness.budget.replies()
    if harness.budget.exceeded:
        message = (
            f"It asked the model more than {harness.limits.max_calls} times, the budget for one "
            "check. Make fewer calls for each row, or raise OPWRIGHT_MAX_CALLS."
        )
        evidence.fatal = Run("", [], fault=Fault("contract", message))


def _note_misfits(evidence: Evidence, examples: list[Example]) -> None:
    for index, run in enumerate(evidence.examples):
        if not run.fault and (problem := misfit(examples[index], examples, evidence.base)):
            evidence.examples[index] = replace(run, fault=Fault("contract", problem))


def _has_failed(evidence: Evidence, examples: list[Example]) -> bool:
    return (
        evidence.fatal is not None
        or not evidence.finished
        or any(run.crashed for run in evidence.sample)
        or any(miss(*pair) for pair in zip(examples, evidence.examples, strict=True))
    )


def _examples_as_text(
    harness: Harness,
    worker: Worker,
    evidence: Evidence,
    cases: list[Case],
    sample: Sample,
    examples: list[Example],
) -> None:
    """Runs the examples that it met again, in the types that the data has."""
    # a row keeps its origin, so that the same prompt gets the same answer, at no cost
    origins = {canonical(case.row): case.origin for case in reversed(cases)}
    for index, rows in enumerate(inputs_as_text(examples, sample.rows)):
        example, run = examples[index], evidence.examples[index]
        if not rows or miss(example, run):
            continue
        if evidence.base == "StreamOperator":
            again = harness.run_stream(worker, run.label, rows)
        else:
            pairs = zip(rows, example.rows, strict=True)
            own = [Case(run.label, row, origins[canonical(given)]) for row, given in pairs]
            try:
                again = _joined(run.label, harness.run_each(worker, own))
            except FaultError as error:
                again = Run(run.label, rows, fault=error.fault)
        if not again.unanswered:
            evidence.examples[index] = replace(run, as_text=again)
        if again.fault and again.fault.kind in ("stopped", "model"):
            return


def _joined(label: str, runs: list[Run]) -> Run:
    """The runs of an example's rows, as one."""
    before = [row for run in runs for row in run.before]
    after = [row for run in runs for row in run.after]
    return Run(label, before, after, next((run.fault for run in runs if run.fault), None))


def _first_rows(
    harness: Harness,
    worker: Worker,
    evidence: Evidence,
    cases: list[Case],
    sample: Sample,
    examples: list[Example],
) -> list[Run]:
    threads = MODEL_THREADS if syntax.wants_threads(harness.program.source) else 1
    runs = harness.run_each(worker, cases, threads)
    evidence.sample = runs[: len(sample.records)]
    evidence.blind_prompt = _blind_prompt(harness, cases)
    by_row = {canonical(run.before[0]): run for run in reversed(runs)}
    for number, example in enumerate(examples, 1):
        own = [by_row[canonical(row)] for row in example.rows]
        evidence.examples.append(_joined(f"example {number}", own))
    return runs


def _blind_prompt(harness: Harness, cases: list[Case]) -> str:
    asked = harness.budget.prompts_by_row()
    if len(set(asked.values())) != 1:
        return ""
    names = fields_read(harness.program.source, harness.program.options).names
    read = {canonical([cases[origin].row.get(name) for name in names]) for origin in asked}
    return min(next(iter(asked.values()))) if len(read) > 1 else ""


def _repeat_rows(
    harness: Harness, evidence: Evidence, cases: list[Case], first: list[Run], seconds: float
) -> None:
    """Every row again in a fresh worker, backwards and then forwards: nothing should change."""
    backwards, laps = cases[::-1], _laps(harness, first, seconds)
    try:
        with harness.loaded(hash_seed=1) as worker:
            again = harness.run_each(worker, backwards + cases * laps)
            _probe_rows(harness, worker, evidence)
        if agree(first[::-1] + first * laps, again):
            return
        evidence.hidden_state = find_hidden_state(harness, cases, laps)
    except FaultError as error:
        evidence.fatal = Run("a repeat of the same rows", [], fault=error.fault)
        return
    evidence.differs_between_runs = True
    # these were real rows, so a fault that strikes only now and then is a failure all the same
    faulty = (run for run in again if run.fault and run.fault.kind in ("raised", "contract"))
    evidence.fatal = None if evidence.hidden_state else next(faulty, None)


def _laps(harness: Harness, first: list[Run], seconds: float) -> int:
    """State like "at most 100 a team" shows late, so a cheap operator sees its rows many times."""
    if syntax.calls_model(harness.program.source):
        return 1
    size = sum(len(canonical(run.before + run.after)) for run in first)
    most = (
        _ROWS_REPEATED / len(first),
        _REPEAT_SECONDS / (seconds or 1e-9),
        _REPEAT_CHARACTERS / size,
    )
    return max(int(min(most)), 1)


def _probe_rows(harness: Harness, worker: Worker, evidence: Evidence) -> None:
    # made from a row that came through, so that a filter has something to change its mind about
    origin = next((i for i, run in enumerate(evidence.sample) if run.after), 0)
    for probe in _probes(harness, [run.before[0] for run in evidence.sample], origin):
        try:
            evidence.probes += harness.run_each(worker, [probe])
        except FaultError as error:
            evidence.probes.append(Run(probe.label, [probe.row], fault=error.fault))
            return
    if evidence.base == "MapOperator" and not evidence.prompts:
        rows = with_other_texts(evidence.sample[origin].before[0])
        with suppress(FaultError):
            runs = harness.run_each(worker, [Case("", row, origin) for row in rows.values()])
            evidence.other_texts = dict(zip(rows, runs, strict=True))


def _probes(harness: Harness, rows: list[Row], origin: int) -> list[Case]:
    reads = fields_read(harness.program.source, harness.program.options)
    return make_probes(rows, origin, reads.names)


def _first_streams(
    harness: Harness, worker: Worker, evidence: Evidence, sample: Sample, examples: list[Example]
) -> None:
    inputs = [("the sample", sample.rows)]
    inputs += [(f"example {number}", e.rows) for number, e in enumerate(examples, 1)]
    for label, rows in inputs:
        run = harness.run_stream(worker, label, rows)
        if not evidence.sample:
            run = replace(run, lines=[line for line, _ in sample.records])
        # a join, or a draw of 100 rows, may need rows that the sample left out
        if run.fault and run.fault.kind == "raised" and not evidence.sample and sample.whole:
            run = harness.run_stream(worker, "the data", sample.whole)
        if evidence.sample:
            evidence.examples.append(run)
        else:
            evidence.sample.append(run)
        # a stream has no rows to set aside: whatever stops it, stops all of it
        if run.fault:
            evidence.fatal = run
            return


def _probe_stream(harness: Harness, evidence: Evidence) -> None:
    rows = evidence.sample[0].before
    try:
        with harness.loaded(hash_seed=1) as worker:
            again = harness.run_stream(worker, "a second run on the sample", rows)
            if again.fault and not again.unanswered:
                evidence.fatal = again
                return
            evidence.differs_between_runs = not again.fault and (
                outcome(again) != outcome(evidence.sample[0])
            )
            variants = [("the sample with its first row repeated", [rows[0], *rows])]
            for probe in _probes(harness, rows, 0):
                changed = [*rows[: probe.origin], probe.row, *rows[probe.origin + 1 :]]
                variants.append((probe.label, changed))
            for label, variant in variants:
                evidence.probes.append(run := harness.run_stream(worker, label, variant))
                if run.fault and run.fault.kind in ("stopped", "model"):
                    return
    except FaultError as error:
        evidence.fatal = replace(evidence.sample[0], after=[], fault=error.fault)
