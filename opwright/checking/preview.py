"""A few rows before and after, in 2 KB at most."""

import json
from typing import Any

from pydantic import BaseModel

from opwright.checking.changes import kind_of, runs_of
from opwright.checking.evidence import Evidence, Run
from opwright.text import fit

MAX_BYTES = 2000
_ENTRIES, _ROWS_AFTER = 4, 3


class Change(BaseModel):
    """`before` is null for a row that a stream made or moved; `after` is empty if dropped."""

    before: dict[str, Any] | None
    after: list[dict[str, Any]]


def make_preview(evidence: Evidence) -> list[Change]:
    runs = [run for run in runs_of(evidence) if not run.fault]
    # both outcomes are shown, since the rows that change may be few and far down
    changed = [index for index, run in enumerate(runs) if run.changed]
    unchanged = [index for index, run in enumerate(runs) if not run.changed]
    chosen = sorted((changed[:2] + unchanged[:2] + changed[2:] + unchanged[2:])[:_ENTRIES])
    for entries, width in ((4, 400), (4, 230), (4, 140), (3, 140), (2, 200), (1, 200)):
        preview = [_change(runs[index], width) for index in chosen[:entries]]
        if len(json.dumps([change.model_dump() for change in preview])) <= MAX_BYTES:
            return preview
    return []


def _change(run: Run, width: int) -> Change:
    # beside itself, a row that was only moved would look as if nothing had happened
    has_before = run.before and kind_of(run) != "moved"
    return Change(
        before=fit(run.before[0], width) if has_before else None,
        after=[fit(row, width) for row in run.after[:_ROWS_AFTER]],
    )
