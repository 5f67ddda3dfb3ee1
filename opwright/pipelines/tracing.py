"""`trace`: one row's way through a job's steps."""

from collections import Counter, defaultdict
from dataclasses import replace
from itertools import islice
from typing import Any, Literal

from pydantic import BaseModel

from opwright.checking.comparison import as_text
from opwright.checking.partners import Fit, links_of
from opwright.code import syntax
from opwright.code.fields import fields_read
from opwright.data.records import Record
from opwright.errors import InputError
from opwright.operators.contract import Row
from opwright.operators.paths import value_at
from opwright.pipelines.job import DATA, JobStep, SavedJob, nearest
from opwright.pipelines.origins import holds, origins_of, places_of
from opwright.pipelines.results import A_FILE, DROPPED, REJECTS, StepInput, StepResult
from opwright.pipelines.running import Results, StepRunner
from opwright.sandbox.limits import resolve_limits
from opwright.text import canonical, count, show

MOST_ROWS = 20
_MOST_ALIKE = 1000
Outcome = Literal["changed", "unchanged", "dropped", "set aside", "merged", "not reached"]


class Duplicate(BaseModel):
    file: str
    line: int
    row: Row


class FieldChange(BaseModel):
    field: str
    change: Literal["added", "changed", "removed"]
    before: Any = None
    after: Any = None


class TracedStep(BaseModel):
    step: str
    outcome: Outcome
    # what the row has become: how many rows, and the first of them
    rows_out: int = 0
    rows: list[Row] = []
    # where it is still one row
    changes: list[FieldChange] = []
    # why it, or a part of it, went no further; with the values that the step read, and its options
    reason: str = ""
    decided_by: Row = {}
    options: Row = {}
    duplicate_of: Duplicate | None = None


class Trace(BaseModel):
    file: str
    line: int
    row: Row
    steps: list[TracedStep]
    # the job's outputs that it is in; the only one is called `output`
    reaches: list[str]


def trace_row(job: SavedJob, runner: StepRunner, data: StepInput, row: int | Row) -> Trace:
    """`row` is a line, or values that the row has.

    Only a stream, and the steps that feed one, are run on all the rows.
    """
    start = _row_at(data, row) if isinstance(row, int) else _row_with(data, row)
    runner = replace(runner, settings=replace(runner.settings, is_trace=True))
    on_all, results = _needing_all_rows(job), Results()
    followed, traced = {DATA: [start]}, []
    for step in job.steps:
        source = job.input_of(step)
        rows = followed.get(source, []) if isinstance(source, str) else []
        needs_all = step.name in on_all and _is_still_followed(job, step, followed)
        if needs_all or (rows and _was_applied(job, step, runner, data, results)):
            whole = runner.input_of(job, step, data, results)
            result = replace(runner, keep_dropped=step.is_stream).step(step, whole, results)
            results[step.name] = result
        elif rows:
            alone = runner.open([row for _, row in rows])
            rows = [Record(number, row) for number, (_, row) in enumerate(rows, 1)]
            # a field that only this row lacks is no reason to refuse
            lenient = replace(runner.settings, require_fields=False)
            result = replace(runner, settings=lenient).step(step, alone, results)
        if not rows:
            followed[step.name] = []
            traced.append(_not_reached(step, followed))
            continue
        followed[step.name], told = _follow(result, rows, runner, results)
        traced.append(told)
    outputs = job.outputs or {"output": job.steps[-1].name}
    reaches = [name for name, step in outputs.items() if followed[step]]
    file, line = places_of(data, [start.number])[start.number]
    return Trace(file=file, line=line, row=start.row, steps=traced, reaches=reaches)


def _row_at(data: StepInput, line: int) -> Record:
    """Of several files, in the first."""
    before = None
    for record in data.rows():
        if record.number == line:
            return record
        if record.number > line or record.number > A_FILE:
            break
        before = record.number
    hint = (
        f"The nearest row before it starts on line {before:,}." if before else "Give a later one."
    )
    raise InputError(f"No readable row of {data.names[0]} starts on line {line:,}. {hint}")


