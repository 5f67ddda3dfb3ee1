"""Saves openpyxl's streamed sheet, which it would itself build in the system's temporary folder."""

import shutil
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from openpyxl.worksheet._writer import WorksheetWriter
from openpyxl.writer.excel import ExcelWriter

# the earliest that a zip file can state. The real time would make the same rows differ
_MADE = datetime(1980, 1, 1)


class _TimelessZip(ZipFile):
    def open(self, name: Any, mode: Any = "r", *others: Any, **options: Any) -> IO[bytes]:
        if mode == "w" and isinstance(name, ZipInfo):
            name.date_time = _MADE.timetuple()[:6]
        return super().open(name, mode, *others, **options)


class _BookWriter(ExcelWriter):
    def __init__(self, book: Any, archive: ZipFile, xml: IO[bytes]) -> None:
        super().__init__(book, archive)
        self._zip, self._xml = archive, xml

    def write_worksheet(self, ws: Any) -> None:
        entry = ZipInfo(ws.path[1:])
        entry.compress_type, entry.file_size = ZIP_DEFLATED, self._xml.tell()
        self._xml.seek(0)
        with self._zip.open(entry, "w") as packed:
            shutil.copyfileobj(self._xml, packed)
        self.manifest.append(ws)


def save_sheet(sheet: Any, rows: Iterable[list[Any]], target: IO[bytes]) -> None:
    """`sheet` is the only one of a write-only workbook, and `target` a file on a disk."""
    book = sheet.parent
    book.properties.creator, book.properties.created, book.properties.modified = None, _MADE, _MADE
    # it has no name, so a kill leaves nothing. And lxml, given a name, raises no OSError
    with tempfile.TemporaryFile(dir=Path(target.name).parent) as xml:
        _fill(sheet, rows, xml)
        with _TimelessZip(target, "w", ZIP_DEFLATED) as archive:
            _BookWriter(book, archive, xml).write_data()


def _fill(sheet: Any, rows: Iterable[list[Any]], xml: IO[bytes]) -> None:
    sheet._writer = writer = WorksheetWriter(sheet, xml)
    try:
        writer.write_top()
        for row in rows:
            sheet.append(row)
        sheet.close()
    finally:
        # left to the garbage collector, these generators would print their own failures
        for stream in filter(None, (sheet._rows, writer)):
            with suppress(Exception):
                stream.close()
