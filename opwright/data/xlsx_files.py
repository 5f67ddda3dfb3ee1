"""Reading Excel workbooks, through openpyxl."""

import json
import re
import warnings
from collections.abc import Iterator
from contextlib import closing
from datetime import date, datetime, time
from itertools import islice
from typing import IO, Any

from opwright.data.cells import Cells, Grid, is_empty
from opwright.data.files import DataFile, extension
from opwright.data.objects import from_object
from opwright.data.records import MAX_ROW_CHARACTERS, Record, Unreadable, one_by_one
from opwright.data.sheet_layout import Layout, read_layout
from opwright.data.streams import Source, open_source
from opwright.data.tables import read_table
from opwright.errors import InputError
from opwright.text import show

# real sheets shrink about tenfold, and a zip bomb a thousandfold
_MAX_RATIO = 100
# every part but the sheets is held in memory
_MAX_PART_BYTES = 512 << 20
# Chinese, Japanese and Korean Excel have these built in, so the workbook does not spell them out.
# Some are a date in one language and a time in another, which the value then shows
_ASIAN_DATE_FORMATS, _SHORT_DATE_FORMAT = (*range(27, 37), *range(50, 59)), 14
# how Excel stores what XML cannot hold, such as a carriage return; openpyxl leaves it so
_ESCAPE = re.compile(r"_x(00[01][0-9A-F]|005F|D[89A-F][0-9A-F]{2}|FFF[EF])_")
_ROWS_FOR_TYPES = 1000
EXTENSIONS = (".xlsx", ".xlsm")


class _Date(str):
    """A date or a time as text, which knows pyarrow's name for the type that it had."""

    arrow: str


def read_xlsx(source: Source) -> Iterator[Record | Unreadable]:
    return (from_object(*item) if isinstance(item, Record) else item for item in _read(source))


def date_columns(file: DataFile) -> dict[str, str]:
    """Those in which a workbook's first rows have dates or times, with pyarrow's name for them."""
    if extension(file.path) not in EXTENSIONS:
        return {}
    with open_source(file) as source:
        first = (
            item for item in islice(_read(source), _ROWS_FOR_TYPES) if isinstance(item, Record)
        )
        return {n: v.arrow for _, row in first for n, v in row.items() if isinstance(v, _Date)}


def _read(source: Source) -> Iterator[Record | Unreadable]:
    file = source.file
    try:
        with file.path.open("rb") as raw, closing(_open(raw, file)) as book:
            sheet, layout = _choose_sheet(book, file)
            grids = _grid(sheet, layout), _grid(sheet, layout)
            yield from one_by_one(read_table(source, *grids, sheet.title, file.sheet is not None))
    except (InputError, MemoryError):
        raise
    # openpyxl lets through whatever its zip and XML parsers raise
    except Exception as error:
        raise InputError(
            f"{file} is not a whole xlsx workbook: {show(str(error), 200)}. Save it again as "
            "xlsx, without a password; if it is a zip archive, unpack it."
        ) from None


def _open(raw: IO[bytes], file: DataFile) -> Any:
    import openpyxl

    _require_modest(raw, file)
    with warnings.catch_warnings():
        # they are about styles and extensions, which play no part in the values
        warnings.simplefilter("ignore")
        book: Any = openpyxl.load_workbook(raw, read_only=True, data_only=True, keep_links=False)
    # openpyxl does not know them, and has no public way to be told
    for index, style in enumerate(book._cell_styles):
        if style.numFmtId in _ASIAN_DATE_FORMATS:
            style.numFmtId = _SHORT_DATE_FORMAT
            book._date_formats.add(index)
    return book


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


def _choose_sheet(book: Any, file: DataFile) -> tuple[Any, Layout]:
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    if file.sheet is not None and file.sheet not in sheets:
        raise InputError(
            f"{file} has no sheet {show(file.sheet, 60)}. Give --sheet one of {show([*sheets])}."
        )
    layouts = {name: read_layout(sheets[name]) for name in sheets if file.sheet in (None, name)}
    used = [name for name, layout in layouts.items() if layout.height]
    used = [name for name in used if sheets[name].sheet_state == "visible"] or used
    if len(used) > 1:
        raise InputError(f"{file} has data in the sheets {show(used)}. Choose one with --sheet.")
    chosen = (used or [*layouts])[0]
    return sheets[chosen], layouts[chosen]


def _grid(sheet: Any, layout: Layout) -> Grid:
    # those that reach into the row in hand, each with its value
    merges: list[tuple[Any, Any]] = []
    rows = sheet.iter_rows(max_row=layout.height or 1, max_col=layout.width or 1)
    for number, cells in enumerate(rows, 1):
        values = [_value(cell) for cell in cells]
        is_blank = all(map(is_empty, values))
        merges = [(merge, value) for merge, value in merges if number <= merge.max_row]
        starting = (m for m in layout.merges.get(number, ()) if m.min_col <= layout.width)
        merges += [(merge, values[merge.min_col - 1]) for merge in starting]
        # what reaches sideways is kept apart, so that a title or a footnote stays one cell
        covered = {at: v for m, v in merges for at in range(m.min_col, m.max_col)[: layout.width]}
        values = [None if at in covered else value for at, value in enumerate(values)]
        for merge, value in merges:
            values[merge.min_col - 1] = value
        content = json.dumps(values, ensure_ascii=False, default=str)
        if number in layout.uncomputed:
            reason = (
                f"has a formula in {layout.uncomputed[number]} with no stored result. "
                "Open the workbook in a spreadsheet program and save it."
            )
            yield Unreadable(number, content, reason)
        elif not is_blank:
            yield Cells(number, values, content, covered)


def _value(cell: Any) -> Any:
    value = cell.value
    if isinstance(value, str):
        return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), value)
    if isinstance(value, datetime):
        from openpyxl.styles.numbers import is_datetime

        is_day = value.time() == time() and is_datetime(cell.number_format.lower()) == "date"
        return _date(value.date(), "date32") if is_day else _date(value, "timestamp[us]")
    if isinstance(value, time):
        return _date(value, "time64[us]")
    # a postcode is stored as 420 and shown as 00420
    if type(value) is int and value >= 0 and re.fullmatch("00+", cell.number_format):
        return str(value).zfill(len(cell.number_format))
    return value


def _date(value: date | time, arrow: str) -> _Date:
    text = _Date(value.isoformat())
    text.arrow = arrow
    return text
