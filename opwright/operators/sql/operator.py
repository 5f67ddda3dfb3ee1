"""The base for what needs all the rows at once: joins, groups, pivots and windows."""

import errno
import json
import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from itertools import islice
from pathlib import Path

from opwright.operators.bases import StreamOperator
from opwright.operators.contract import ContractError, Row
from opwright.operators.side_tables import SideTables
from opwright.operators.sql.database import Database
from opwright.operators.sql.output import ParquetTaker, result_lines
from opwright.operators.sql.staging import StagedTable
from opwright.operators.sql.tables import ParquetFiles, ParquetTable, Table, sql_name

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
        return self._database.number(field, table)

    def transform(self, rows: Iterable[Row]) -> Iterator[Row]:
        lines = (json.dumps(row).encode() + b"\n" for row in rows)
        chunks = iter(lambda: b"".join(islice(lines, _ROWS_A_CHUNK)), b"")
        for chunk in self.transform_lines(chunks):
            yield from map(json.loads, chunk.splitlines())

    def transform_lines(
        self,
        rows: Iterable[bytes] | ParquetFiles,
        types: dict[str, str] | None = None,
        taker: ParquetTaker | None = None,
    ) -> Iterator[bytes]:
        """As `transform`, on chunks of JSON Lines. `types` are for rows that are a partition."""
        import duckdb

        with ExitStack() as cleanup:
            folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="opwright-")))
            tables: list[Table] = []

            def stage(name: str, lines: Iterable[bytes], types: dict[str, str] | None) -> None:
                table = StagedTable(name, lines, folder / f"{len(tables)}.jsonl", types)
                tables.append(cleanup.enter_context(closing(table)))

            if isinstance(rows, ParquetFiles):
                tables.append(ParquetTable("rows", rows))
            else:
                stage("rows", rows, types)
            for name, lines in self.tables.lines.items():
                stage(name, lines(), None)
            try:
                self._database = cleanup.enter_context(closing(Database(tables, folder)))
                try:
                    yield from result_lines(self._database, self._bound_query(), taker)
                except (duckdb.BinderException, ContractError):
                    # with no rows there are no columns either
                    if tables[0].count:
                        raise
            except duckdb.OutOfMemoryException as error:
                # DuckDB leaves a tenth of the disk free
                if "max_temp_directory_size" in str(error):
                    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)) from None
                raise ContractError(
                    "The query needs more memory than it has, even with a disk to spill to. "
                    "Raise --memory, or gather fewer values into one list or text."
                ) from None
            except duckdb.Error as error:
                if isinstance(error, duckdb.IOException) and "No space left" in str(error):
                    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)) from None
                raise ContractError(_explained(str(error), tables)) from None

    def _bound_query(self) -> str:
        """In brackets, with the database made ready for it."""
        sql = self.query()
        if not isinstance(sql, str):
            raise ContractError(f"query returned {sql!r:.60}. It must return one SELECT, as text.")
        sql = _PARAMETER.sub(self._as_variable, sql)
        if "rowid" in sql.lower():
            self._database.number_rows()
        return f"(\n{sql.strip().rstrip(';')}\n)"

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
