"""Excel workbooks, through openpyxl."""

import json
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from datetime import datetime, time
from functools import cache, partial
from typing import IO, Any

from opwright.data.cells import Cells, is_empty
from opwright.data.files import DataFile
from opwright.data.objects import from_object
from opwright.data.records import MAX_ROW_CHARACTERS, Record, Unreadable
from opwright.data.sheet_layout import Layout, Merge, read_layout
from opwright.data.streams import Source
from opwright.data.tables import Grid, read_table
from opwright.errors import InputError
from opwright.text import count, show

# real sheets shrink about tenfold, and a zip bomb a thousandfold
_MAX_RATIO = 100
# every part but the sheets is held in memory
_MAX_PART_BYTES = 512 << 20


def read_xlsx(source: Source) -> Iterator[Record | Unreadable]:
    file = source.file
    try:
        with ExitStack() as stack:
            layout_of = cache(_layout)
            sheet = _choose_sheet(_open(file, stack, data_only=True), file, layout_of)
            layout = layout_of(sheet)
            _settle_hidden(source, sheet.title, layout)
            grid = partial(_grid, file, sheet, layout, stack)
            for item in read_table(source, grid(), grid, sheet.title, file.sheet is not None):
                yield from_object(*item) if isinstance(item, Record) else item
    except (InputError, MemoryError):
        raise
    # openpyxl lets through whatever its zip and XML parsers raise
    except Exception as error:
        raise InputError(
            f"{file} is not a whole xlsx workbook: {show(str(error), 200)}. Save it again as "
            "xlsx, without a password; if it is a zip archive, unpack it."
        ) from None


def _open(file: DataFile, stack: ExitStack, data_only: bool) -> Any:
    import openpyxl

    raw = stack.enter_context(file.path.open("rb"))
    _require_modest(raw, file)
    with warnings.catch_warnings():
        # they are about styles and extensions, which play no part in the values
        warnings.simplefilter("ignore")
        book = openpyxl.load_workbook(raw, read_only=True, data_only=data_only, keep_links=False)
    for sheet in book.worksheets:
        # some programs state a wrong size, at which the sheet would be cut off
        sheet.reset_dimensions()
    return stack.enter_context(closing(book))


def _require_modest(raw: IO[bytes], file: DataFile) -> None:
    from zipfile import ZipFile

    with ZipFile(raw) as archive:
        # zipfile never unpacks more than these stated sizes
        for part in archive.infolist():
            if part.file_size > max(MAX_ROW_CHARACTERS, _MAX_RATIO * part.compress_size) or (
                part.file_size > _MAX_PART_BYTES and "worksheets/" not in part.filename
            ):
                raise InputError(
                    f"{file} has a part that unpacks to {part.file_size >> 20:,} MB, which is "
                    "over the limit for a workbook. Save the sheet as CSV."
                )


def _choose_sheet(book: Any, file: DataFile, layout_of: Callable[[Any], Layout]) -> Any:
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    if file.sheet is not None:
        if file.sheet in sheets:
            return sheets[file.sheet]
        raise InputError(
            f"{file} has no sheet {show(file.sheet, 60)}. Give --sheet one of {show([*sheets])}."
        )
    visible = [name for name, sheet in sheets.items() if sheet.sheet_state == "visible"]
    used = [name for name in visible if _has_values(sheets[name], layout_of)]
    used = used or [name for name, sheet in sheets.items() if _has_values(sheet, layout_of)]
    if len(used) > 1:
        raise InputError(f"{file} has data in the sheets {show(used)}. Choose one with --sheet.")
    return sheets[(used or [*sheets])[0]]


def _layout(sheet: Any) -> Layout:
    # openpyxl has no public way to a sheet's XML
    with sheet._get_source() as xml:
        return read_layout(xml)


def _has_values(sheet: Any, layout_of: Callable[[Any], Layout]) -> bool:
    rows = _rows(sheet, layout_of(sheet))
    return any(not is_empty(cell.value) for _, cells in rows for cell in cells)


