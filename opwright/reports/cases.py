"""An input beside what it should give or gave: the examples and the questions."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from opwright.checking.changes import is_read
from opwright.checking.evidence import Run
from opwright.checking.matching import miss
from opwright.data.examples import Example
from opwright.data.records import Record
from opwright.operators.contract import Row
from opwright.views.tables import RowTable, row_table
from opwright.views.values import Value, view_of

_MOST_ROWS, _COLUMNS = 50, 6


@dataclass(frozen=True)
class RowsView:
    """One of: a row, a table of several, or a word such as "dropped"."""

    row: Value | None = None
    table: RowTable | None = None
    word: str = ""
    rows_left_out: int = 0


@dataclass(frozen=True)
class ExampleView:
    number: int
    input: RowsView
    expected: RowsView
    absent: list[str]
    # where it was missed: how, and the rows that came out if they are not told by that
    difference: str
    got: RowsView | None


def of_examples(
    examples: Sequence[Example], runs: Sequence[Run], reads: Collection[str], most: int
) -> list[ExampleView]:
    """Those that it missed come first."""
    tried = enumerate(zip(examples, runs, strict=False), 1)
    found = [(number, example, run, miss(example, run)) for number, (example, run) in tried]
    views = []
    for number, example, run, difference in sorted(found, key=lambda one: not one[3])[:most]:
        got = None
        if difference and isinstance(example.output, list) and not run.fault:
            got = rows_view((run.as_text or run).after, reads)
        given, expected = rows_view(example.input, reads), rows_view(example.output, reads)
        views.append(ExampleView(number, given, expected, example.absent, difference, got))
    return views


def rows_view(rows: bool | Row | list[Row] | None, reads: Collection[str]) -> RowsView:
    """Of an input or an output, in the form that an example has it."""
    if rows is None:
        return RowsView(word="set aside")
    if rows is True or rows == {}:
        return RowsView(word="kept")
    if rows is False or rows == []:
        return RowsView(word="dropped")
    if isinstance(rows, dict):
        read = {name: value for name, value in rows.items() if is_read(name, reads)}
        return RowsView(row=view_of(read | rows))
    records = [Record(number, row) for number, row in enumerate(rows[:_MOST_ROWS], 1)]
    table = row_table(records, reads, _COLUMNS)
    return RowsView(table=table, rows_left_out=len(rows) - len(records))
