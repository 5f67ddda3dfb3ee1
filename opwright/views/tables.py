"""Rows as a table, and rows before and after an operator, with the telling fields first."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from opwright.checking.alignment import MISSING
from opwright.checking.changes import Kind, StreamRow, fields_touched, is_read, kind_of
from opwright.checking.evidence import Run
from opwright.data.records import Record
from opwright.operators.contract import Row
from opwright.text import count, cut
from opwright.views.values import MOST_CHARACTERS, Value, compared, view_of

_MOST_FIELDS, _MOST_OUTPUTS, _MOST_REMOVED, _ROW_CHARACTERS = 500, 20, 2, 60_000
# in characters: about what a window shows of a table, and where a cell wraps
_TABLE_WIDTH, _CELL_WIDTH = 100, 40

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
    shown = sorted(names, key=lambda name: not is_read(name, first))[:columns]
    return RowTable(shown, [(line, _cells(row, row, shown, limit)) for line, row in records])


def change_table(
    runs: Sequence[Run],
    reads: Collection[str] = (),
    columns: int = 6,
    limit: int = MOST_CHARACTERS,
    side_by_side: bool = True,
) -> ChangeTable:
    """What the operator `reads` or writes is shown; other fields fill what is left of `columns`."""
    given = _names(row for run in runs for row in run.before)
    written = _names(
        fields_touched(run.before[0] if run.before else {}, row)
        for run in runs
        for row in run.after[:_MOST_OUTPUTS]
    )
    remaining = set(_names(row for run in runs for row in run.after[:_MOST_OUTPUTS]))
    after = [name for name in written if name in remaining][: 2 * columns]
    after += [name for name in written if name not in remaining][:_MOST_REMOVED]
    read = [name for name in given if is_read(name, reads) and name not in after][:columns]
    changed = [name for name in after if name in given]
    # one at least, which is often the row's name
    room = max(columns - len(read) - len(changed) - len(after), 1)
    others = [name for name in given if name not in read and name not in written][:room]
    if after and side_by_side:
        others = _fitting(others, read + changed + after, runs)
    before = read + changed + others
    if len(before) == len(given):
        # where nothing is folded, the file's own order is the easiest to read
        before = given
    return ChangeTable(before, after, [_row_change(run, before + after, limit) for run in runs])


def _fitting(others: list[str], needed: list[str], runs: Sequence[Run]) -> list[str]:
    """Those that do not push the output out of sight. A short one that leads stays, as a name."""
    rows = [row for run in runs for row in (*run.before[:1], *run.after[:1])]

    def width(name: str) -> int:
        texts = [name, *(str(row[name]) for row in rows if name in row)]
        return min(max(map(len, texts)), _CELL_WIDTH)

    room, fitting = _TABLE_WIDTH - sum(map(width, needed)), list[str]()
    for name in others:
        if width(name) <= (room if fitting else max(room, _CELL_WIDTH // 3)):
            fitting.append(name)
            room -= width(name)
    return fitting


def _names(rows: Iterable[Iterable[str]]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row))


def _row_change(run: Run, shown: list[str], limit: int) -> RowChange:
    before = run.before[0] if run.before else {}
    rows = run.after[:_MOST_OUTPUTS] or [before]
    return RowChange(
        line=run.line or None,
        label=run.label,
        kind=kind_of(run),
        note=_note(run),
        has_input=bool(run.before),
        has_output=bool(run.after),
        outputs=[_cells(before, row, shown, limit // len(rows)) for row in rows],
    )


def _note(run: Run) -> str:
    if run.fault:
        return cut(run.fault.message, 300)
    if isinstance(run, StreamRow) and run.place:
        return f"→ output {run.place:,}"
    if len(run.after) > _MOST_OUTPUTS:
        return f"became {len(run.after):,} rows; the first {_MOST_OUTPUTS} are shown"
    return f"became {count(len(run.after), 'row')}" if len(run.after) > 1 else ""


def _cells(before: Row, after: Row, shown: list[str], limit: int) -> Cells:
    touched = set() if before is after else set(fields_touched(before, after))

    def cell(name: str, limit: int) -> Cell:
        old, new = before.get(name, MISSING), after.get(name, MISSING)
        if name in touched:
            return _touched_cell(name, old, new, limit)
        value = view_of(old, limit)
        return Cell(name, "same", value, value)

    rest = [name for name in before | after if name not in shown]
    folded = sorted(rest, key=lambda name: name not in touched)[:_MOST_FIELDS]
    share = min(limit, _ROW_CHARACTERS // max(len(folded), 1))
    return Cells(
        {name: cell(name, limit) for name in shown},
        [cell(name, share) for name in folded],
        len(rest) - len(folded),
    )


def _touched_cell(name: str, old: Any, new: Any, limit: int) -> Cell:
    if old is MISSING:
        return Cell(name, "added", view_of(old), view_of(new, limit))
    if new is MISSING:
        return Cell(name, "removed", view_of(old, limit), view_of(new))
    return Cell(name, "changed", *compared(old, new, limit))
