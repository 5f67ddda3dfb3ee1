"""The rows before and after, a page at a time, for all of the file or for one facet of it."""

from collections import Counter
from dataclasses import dataclass, field
from typing import TypeVar

from opwright.checking.changes import kind_of, scope_of
from opwright.checking.evidence import Run
from opwright.data.records import Record
from opwright.views.tables import ChangeTable, RowTable, change_table, row_table
from opwright.web.dataset import PAGE_ROWS
from opwright.web.desk import Desk
from opwright.web.findings import Findings
from opwright.web.forms import Form
from opwright.web.outcomes import run_each

T = TypeVar("T")
# each row carries all its fields, folded, and the page is made again with every answer
_WIDE_FIELDS, _WIDE_PAGE_ROWS = 40, 10


@dataclass
class RowsView:
    # how many rows come before this page, and how many it may hold
    start: int
    page_rows: int
    # rows by outcome
    outcomes: dict[str, int] = field(default_factory=dict)
    # the facet on show, if any
    outcome: str = ""
    kind: str = ""
    # of the facet's rows: how many there are, if that is known, and how many are on this page
    total: int | None = None
    shown: int = 0
    has_more: bool = False
    # only the rows that were checked are known, rather than any of the file; `scope` says which
    is_checked_only: bool = False
    scope: str = ""
    changes: ChangeTable | None = None
    # in place of `changes`, for rows that cannot be run on their own or for free
    inputs: RowTable | None = None

    def page_of(self, items: list[T], total: int) -> list[T]:
        end = self.start + self.page_rows
        page = items[self.start : end]
        self.total, self.shown, self.has_more = total, len(page), len(items) > end
        return page


async def view_of(desk: Desk, findings: Findings, query: Form) -> RowsView:
    """A facet that is gone, as those of an earlier draft are, gives way to all the rows."""
    rows = [row for run in findings.checked_runs[:20] for row in run.before]
    is_wide = any(len(row) > _WIDE_FIELDS for row in rows)
    view = RowsView(max(query.number("row", 1) - 1, 0), _WIDE_PAGE_ROWS if is_wide else PAGE_ROWS)
    kinds = findings.review.all_kinds if findings.review else []
    records = None
    if kind := next((kind for kind in kinds if kind.kind == query["kind"]), None):
        view.kind = kind.kind
        records = await desk.dataset.records_at(view.page_of(kind.lines, kind.rows))

    if findings.is_stream or not findings.runs_freely:
        _fill_from_check(view, findings, query["outcome"], records)
        return view
    outcomes = findings.outcomes or {}
    view.outcomes = {name: outcome.rows for name, outcome in outcomes.items()}
    if records is None and (outcome := outcomes.get(query["outcome"])):
        view.outcome = query["outcome"]
        records = await desk.dataset.records_at(view.page_of(outcome.lines, outcome.rows))
    elif records is None:
        page = await desk.dataset.page(view.start)
        records = page.records[: view.page_rows]
        view.total, view.shown = sum(view.outcomes.values()) or None, len(records)
        view.has_more = page.has_more or len(records) < len(page.records)
    view.changes = change_table(await _runs_of(desk, findings, records), findings.reads)
    return view


def _fill_from_check(
    view: RowsView, findings: Findings, outcome: str, of_kind: list[Record] | None
) -> None:
    runs = findings.checked_runs
    view.is_checked_only, view.outcomes = True, dict(Counter(map(kind_of, runs)))
    view.scope = scope_of(findings.evidence) if findings.evidence else ""
    if of_kind is not None:
        view.inputs = row_table(of_kind, first=findings.reads)
        return
    if outcome in view.outcomes:
        view.outcome, runs = outcome, [run for run in runs if kind_of(run) == outcome]
    view.changes = change_table(view.page_of(runs, len(runs)), findings.reads)


async def _runs_of(desk: Desk, findings: Findings, records: list[Record]) -> list[Run]:
    if all(line in findings.runs for line, _ in records):
        return [findings.runs[line] for line, _ in records]
    runs = await run_each(desk.session, findings.draft.code, records)
    findings.runs = {run.line: run for run in runs if run.line}
    return runs
