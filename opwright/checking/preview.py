"""A few rows before and after, in 2 KB at most."""

import json
from collections.abc import Collection
from typing import Any

from pydantic import BaseModel

from opwright.checking.changes import Kind, fields_touched, is_read, kind_of, runs_of, telling
from opwright.checking.evidence import Evidence, Run
from opwright.operators.contract import Row
from opwright.text import fit

MAX_BYTES = 2000
_ROWS_AFTER = 3


class Change(BaseModel):
    """`before` is null for a row that a stream made or moved; `after` is empty if dropped."""

    before: dict[str, Any] | None
    after: list[dict[str, Any]]
    # in the data, if the row is from there
    line: int | None = None
    outcome: Kind | None = None


def make_preview(evidence: Evidence) -> list[Change]:
    runs = [run for run in runs_of(evidence) if not run.fault]
    for entries, width in ((4, 400), (4, 210), (3, 250), (2, 400), (2, 200), (1, 400), (1, 100)):
        preview = [_change(runs[at], evidence.reads, width) for at in telling(runs, entries)]
        if len(json.dumps([change.model_dump() for change in preview])) <= MAX_BYTES:
            return preview
    return []


def _change(run: Run, reads: Collection[str], width: int) -> Change:
    before, after, kind = run.before[0] if run.before else {}, run.after[:_ROWS_AFTER], kind_of(run)
    first = [name for row in after for name in fields_touched(before, row)]
    first += [name for name in before if is_read(name, reads)]
    # beside itself, a row that was only moved would look as if nothing had happened
    has_before = run.before and kind != "moved"
    return Change(
        before=_likeness(before, first, width) if has_before else None,
        after=[_likeness(row, first, width) for row in after],
        line=run.line or None,
        outcome=kind,
    )


def _likeness(row: Row, first: list[str], width: int) -> Row:
    """Where fields must be cut, those in `first` are the last to go."""
    likeness: Row = fit(row, width)
    leading = {name: row[name] for name in first if name in row}
    if not leading.keys() <= likeness.keys():
        likeness = fit(leading | row, width)
    return likeness
