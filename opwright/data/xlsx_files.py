"""Excel workbooks, through openpyxl."""

import json
import re
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, closing
from datetime import datetime, time
from itertools import islice
from typing import IO, Any

from opwright.data.files import DataFile
from opwright.data.objects import from_object
from opwright.data.records import MAX_ROW_CHARACTERS, Record, Unreadable
from opwright.data.streams import Source
from opwright.data.tables import Cells, is_empty, read_table
from opwright.errors import InputError
from opwright.text import show

_MAX_ROWS = 1 << 20
# real sheets shrink about tenfold, and a zip bomb a thousandfold
_MAX_RATIO = 100
# every part but the sheets is held in memory
_MAX_PART_BYTES = 512 << 20


def read_xlsx(source: Source) -> Iterator[Record | Unreadable]:
    file = source.file
    try:
        with ExitStack() as stack:
            sheet = _choose_sheet(_open(file, stack, data_only=True), file)
            grid = _grid(sheet, _formulas(file, sheet.title, stack))
            where = f"{file}, sheet {show(sheet.title, 60)}"
            for item in read_table(grid, where, is_sheet=True, sure=file.sheet is not None):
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


def _choose_sheet(book: Any, file: DataFile) -> Any:
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    if file.sheet is not None:
        if file.sheet in sheets:
            return sheets[file.sheet]
        raise InputError(
            f"{file} has no sheet {show(file.sheet, 60)}. Give --sheet one of {show([*sheets])}."
        )
    used = [name for name, sheet in sheets.items() if _has_values(sheet)]
    used = [name for name in used if sheets[name].sheet_state == "visible"] or used
    if len(used) > 1:
        raise InputError(f"{file} has data in the sheets {show(used)}. Choose one with --sheet.")
    return sheets[(used or [*sheets])[0]]


def _has_values(sheet: Any) -> bool:
    return any(not all(is_empty(cell.value) for cell in cells) for _, cells in _rows(sheet))


def _rows(sheet: Any) -> Iterator[tuple[int, Any]]:
    rows = enumerate(sheet.iter_rows(), 1)
    yield from islice(rows, _MAX_ROWS)
    if next(rows, None):
        raise ValueError(f"a sheet has over {_MAX_ROWS:,} rows")


def _formulas(file: DataFile, title: str, stack: ExitStack) -> Iterator[tuple[int, Any]]:
    """The same rows with formulas in place of their results, opened only if asked for."""
    yield from _rows(_open(file, stack, data_only=False)[title])


def _grid(sheet: Any, formulas: Iterator[tuple[int, Any]]) -> Iterator[Cells | Unreadable]:
    for number, cells in _rows(sheet):
        values = [_value(cell) for cell in cells]
        content = json.dumps(values, ensure_ascii=False, default=str)
        # a formula that no spreadsheet has yet computed looks like an empty cell
        doubtful = [
            cell.column - 1
            for cell in cells
            if cell.value is None and cell.data_type == "n" and hasattr(cell, "column")
        ]
        if doubtful:
            written = next(row for at, row in formulas if at == number)
            if bare := [written[at].coordinate for at in doubtful if written[at].data_type == "f"]:
                reason = (
                    f"has a formula in {bare[0]} with no stored result. "
                    "Open the workbook in a spreadsheet program and save it."
                )
                yield Unreadable(number, content, reason)
                continue
        if values:
            yield Cells(number, values, content)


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
