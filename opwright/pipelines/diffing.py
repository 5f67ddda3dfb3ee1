"""`diff` on jobs: the rows of the output that differ, grouped by how they differ."""

from collections import defaultdict
from dataclasses import replace

from opwright.checking.comparison import Mismatch, compare
from opwright.checking.kinds.diff import ChangedKind, Diff
from opwright.data.records import Record
from opwright.errors import InputError
from opwright.operators.contract import Row
from opwright.pipelines.inspection import MODEL_ROWS, Inspection
from opwright.pipelines.job import SavedJob
from opwright.pipelines.origins import origins_of
from opwright.pipelines.results import A_FILE, StepInput, StepResult
from opwright.pipelines.running import StepRunner

_MOST_KINDS = 100


async def diff_jobs(old: SavedJob, new: SavedJob, inspection: Inspection) -> Diff:
    if old.outputs.keys() != new.outputs.keys():
        raise InputError("The two have different outputs, so their rows cannot be compared.")
    runner, data = inspection.runner, inspection.required_data()
    if any(step.uses_model for step in (*old.steps, *new.steps)):
        # the same few rows for both
        runner = replace(runner, settings=replace(runner.settings, limit=MODEL_ROWS))
    return await inspection.off_loop(lambda: _diff(old, new, runner, data))


def _diff(old: SavedJob, new: SavedJob, runner: StepRunner, data: StepInput) -> Diff:
    olds, news = runner.run(old, data), runner.run(new, data)
    changed, kinds = 0, list[ChangedKind]()
    for name in new.outputs or [""]:
        before = olds[old.giver_of(name)]
        after = news[new.giver_of(name)]
        more, found = _of_outputs(before, after)
        changed, kinds = changed + more, kinds + found
    rows = news[new.steps[0].name].about.summary.rows_in
    return Diff(rows=rows, changed=changed, kinds=sorted(kinds, key=lambda kind: -kind.rows))


def _of_outputs(before: StepResult, after: StepResult) -> tuple[int, list[ChangedKind]]:
    if before.about.checksum == after.about.checksum:
        return 0, []
    found = compare(before.rows, after.rows, "exact", ordered=True)
    groups: dict[object, list[Mismatch]] = defaultdict(list)
    for mismatch in found.all_mismatches:
        groups[_kind(mismatch)].append(mismatch)
    sizes = [(group[0], len(group)) for group in groups.values()]
    changed = found.differing + found.missing + found.extra
    if found.misplaced:
        pairs = zip(before.rows(), after.rows(), strict=True)
        changed = sum(old.row != new.row for old, new in pairs)
        sizes = [(found.misplaced, changed)]
    sizes = sorted(sizes, key=lambda pair: -pair[1])[:_MOST_KINDS]
    new_sources = _sources(after, {m.line for m, _ in sizes if m.line})
    old_sources = _sources(before, {m.expected_line or 0 for m, _ in sizes if not m.line})
    kinds = []
    for mismatch, rows in sizes:
        if mismatch.line:
            line, given = new_sources[mismatch.line]
        else:
            line, given = old_sources[mismatch.expected_line or 0]
        was, now = (_shown(row, mismatch.fields) for row in (mismatch.expected, mismatch.got))
        kinds.append(ChangedKind(input=given, old=was, new=now, line=line % A_FILE, rows=rows))
    return changed, kinds


def _kind(mismatch: Mismatch) -> object:
    if mismatch.expected is None or mismatch.got is None:
        return mismatch.got is None
    sides = (mismatch.expected, mismatch.got)
    return tuple((name, *(type(row.get(name)) for row in sides)) for name in mismatch.fields)


def _shown(row: Row | None, fields: list[str]) -> Row | bool:
    if row is None:
        return False
    return {name: row[name] for name in fields if name in row} or row


def _sources(result: StepResult, lines: set[int]) -> dict[int, Record]:
    """For lines of its output, the earliest row that each can be followed back to."""
    sources = {line: Record(line, row) for line, row in result.rows_at(lines).items()}
    origins = origins_of(result, lines)
    positions = set(origins.values())
    if result.input.result:
        earlier = _sources(result.input.result, positions)
    else:
        rows = result.input.rows() if positions else ()
        earlier = {record.number: record for record in rows if record.number in positions}
    return sources | {line: earlier[origin] for line, origin in origins.items()}
