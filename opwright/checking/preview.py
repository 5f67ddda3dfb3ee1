"""A few rows before and after, in 2 KB at most."""

import json
from collections import Counter
from typing import Any

from pydantic import BaseModel

from opwright.checking.evidence import Evidence, Run
from opwright.text import canonical, fit

MAX_BYTES = 2000
_ENTRIES, _ROWS_AFTER = 4, 3


class Change(BaseModel):
    """`before` is null for a row that a stream made anew; `after` is empty for a dropped row."""

    before: dict[str, Any] | None
    after: list[dict[str, Any]]


def make_preview(evidence: Evidence) -> list[Change]:
    runs = evidence.finished
    if evidence.base == "StreamOperator" and runs:
        runs = _pair_up(runs[0])
    # both outcomes are shown, since the rows that change may be few and far down
    changed = [index for index, run in enumerate(runs) if run.changed]
    unchanged = [index for index, run in enumerate(runs) if not run.changed]
    chosen = sorted((changed[:2] + unchanged[:2] + changed[2:] + unchanged[2:])[:_ENTRIES])
    for entries, width in ((4, 400), (4, 230), (4, 140), (3, 140), (2, 200), (1, 200)):
        preview = [
            Change(
                before=fit(runs[index].before[0], width) if runs[index].before else None,
                after=[fit(row, width) for row in runs[index].after[:_ROWS_AFTER]],
            )
            for index in chosen[:entries]
        ]
        if len(json.dumps([change.model_dump() for change in preview])) <= MAX_BYTES:
            return preview
    return []


def _pair_up(run: Run) -> list[Run]:
    """Pairs a stream's rows where it only drops some, or keeps their number."""
    left = Counter(map(canonical, run.after))
    pairs = []
    for row in run.before:
        left[canonical(row)] -= 1
        pairs.append(Run("", [row], [row] if left[canonical(row)] >= 0 else []))
    if len(run.before) == len(run.after):
        return [Run("", [a], [b]) for a, b in zip(run.before, run.after, strict=True)]
    if not +left:
        return pairs
    return [Run("", [], [row]) for row in run.after]
