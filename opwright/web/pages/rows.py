"""The rows before and after, a page at a time, for all of the file or for one facet of it."""

from collections import Counter
from dataclasses import dataclass

from opwright.checking.changes import kind_of, scope_of
from opwright.checking.evidence import Run
from opwright.code.fields import fields_read
from opwright.data.records import Record
from opwright.views.tables import ChangeTable, RowTable, change_table, row_table
from opwright.web.dataset import PAGE_ROWS
from opwright.web.desk import Desk
from opwright.web.findings import Findings
from opwright.web.forms import Form
from opwright.web.outcomes import run_each


@dataclass
class RowsView:
    # rows by outcome
    outcomes: dict[str, int]
    # the facet on show, if any
    outcome: str
    kind: str
    # how many rows come before this page, and how many there are, if that is known
    start: int
    total: int | None = None
    shown: int = 0
    has_more: bool = False
    # only the rows that were checked are known, rather than any of the file
    is_checked_only: bool = False
    scope: str = ""
    changes: ChangeTable | None = None
    # in place of `changes`, for rows that cannot be run on their own or for free
    inputs: RowTable | None = None
    page_rows: int = PAGE_ROWS


def fields_read_by(desk: Desk, findings: Findings) -> list[str]:
    return list(fields_read(findings.draft.code, desk.session.request.options).names)


async def view_of(desk: Desk, findings: Findings, query: Form) -> RowsView:
    start = max(query.number("row", 1) - 1, 0)
    counted = findings.outcomes or {}
    outcomes = {name: outcome.rows for name, outcome in counted.items()}
    view = RowsView(outcomes, query["outcome"], query["kind"], start)
    kinds = findings.review.all_kinds if findings.review else []
    # the facets of an earlier draft are gone
    kind = next((kind for kind in kinds if kind.kind == view.kind), None)
    view.kind = kind.kind if kind else ""
    reads = fields_read_by(desk, findings)

    if findings.is_stream or not findings.runs_freely:
        runs = findings.checked_runs
        view.is_checked_only, view.outcomes = True, dict(Counter(map(kind_of, runs)))
        view.scope = scope_of(findings.evidence) if findings.evidence else ""
        if kind:
            records = await _of_facet(desk, view, kind.lines, kind.rows)
            view.inputs = row_table(records, first=reads)
            return view
        if view.outcome in view.outcomes:
            runs = [run for run in runs if kind_of(run) == view.outcome]
        else:
            view.outcome = ""
        view.total, view.has_more = len(runs), len(runs) > start + PAGE_ROWS
        runs = runs[start : start + PAGE_ROWS]
    else:
        if kind:
            records = await _of_facet(desk, view, kind.lines, kind.rows)
        elif outcome := counted.get(view.outcome):
            records = await _of_facet(desk, view, outcome.lines, outcome.rows)
        else:
            page = await desk.dataset.page(start)
            records, view.has_more = page.records, page.has_more
            view.outcome, view.total = "", sum(outcomes.values()) or None
        runs = await _runs_of(desk, findings, records)
    view.shown, view.changes = len(runs), change_table(runs, reads)
    return view


async def _of_facet(desk: Desk, view: RowsView, lines: list[int], total: int) -> list[Record]:
    end = view.start + PAGE_ROWS
    records = await desk.dataset.records_at(lines[view.start : end])
    view.total, view.shown, view.has_more = total, len(records), len(lines) > end
    return records


async def _runs_of(desk: Desk, findings: Findings, records: list[Record]) -> list[Run]:
    if all(line in findings.runs for line, _ in records):
        return [findings.runs[line] for line, _ in records]
    runs = await run_each(desk.session, findings.draft.code, records)
    findings.runs = {run.line: run for run in runs if run.line}
    return runs