def _row_with(data: StepInput, values: Row) -> Record:
    """The first, of any file. A value and its text are the same, as they are in a CSV file."""
    wanted, fields = {name: as_text(value) for name, value in values.items()}, set[str]()
    for record in data.rows():
        fields.update(record.row)
        if all(as_text(record.row.get(name)) == text for name, text in wanted.items()):
            return record
    if unknown := [name for name in values if name not in fields]:
        raise InputError(f"No row has {show(unknown[0])}. {nearest(unknown[0], sorted(fields))}")
    raise InputError(f"No readable row has {show(values)}. Give the values as the file has them.")


def _needing_all_rows(job: SavedJob) -> set[str]:
    needing = set[str]()
    for step in reversed(job.steps):
        needing.update(step.tables.values())
        if step.is_stream or step.name in needing:
            needing.update([step.name, str(job.input_of(step))])
    return needing


def _was_applied(
    job: SavedJob, step: JobStep, runner: StepRunner, data: StepInput, results: Results
) -> bool:
    """Then its kept result says what became of the row, whatever the step drew or counted."""
    if step.tables or job.input_of(step) not in (DATA, *results):
        return False
    return runner.has_result([step], runner.input_of(job, step, data, results))


def _not_reached(step: JobStep, followed: dict[str, list[Record]]) -> TracedStep:
    told = TracedStep(step=step.name, outcome="not reached")
    if tables := [name for name, source in step.tables.items() if followed[source]]:
        told.reason = f"It is in the step's side table {tables[0]}, and is not followed from there."
    return told


def _is_still_followed(job: SavedJob, step: JobStep, followed: dict[str, list[Record]]) -> bool:
    """Whether the row may yet reach this step or a later one."""
    sources = (job.input_of(later) for later in job.steps[job.position_of(step.name) :])
    return any(followed.get(source) for source in sources if isinstance(source, str))


def _follow(
    result: StepResult, rows: list[Record], runner: StepRunner, earlier: Results
) -> tuple[list[Record], TracedStep]:
    positions = {record.number for record in rows}
    told = TracedStep(step=result.step.name, outcome="changed")
    if result.is_stream:
        after = _through_stream(result, rows, runner, earlier, told)
    else:
        origins = {n: at for n, at in enumerate(result.origins(), 1) if at in positions}
        after = [Record(*pair) for pair in result.rows_at(origins).items()]
        if lost := [record for record in rows if record.number not in origins.values()]:
            _explain(result, lost[0], runner, told)
    told.rows_out, told.rows = len(after), [row for _, row in after[:MOST_ROWS]]
    if len(rows) == len(after) == 1 and told.outcome != "merged":
        told.changes = _changes(rows[0].row, after[0].row)
    if after and told.outcome != "merged":
        same = [canonical(row) for _, row in rows] == [canonical(row) for _, row in after]
        told.outcome = "unchanged" if same else "changed"
    return after, told


def _through_stream(
    result: StepResult, rows: list[Record], runner: StepRunner, earlier: Results, told: TracedStep
) -> list[Record]:
    positions = {record.number for record in rows}
    dropped = {at: e for e in result.entries(DROPPED) if (at := _position(e, result)) in positions}
    if dropped:
        position, entry = next(iter(dropped.items()))
        _explain(result, Record(position, entry["row"]), runner, told)
        if original := entry.get("duplicate_of"):
            at = _position(original, result)
            place = places_of(result.input, {at})[at]
            told.duplicate_of = Duplicate(**place._asdict(), row=original["row"])
            told.reason = f"It duplicates line {place.line:,} of {place.file}."
    if not (rows := [record for record in rows if record.number not in dropped]):
        return []
    holding = [r for r in result.rows() if any(holds(r.row, row) for _, row in rows)][:_MOST_ALIKE]
    origins = origins_of(result, {record.number for record in holding})
    positions = {record.number for record in rows}
    if passed_on := [record for record in holding if origins.get(record.number) in positions]:
        return passed_on
    # the step makes new rows: this one is in those that would differ without it
    others = (row for number, row in result.input.rows() if number not in positions)
    without = runner.step(result.step, runner.open(others), earlier)
    fillers = _fillers(result, without)
    anyway = Counter(_content(row, {}) for _, row in without.rows())
    after: list[Record] = []
    for record in result.rows():
        anyway[key := _content(record.row, fillers)] -= 1
        if anyway[key] < 0 and len(after) < _MOST_ALIKE:
            after.append(record)
    origins = origins_of(result, {record.number for record in after})
    is_merging = result.counts.rows_out < result.counts.rows_in and anyway.total() > -len(after)
    own = [record for record in after if origins.get(record.number) in positions]
    if own and not is_merging:
        return own
    if not after:
        _explain(result, rows[0], runner, told, "The step gives the same rows without it.")
    elif not holding and not own and len(origins) == len(after):
        # those are other rows, which the step passed on. A sample is drawn anew without any row
        _explain(result, rows[0], runner, told)
        return []
    elif is_merging:
        told.outcome = "merged"
        told.reason = f"Without it, {count(len(after), 'row')} of the step's would differ."
    return after