def _settle_hidden(source: Source, title: str, layout: Layout) -> None:
    """A filter that was left on hides data; other rows are hidden to keep them from readers."""
    from openpyxl.utils import get_column_letter

    hidden = []
    if rows := layout.hidden_rows:
        hidden.append(f"{count(len(rows), 'hidden row')} (first: {min(rows)})")
    if columns := layout.hidden_columns:
        first = get_column_letter(min(columns) + 1)
        hidden.append(f"{count(len(columns), 'hidden column')} (first: {first})")
    what, where = " and ".join(hidden), f"{source.file}, sheet {show(title, 60)}"
    if hidden and source.file.hidden is None:
        raise InputError(
            f"{where}, has {what}. Give --hidden read to take what is hidden as data, or "
            "--hidden skip to leave it out."
        )
    if hidden and source.file.hidden == "skip":
        source.notice(f"Left out {what} of {where}.")


def _rows(sheet: Any, layout: Layout) -> Iterator[tuple[int, Any]]:
    """Those that hold something, without the formatted but empty cells at their end."""
    if layout.last_row:
        for number, cells in enumerate(sheet.iter_rows(max_row=layout.last_row), 1):
            if width := layout.widths[number]:
                yield number, cells[:width]


def _formulas(
    file: DataFile, title: str, layout: Layout, stack: ExitStack
) -> Iterator[tuple[int, Any]]:
    """The same rows with formulas in place of their results, opened only if asked for."""
    yield from _rows(_open(file, stack, data_only=False)[title], layout)


def _grid(file: DataFile, sheet: Any, layout: Layout, stack: ExitStack) -> Grid:
    formulas, merges = _formulas(file, sheet.title, layout, stack), _Merges(layout)
    for number, cells in _rows(sheet, layout):
        values = [_value(cell) for cell in cells]
        is_blank = all(map(is_empty, values))
        covered = merges.fill(number, values)
        if file.hidden == "skip":
            if number in layout.hidden_rows:
                continue
            values = [None if at in layout.hidden_columns else v for at, v in enumerate(values)]
        content = json.dumps(values, ensure_ascii=False, default=str)
        if place := _uncomputed(number, cells, formulas):
            reason = (
                f"has a formula in {place} with no stored result. "
                "Open the workbook in a spreadsheet program and save it."
            )
            yield Unreadable(number, content, reason)
        elif not (is_blank or all(map(is_empty, values))):
            yield Cells(number, values, content, covered)


def _uncomputed(number: int, cells: Any, formulas: Iterator[tuple[int, Any]]) -> str | None:
    """Where the row has a formula that no spreadsheet has yet computed. It looks empty."""
    empty = [
        cell.column - 1
        for cell in cells
        if cell.value is None and cell.data_type == "n" and hasattr(cell, "column")
    ]
    if not empty:
        return None
    written = next(row for at, row in formulas if at == number)
    return next((written[at].coordinate for at in empty if written[at].data_type == "f"), None)


class _Merges:
    """Gives a merged cell's value to all the places that it reaches over, row by row."""

    def __init__(self, layout: Layout) -> None:
        self._coming = sorted(layout.merges, key=lambda merge: merge.rows.start, reverse=True)
        self._open: dict[Merge, Any] = {}

    def fill(self, number: int, values: list[Any]) -> dict[int, Any]:
        """Fills downwards. What reaches sideways is returned, so that a title stays one cell."""
        while self._coming and self._coming[-1].rows.start <= number:
            merge = self._coming.pop()
            if merge.rows.start == number and merge.columns.start < len(values):
                self._open[merge] = values[merge.columns.start]
        self._open = {merge: v for merge, v in self._open.items() if number in merge.rows}
        covered = {}
        for merge, value in self._open.items():
            first, *others = merge.columns
            values += [None] * (first + 1 - len(values))
            values[first] = value
            for index in others:
                covered[index] = value
                # some programs keep the values that a merge has hidden
                if index < len(values):
                    values[index] = None
        return covered


def _value(cell: Any) -> Any:
    value = cell.value
    if isinstance(value, str):
        # how Excel stores a carriage return; openpyxl leaves it so
        return value.replace("_x000D_", "\r")
    if isinstance(value, datetime):
        from openpyxl.styles.numbers import is_datetime

        is_day = value.time() == time() and is_datetime(cell.number_format.lower()) == "date"
        return (value.date() if is_day else value).isoformat()
    # a postcode is stored as 420 and shown as 00420
    if type(value) is int and value >= 0 and re.fullmatch("00+", cell.number_format):
        return str(value).zfill(len(cell.number_format))
    return value
