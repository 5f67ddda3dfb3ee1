"""The base for what needs all the rows at once: joins, groups, pivots and windows."""

import errno
import json
import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, nullcontext
from itertools import islice
from pathlib import Path

from opwright.operators.bases import StreamOperator
from opwright.operators.contract import ContractError, QueryMemoryError, Row
from opwright.operators.side_tables import SideTables
from opwright.operators.sql.blank_tables import give_columns
from opwright.operators.sql.database import Database
from opwright.operators.sql.long_values import LongValues
from opwright.operators.sql.number_types import as_number
from opwright.operators.sql.output import FileTaker, result_lines
from opwright.operators.sql.parallel import repeatable
from opwright.operators.sql.staging import staged
from opwright.operators.sql.tables import Table, sql_name
from opwright.operators.table_files import Files

_ROWS_A_CHUNK = 1000
# texts, quoted names and comments are matched first, so that a $ in them is left alone
_PARAMETER = re.compile(
    r"""'[^']*'|"[^"]*"|--[^\n]*|/\*.*?\*/|(\$\w*\$).*?\1|\$(?P<name>\w+)""", re.DOTALL
)


class TableOperator(StreamOperator):
    """Runs one DuckDB query over `rows` and its side tables, and spills to disk."""

    tables = SideTables({})

    def query(self) -> str:
        """Return one SELECT. `$name` in it stands for the value of `self.name`."""
        raise NotImplementedError

    def fields_of(self, table: str = "rows") -> list[str]:
        return list(self._database.table(table).types)

    def column(self, field: str, table: str = "rows") -> str:
        """The field's name as SQL, whatever characters it has."""
        return self._database.column(field, table)

    def quoted(self, name: str) -> str:
        """As SQL, for a column that the query makes."""
        return sql_name(name)

    def number(self, field: str, table: str = "rows") -> str:
        """The field as a number in SQL, even if it is held as text. Decimals stay exact."""
        known = self._database.numbers
        if (field, table) not in known:
            known[field, table] = as_number(self._database, field, table)
        return known[field, table]

    def transform(self, rows: Iterable[Row]) -> Iterator[Row]:
        lines = (json.dumps(row).encode() + b"\n" for row in rows)
        chunks = iter(lambda: b"".join(islice(lines, _ROWS_A_CHUNK)), b"")
        for chunk in self.transform_lines(chunks):
            yield from map(json.loads, chunk.splitlines())

    def transform_lines(
        self,
        rows: Iterable[bytes] | Files,
        types: dict[str, str] | None = None,
        taker: FileTaker | None = None,
        threads: int = 1,
    ) -> Iterator[bytes]:
        """As `transform`, on chunks of JSON Lines. `types` are for rows that are a partition."""
        import duckdb

        with ExitStack() as cleanup:
            folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="opwright-")))
            tables: list[Table] = []

            def add(
                name: str, given: Iterable[bytes] | Files, types: dict[str, str] | None
            ) -> None:
                path = folder / f"{len(tables)}.jsonl"
                table = (
                    Table(name, given)
                    if isinstance(given, Files)
                    else staged(name, given, path, types)
                )
                tables.append(cleanup.enter_context(closing(table)))

            add("rows", rows, types)
            for name, lines in self.tables.lines.items():
                add(name, lines if isinstance(lines, Files) else lines(), None)
            try:
                try:
                    yield from self._result(tables, folder, taker, threads)
                except duckdb.OutOfMemoryException:
                    if (result := self._result_with_tickets(tables, folder)) is None:
                        raise
                    yield from result
            except duckdb.OutOfMemoryException as error:
                # DuckDB leaves a tenth of the disk free
                if "max_temp_directory_size" in str(error):
                    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)) from None
                raise QueryMemoryError(
                    "The query needs more memory than it has, even with a disk to spill to. "
                    "Raise --memory, or gather fewer values into one list or text."
                ) from None
            except duckdb.Error as error:
                if isinstance(error, duckdb.IOException) and "No space left" in str(error):
                    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)) from None
                raise ContractError(_explained(str(error), tables)) from None

    def _result(
        self, tables: list[Table], folder: Path, taker: FileTaker | None, threads: int
    ) -> Iterator[bytes]:
        import duckdb

        output = taker.path if taker else None
        with closing(Database(tables, folder, threads, output)) as self._database:
            try:
                self._database.load([table for table in tables if table.is_staged and table.count])
                # columns that are only assumed must not become a file's header
                yield from self._run_query(self._sql(), None if tables[0].is_blank else taker)
                return
            except (duckdb.Error, ContractError) as error:
                # with no rows, it may lack a column or its type
                if not tables[0].count and isinstance(
                    error, duckdb.BinderException | ContractError
                ):
                    return
                if isinstance(error, ContractError) or not self._database.has_used_threads:
                    raise
        # one thread needs less memory, and stops at the same fault every time
        yield from self._result(tables, folder, taker, 1)

    def _result_with_tickets(self, tables: list[Table], folder: Path) -> Iterator[bytes] | None:
        """None if the query has no long value that it only carries along."""
        with closing(Database(tables, folder)) as self._database:
            if not self._database.knows_plans:
                return None
            long_values = LongValues(self._database)
            if not long_values.issue_tickets(sql := self._sql()):
                return None
            self._database.load([table for table in tables if table.is_staged or table.tickets])
            return long_values.restored(self._run_query(sql, None))

    def _sql(self) -> str:
        sql = self.query()
        if not isinstance(sql, str):
            raise ContractError(f"query returned {sql!r:.60}. It must return one SELECT, as text.")
        sql = _PARAMETER.sub(self._as_variable, sql).strip().rstrip(";")
        give_columns(self._database, sql)
        return sql

    def _run_query(self, sql: str, taker: FileTaker | None) -> Iterator[bytes]:
        """DuckDB has done its work when this returns."""
        database = self._database
        parallel = repeatable(database, sql)
        with database.in_parallel() if parallel else nullcontext():
            if re.search(r"(?i)(?<!\bas )rowid", sql):
                database.load(list(database.tables.values()))
            return result_lines(database, f"(\n{parallel or sql}\n)", taker)

    def _as_variable(self, found: re.Match[str]) -> str:
        """Not a prepared statement's parameter, which a pivot cannot have."""
        name = found["name"]
        if not (name and hasattr(self, name)) or callable(value := getattr(self, name)):
            return found[0]
        self._database.run(f"set variable {sql_name(name)} = ?", value)
        return f"getvariable('{name}')"


def _explained(message: str, tables: list[Table]) -> str:
    """DuckDB's own words, and the columns that there are."""
    listed = []
    for table in tables:
        columns = (f"{table.columns[name]} {kind}" for name, kind in table.types.items())
        listed.append(f"{table.name}({', '.join(columns)[:200]})")
    cause = message.partition("Candidate functions")[0].strip()
    return f"{cause[:350]}\nTables: {', '.join(listed)}"