def _fillers(result: StepResult, without: StepResult) -> dict[str, str]:
    """For each field that only the traced row brings, what the other rows have there, such as 0."""
    known = {name for _, row in without.rows() for name in row}
    values: dict[str, Counter[str]] = defaultdict(Counter)
    for _, row in result.rows() if known else ():
        for name in row.keys() - known:
            values[name][_loosely(row[name])] += 1
    return {
        name: max(seen, key=lambda value: (seen[value], value in ("0", "false")))
        for name, seen in values.items()
        if len(seen) > 1 and "" not in seen
    }


def _content(row: Row, fillers: dict[str, str]) -> int:
    cells = ((name, _loosely(value)) for name, value in row.items())
    return hash(frozenset(cell for cell in cells if cell[1] not in ("", fillers.get(cell[0]))))


def _loosely(value: Any) -> str:
    """One row can decide a whole column's type, and the last digits of others' sums.

    So 6, 6.0 and "6" are the same here, and so are null and absent.
    """
    if isinstance(value, dict):
        return str(_content(value, {}))
    return repr([*map(_loosely, value)]) if isinstance(value, list) else as_text(value)


def _position(entry: Row, result: StepResult) -> int:
    """In the step's input, of a row that it has listed with its file and line."""
    return int(result.input.names.index(entry["file"]) * A_FILE + entry["line"])


def _explain(
    result: StepResult, record: Record, runner: StepRunner, told: TracedStep, reason: str = ""
) -> None:
    """`reason` is for where nothing more exact is found."""
    program = result.program
    reads = fields_read(program.source, program.options).names
    told.decided_by = {
        f: record.row[f] if f in record.row else value_at(record.row, f) for f in reads
    }
    operator = syntax.operator_in(program.source)
    told.options = (syntax.defaults(operator) if operator else {}) | program.options
    told.options |= {name: path.name for name, path in program.files.items()} | result.step.tables
    told.options = {k: v for k, v in told.options.items() if v is not None and k != "reads"}
    told.outcome, told.reason = "dropped", reason or "The step does not keep it."
    if told.decided_by and not reason:
        values = (f"{field} is {show(value, 200)}" for field, value in told.decided_by.items())
        told.reason = f"It is not kept: {', '.join(values)}."
    others = [row for _, row in islice(result.input.rows(), _MOST_ALIKE)] if program.files else []
    limits = resolve_limits(runner.settings.timeout, runner.settings.memory)
    for link in links_of(program, [record.row, *others], limits, runner.cancel.is_set):
        if (fit := link.fit(record.row)) not in (Fit.ONE, Fit.SEVERAL):
            told.decided_by[link.field] = value = record.row.get(link.field)
            told.reason = f"It is not kept: {link.field} {show(value, 200)} {link.words(fit)}."
    for entry in result.entries(REJECTS):
        if _position(entry, result) == record.number:
            told.outcome, told.reason = "set aside", entry["reason"]


def _changes(before: Row, after: Row) -> list[FieldChange]:
    changes = []
    for name in before | after:
        old, new = before.get(name), after.get(name)
        if name not in before:
            changes.append(FieldChange(field=name, change="added", after=new))
        elif name not in after:
            changes.append(FieldChange(field=name, change="removed", before=old))
        elif canonical(old) != canonical(new):
            changes.append(FieldChange(field=name, change="changed", before=old, after=new))
    return changes
