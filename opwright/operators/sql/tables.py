"""What a database needs to know of a table, whatever the format of its files."""

import os
import tempfile
from array import array
from collections.abc import Iterable, Iterator
from itertools import accumulate, filterfalse, islice
from pathlib import Path
from typing import IO, NamedTuple

from opwright.operators.contract import ContractError
from opwright.operators.table_files import Files

_MOST_SKIPPED = 100


def sql_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def sql_text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def sql_list(texts: Iterable[str]) -> str:
    return f"[{', '.join(map(sql_text, texts))}]"


class Layout(NamedTuple):
    """How DuckDB is to write a file: SQL for each column, and the options of COPY."""

    values: list[str]
    options: str


def lines_layout(fields: Iterable[str]) -> Layout:
    """JSON Lines, of the columns c0, c1 and so on. DuckDB's own format would rename some fields."""
    pairs = ", ".join(f"{sql_text(field)}, c{at}" for at, field in enumerate(fields))
    options = "format csv, delimiter '\t', quote '', escape '', header false"
    return Layout([f"json_object({pairs})::varchar"], options)


class Table:
    def __init__(self, name: str, files: Files, is_staged: bool = False) -> None:
        """`is_staged` says that its rows came one chunk after another, and its file is ours."""
        self.name, self.is_staged = name, is_staged
        # it has no rows, and nothing says what columns it has
        self.is_blank = not (files.count or files.types)
        self.use(files)
        # by field, the name of the struct that a query gets in the place of its long values
        self.tickets: dict[str, str] = {}
        # the lines, and where each starts; each is opened when it is first needed
        self._lines: IO[bytes] | None = None
        self._starts: IO[bytes] | None = None
        # the last line that was read in order
        self._rowid, self._line = -1, b""

    def use(self, files: Files) -> None:
        self.files, self.columns = files, column_names(files.types)
        self.count, self.types, self.is_exact = files.count, files.types, files.is_exact

    def close(self) -> None:
        for file in filter(None, (self._lines, self._starts)):
            file.close()

    def select(self) -> str:
        names = ", ".join(map(sql_name, self.columns.values())) or "_1"
        tickets = ", ".join(
            f"{{{sql_text(ticket)}: row_number() over () - 1}} as {sql_name(self.columns[field])}"
            for field, ticket in self.tickets.items()
        )
        replacing = f" replace ({tickets})" if tickets else ""
        return f"select *{replacing} from ({self.files.query}) files({names})"

    def lines(self) -> Iterator[bytes]:
        for path in self.files.paths:
            with Path(path).open("rb") as file:
                yield from filterfalse(bytes.isspace, file)

    def line(self, rowid: int) -> bytes:
        if not (0 <= rowid < self.files.size and (line := self._line_at(rowid).rstrip(b"\r\n"))):
            raise ContractError(f"The query gave the rowid {rowid}, which no row has.")
        return line + b"\n"

    def _line_at(self, rowid: int) -> bytes:
        """Blank past the last."""
        lines = self._lines = self._lines or self._in_one_file()
        if 0 <= rowid - self._rowid <= _MOST_SKIPPED:
            for _ in range(rowid - self._rowid):
                self._line = lines.readline()
            self._rowid = rowid
            return self._line
        starts = self._starts = self._starts or _starts_in(lines)
        span = array("q", os.pread(starts.fileno(), 16, 8 * rowid))
        return os.pread(lines.fileno(), span[1] - span[0], span[0]) if len(span) == 2 else b""

    def _in_one_file(self) -> IO[bytes]:
        """There may be more files than a process can have open."""
        if len(self.files.paths) == 1:
            return Path(self.files.paths[0]).open("rb")
        joined = tempfile.TemporaryFile()  # noqa: SIM115
        joined.writelines(line.rstrip() + b"\n" for line in self.lines())
        joined.seek(0)
        return joined


def _starts_in(lines: IO[bytes]) -> IO[bytes]:
    starts, position = tempfile.TemporaryFile(), lines.tell()  # noqa: SIM115
    offsets = accumulate(map(len, lines), initial=lines.seek(0))
    while some := array("q", islice(offsets, 1 << 16)):
        starts.write(some)
    starts.flush()
    lines.seek(position)
    return starts


def column_names(fields: Iterable[str]) -> dict[str, str]:
    """By field. SQL has no empty name, cannot tell `id` from `Id`, and has a `rowid` of its own."""
    names = list(fields)
    columns, taken, everyones = {}, {"", "rowid"}, {name.lower() for name in names}
    for name in names:
        column, number = name, 0
        while column.lower() in taken or (number and column.lower() in everyones):
            number += 1
            column = f"{name}_{number}"
        taken.add(column.lower())
        columns[name] = column
    return columns
