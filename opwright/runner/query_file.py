"""The output's file, where DuckDB writes that itself. It comes in pieces, while the query runs."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO

from opwright.data.csv_files import USUAL_DELIMITERS
from opwright.data.files import DataFile
from opwright.data.writers import is_plain_lines
from opwright.operators.sql.tables import Layout, lines_layout
from opwright.runner.spooling import SteadyWriter


def duckdb_can_write(out: Path) -> bool:
    return out.suffix.lower() in (".parquet", *USUAL_DELIMITERS) or is_plain_lines(out)


class QueryFile:
    def __init__(self, path: Path, out: Path, inputs: list[DataFile]) -> None:
        """It grows at `path`, in the format of `out`, and keeps the types of `inputs`."""
        self.path, self._ending, self._inputs = path, out.suffix.lower(), inputs
        self.is_whole = False
        self._file: IO[bytes] | None = None
        self._writer: SteadyWriter | None = None
        self._finish: Callable[[bytes], bytes] = bytes

    def begin(self, types: dict[str, str]) -> Layout | None:
        """A query that failed may run again in another way, so this starts the file afresh."""
        self.discard()
        layout, self._finish = self._format(types)
        if layout:
            self._file = self.path.open("wb")
            self._writer = SteadyWriter(self._file)
        return layout

    def write(self, piece: bytes) -> None:
        assert self._writer
        self._writer.write(self._finish(piece))

    def seal(self) -> None:
        assert self._file
        # a header waits for the first piece, and there may have been none
        self.write(b"")
        self._file.flush()
        os.fsync(self._file.fileno())
        self.is_whole = True

    def discard(self) -> None:
        """Unless it has been moved away."""
        self.path.unlink(missing_ok=True)
        if self._file:
            # what is still buffered is of no use, and may not fit on the disk
            with suppress(OSError):
                self._file.close()
        self._file = None

    def _format(self, types: dict[str, str]) -> tuple[Layout | None, Callable[[bytes], bytes]]:
        """How DuckDB is to write it, and what is then done to each piece."""
        if self._ending == ".parquet":
            from opwright.data import parquet_sql

            return parquet_sql.layout_for(types, self._inputs), bytes
        if delimiter := USUAL_DELIMITERS.get(self._ending):
            from opwright.data import csv_sql

            return csv_sql.layout_for(types, delimiter), csv_sql.CsvFinisher(list(types), delimiter)
        return lines_layout(types), bytes
