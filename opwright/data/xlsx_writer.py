"""Rows as a workbook of one sheet, through openpyxl. Text is stored as text, never as a formula."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, time
from itertools import chain
from pathlib import Path
from typing import IO, Any

from opwright.data.files import DataFile, extension
from opwright.data.json_files import spooled_rows
from opwright.data.json_text import json_text
from opwright.data.stated_columns import columns_without_rows
from opwright.data.xlsx_files import date_columns
from opwright.errors import InputError
from opwright.text import show

# one row is the header's
MAX_ROWS, _MAX_COLUMNS, _MAX_CHARACTERS = (1 << 20) - 1, 1 << 14, (1 << 15) - 1
# Excel puts zeros for any digits after the fifteenth
_MAX_INTEGER = 10**15 - 1
# Excel has no earlier days, and counts a 29 February 1900
_FIRST_DAY = "1900-03-01"
# what XML cannot hold, and text that would pass for the escape of it
_NEEDS_ESCAPE = re.compile(r"[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_INSTEAD = "Write .csv, .parquet or .jsonl instead."


def write_xlsx(spool: Path, target: IO[bytes], inputs: list[DataFile]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.utils import get_column_letter

    from opwright.data.xlsx_archive import save_sheet

    def cell(value: Any, is_dated: bool = False) -> Any:
        if value is None:
            return None
        moment: Any = _moment(value) if is_dated else None
        if moment is not None:
            return WriteOnlyCell(sheet, moment)
        made: Any = WriteOnlyCell(sheet)
        # past openpyxl, which would take "=a" for a formula, and round a float to 16 digits
        made.data_type, made._value = _stored(value)
        return made

    columns = _columns(spool) or columns_without_rows(spool, inputs)
    dated = {name for file in inputs for name in _date_columns(file)}
    sheet = Workbook(write_only=True).create_sheet("Sheet1")
    for number, name in enumerate(columns, 1):
        if name in dated:
            # in a column that is too narrow, Excel shows a date as ####
            sheet.column_dimensions[get_column_letter(number)].width = 20
    header = [cell(name) for name in columns]
    rows = ([cell(row.get(name), name in dated) for name in columns] for row in spooled_rows(spool))
    save_sheet(sheet, chain([header], rows), target)


def _columns(spool: Path) -> list[str]:
    """Refuses what a sheet cannot hold, of which Excel would cut off the rest."""
    columns: dict[str, Any] = {}
    for number, row in enumerate(spooled_rows(spool), 1):
        columns.update(dict.fromkeys(row))
        if number > MAX_ROWS:
            raise InputError(f"A sheet holds {MAX_ROWS:,} rows, and there are more. {_INSTEAD}")
        if len(columns) > _MAX_COLUMNS:
            raise InputError(
                f"A sheet holds {_MAX_COLUMNS:,} columns, and there are more fields. {_INSTEAD}"
            )
        for name, value in row.items():
            if _is_too_long(name) or _is_too_long(value):
                raise InputError(
                    f"A cell holds {_MAX_CHARACTERS:,} characters, and {show(name, 60)} has more "
                    f"in row {number:,} of the output. {_INSTEAD}"
                )
    return list(columns)


def _is_too_long(value: Any) -> bool:
    text = json_text(value) if isinstance(value, list | dict) else value
    # Excel counts an emoji as two
    return isinstance(text, str) and len(text.encode("utf-16-le", "replace")) > 2 * _MAX_CHARACTERS


def _stored(value: Any) -> tuple[str, Any]:
    """The cell's type, and its content."""
    if isinstance(value, bool):
        return "b", int(value)
    if isinstance(value, int) and abs(value) <= _MAX_INTEGER:
        return "n", repr(value)
    if isinstance(value, float) and math.isfinite(value):
        return "n", repr(value)
    text = value if isinstance(value, str) else json_text(value)
    return "s", _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def _date_columns(file: DataFile) -> Iterable[str]:
    if extension(file.path) != ".parquet":
        return date_columns(file)
    from opwright.data.parquet_reader import date_columns as in_parquet

    return in_parquet(file)


def _moment(value: Any) -> date | time | None:
    """The date or time that a text stands for, if a cell holds it exactly."""
    for kind in (date, datetime, time):
        with suppress(ValueError, TypeError):
            moment = kind.fromisoformat(value)
            # a cell has no zone, and nothing finer than a millisecond
            if getattr(moment, "tzinfo", None) or getattr(moment, "microsecond", 0) % 1000:
                return None
            if moment.isoformat() == value and (kind is time or value >= _FIRST_DAY):
                return moment
    return None
