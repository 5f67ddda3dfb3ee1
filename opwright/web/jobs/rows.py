"""A step's rows before and after, a page at a time, for all of them or for one outcome."""

from dataclasses import dataclass
from itertools import islice

from opwright.checking.changes import kind_of
from opwright.pipelines.results import StepResult
from opwright.pipelines.step_rows import can_be_followed, placed, runs_in
from opwright.views.tables import ChangeTable, RowTable, change_table, row_table
from opwright.web.dataset import PAGE_ROWS

# by their names in an address, the kinds of row that each shows
OUTCOMES = {
    "changed": ("changed", "made", "moved"),
    "dropped": ("dropped",),
    "set aside": ("set aside", "failed"),
}


@dataclass(frozen=True)
class StepRows:
    # how many rows come before this page, and how many are on it
    start: int
    shown: int
    has_more: bool
    changes: ChangeTable | None = None
    # in place of `changes`, for a stream that is too long to follow
    output: RowTable | None = None


def rows_of(result: StepResult, reads: list[str], outcome: str, start: int, file: str) -> StepRows:
    """`file` is the one whose lines the rows go by."""
    end = start + PAGE_ROWS
    if not can_be_followed(result):
        records = list(islice(result.rows(), start, end))
        has_more = end < result.counts.rows_out
        return StepRows(start, len(records), has_more, output=row_table(records, reads))
    runs = runs_in(result)
    if outcome:
        runs = (run for run in runs if kind_of(run) in OUTCOMES[outcome])
    found = list(islice(runs, start, end + 1))
    shown = placed(result, found[:PAGE_ROWS], file)
    return StepRows(start, len(shown), len(found) > PAGE_ROWS, change_table(shown, reads))
