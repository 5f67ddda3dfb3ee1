"""Rows as a table, and rows before and after an operator, with the telling fields first."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from opwright.checking.changes import Kind, kind_of
from opwright.checking.evidence import Run
from opwright.data.records import Record
from opwright.operators.contract import Row
from opwright.text import canonical, count, cut
from opwright.views.values import MISSING, MOST_CHARACTERS, Value, compared, view_of

_MOST_FIELDS, _MOST_OUTPUTS, _ROW_CHARACTERS = 500, 20, 60_000

CellKind = Literal["same", "changed", "added", "removed"]


@dataclass(frozen=True)
class Cell:
    field: str
    kind: CellKind
    before: Value
    after: Value


@dataclass(frozen=True)
class Cells:
    """One row's fields."""

    # by field, one for each of the table's columns
    shown: dict[str, Cell]
    folded: list[Cell]
    left_out: int


@dataclass(frozen=True)
class RowTable:
    columns: list[str]
    # each with its line in the file
    rows: list[tuple[int, Cells]]

    @property
    def has_folds(self) -> bool:
        return any(cells.folded for _, cells in self.rows)


@dataclass(frozen=True)
class RowChange:
    # its line in the file, if it has one; otherwise the label says what it is
    line: int | None
    label: str
    kind: Kind
    # the fault, where it moved to, or how many rows it became
    note: str
    has_input: bool
    has_output: bool
    # one for each row that came out; where none did, one of the row with itself
    outputs: list[Cells]


@dataclass(frozen=True)
class ChangeTable:
    # the columns of each side. A field that the operator changes is in both
    before: list[str]
    after: list[str]
    rows: list[RowChange]

    @property
    def has_folds(self) -> bool:
        return any(cells.folded for row in self.rows for cells in row.outputs)


def row_table(
    records: Sequence[Record],
    first: Collection[str] = (),
    columns: int = 12,
    limit: int = MOST_CHARACTERS,
) -> RowTable:
    """The fields in `first` lead, and those past `columns` are folded. `limit` is a value's."""
    names = _names(row for _, row in records)
    shown = sorted(names, key=lambda name: not _is_among(name, first))[:columns]
    return RowTable(shown, [(line, _cells(row, row, shown, limit)) for line, row in records])


def change_table(
    runs: Sequence[Run], reads: Collection[str] = (), columns: int = 6, limit: int = MOST_CHARACTERS
) -> ChangeTable:
    """What the operator `reads` or writes is shown; other fields fill what is left of `columns`."""
    given = _names(row for run in runs for row in run.before)
    written = _names(
        _differing(run.before[0] if run.before else {}, row)
        for run in runs
        for row in run.after[:_MOST_OUTPUTS]
    )
    after = written[:columns]
    read = [name for name in given if _is_among(name, reads) and name not in written][:columns]
    changed = [name for name in after if name in given]
    room = max(columns - len(read) - len(changed) - len(after), 0)
    others = [name for name in given if name not in read and name not in written][:room]
    before = read + changed + others
    if len(before) == len(given):
        # where nothing is folded, the file's own order is the easiest to read
        before = given
    return ChangeTable(before, after, [_row_change(run, before + after, limit) for run in runs])


def _names(rows: Iterable[Iterable[str]]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row))


def _is_among(name: str, paths: Collection[str]) -> bool:
    return any(path == name or path.startswith((f"{name}.", f"{name}[")) for path in paths)


def _differing(before: Row, after: Row) -> list[str]:
    return [name for name in before | after if _kind(name, before, after) != "same"]


def _kind(name: str, before: Row, after: Row) -> CellKind:
    if name in before and name in after:
        is_same = before is after or canonical(before[name]) == canonical(after[name])
        return "same" if is_same else "changed"
    if name in before:
        return "removed"
    return "added" if name in after else "same"


def _row_change(run: Run, shown: list[str], limit: int) -> RowChange:
    before = run.before[0] if run.before else {}
    note = ""
    if run.fault:
        note = cut(run.fault.message, 300)
    elif len(run.after) > 1:
        note = f"became {count(len(run.after), 'row')}"
        if len(run.after) > _MOST_OUTPUTS:
            note += f"; the first {_MOST_OUTPUTS} are shown"
    rows = run.after[:_MOST_OUTPUTS] or [before]
    outputs = [_cells(before, row, shown, limit // len(rows)) for row in rows]
    has_input, has_output = bool(run.before), bool(run.after)
    return RowChange(
        run.line or None, run.label, kind_of(run), note, has_input, has_output, outputs
    )


def _cells(before: Row, after: Row, shown: list[str], limit: int) -> Cells:
    rest = [name for name in before | after if name not in shown]
    rest.sort(key=lambda name: _kind(name, before, after) == "same")
    folded = rest[:_MOST_FIELDS]
    share = min(limit, _ROW_CHARACTERS // max(len(folded), 1))
    return Cells(
        {name: _cell(name, before, after, limit) for name in shown},
        [_cell(name, before, after, share) for name in folded],
        len(rest) - len(folded),
    )


def _cell(name: str, before: Row, after: Row, limit: int) -> Cell:
    kind = _kind(name, before, after)
    old, new = before.get(name, MISSING), after.get(name, MISSING)
    if kind == "changed":
        return Cell(name, kind, *compared(old, new, limit))
    was = view_of(old, limit)
    return Cell(name, kind, was, was if kind == "same" else view_of(new, limit))
