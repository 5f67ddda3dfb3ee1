"""Reads an operator's side tables, with the readers that read its data."""

import os
import tempfile
import threading
import weakref
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from opwright.code import syntax
from opwright.data.files import DataFile, extension
from opwright.data.formats import BY_EXTENSION
from opwright.data.readers import Record, json_line, parse_line, read_rows
from opwright.data.sql_files import are_large, for_duckdb
from opwright.data.stated_columns import stated_columns
from opwright.errors import InputError
from opwright.operators.side_tables import chunks_in
from opwright.operators.sql.staging import without_rows
from opwright.operators.table_files import Files
from opwright.sandbox.side_table_options import data_file, how_to_give, with_own_options
from opwright.storage import stamp

_READING = threading.RLock()


class SideTable:
    """Its rows as JSON Lines, in a file that has no name and is open only for reading."""

    def __init__(self, name: str, file: DataFile) -> None:
        self.name, self.file, self.count, self.size = name, file, 0, 0
        # on what was not read as data
        self.notices: list[str] = []
        self._descriptor: int | None = None

    @cached_property
    def files(self) -> Files | None:
        """For a query, if it is large and DuckDB can read it. We may then never have to."""
        with _explained(self.name):
            files = for_duckdb([self.file]) if are_large([self.file]) else None
        # long values can stay out of DuckDB's memory only if it has them as lines
        if not files or files.has_long_rows:
            return None
        self.count, self.size = files.count, max(self.size, files.size)
        return files

    def for_query(self) -> Files | None:
        """None if it is to get the lines. Those do not name the columns of a table with no rows."""
        if self.files or self.count:
            return self.files
        return without_rows(stated_columns(self.file))

    def descriptor(self) -> int:
        with _READING, _explained(self.name):
            if self._descriptor is None:
                self._descriptor = self._read()
        return self._descriptor

    def _read(self) -> int:
        notices, count = list[str](), 0
        with ExitStack() as on_failure:
            # its name is gone before it holds a row, so a kill leaves none behind
            with tempfile.NamedTemporaryFile(prefix="opwright-") as named:
                descriptor = os.open(named.name, os.O_RDONLY)
                on_failure.callback(os.close, descriptor)
                spool = Path(named.name).open("wb")  # noqa: SIM115
            with spool:
                for _, row in read_rows(self.file, notices.append, exact=True):
                    spool.write(json_line(row))
                    count += 1
                self.count, self.size = count, spool.tell()
            on_failure.pop_all()
        self.notices = [with_own_options(notice, self.name) for notice in notices]
        weakref.finalize(self, os.close, descriptor)
        return descriptor

    def chunks(self) -> Iterator[bytes]:
        return chunks_in(self.descriptor())

    def records(self) -> Iterator[Record]:
        lines = (line for chunk in self.chunks() for line in chunk.splitlines())
        parsed = (parse_line(number, line) for number, line in enumerate(lines, 1))
        return (item for item in parsed if isinstance(item, Record))


def is_table(path: Path) -> bool:
    return extension(path) in BY_EXTENSION


def side_tables(
    source: str, options: Mapping[str, Any], files: Mapping[str, Path]
) -> dict[str, SideTable]:
    """None, for an operator that only opens its files itself."""
    if not files or not syntax.reads_tables(source):
        return {}
    paths = {name: path for name, path in files.items() if is_table(path)}
    return {name: side_table(name, paths[name], options, only_queries(source)) for name in paths}


def only_queries(source: str) -> bool:
    """Whether nothing but its SQL reads its side tables."""
    return syntax.is_table_operator(source) and "self.tables" not in source


def side_table(
    name: str, path: Path, options: Mapping[str, Any], for_query: bool = False
) -> SideTable:
    if name.lower() == "rows":
        raise InputError("`rows` is the name of the data itself. Give the side table another.")
    with _explained(name):
        file, version = data_file(name, path, options), stamp(path)
    # workers start side by side, and each would read it
    with _READING:
        table = _table(name, file, version)
        if not (for_query and table.files):
            table.descriptor()
        return table


@lru_cache(maxsize=16)
def _table(name: str, file: DataFile, stamp: object) -> SideTable:
    return SideTable(name, file)


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        reason = with_own_options(str(error), name)
        raise InputError(
            f"The side table {name} cannot be read. {reason}\n{how_to_give(name)}"
        ) from None
    except OSError as error:
        raise InputError(
            f"Cannot hold the side table {name} in {tempfile.gettempdir()}: {error.strerror}. "
            "Make room there, or set TMPDIR to another folder."
        ) from None
