"""A DuckDB database that holds the tables of one query, and can reach nothing else."""

import difflib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from opwright.operators.contract import ContractError
from opwright.operators.side_tables import no_table
from opwright.operators.sql.tables import Table, sql_list, sql_name, sql_text

# of the memory: what Python takes, and the share of the rest that DuckDB is told of. It uses more
_OVERHEAD_BYTES, _SHARE, _LEAST_BYTES = 40 << 20, 0.65, 48 << 20
# a thread needs room for its buffers, and in a sort for about this many rows
_BYTES_A_THREAD, _ROWS_A_THREAD = 80 << 20, 300_000
_NON_FINITE = {
    "DOUBLE": "not isfinite({})",
    "DOUBLE[]": "list_has_any({}, ['nan', 'inf', '-inf']::double[])",
}


class Database:
    def __init__(
        self, tables: list[Table], folder: Path, threads: int = 1, output: str | None = None
    ) -> None:
        """`threads` is the most that `in_parallel` may use. It may write to the path `output`."""
        import resource

        import duckdb

        self.tables, self.folder = {table.name: table for table in tables}, folder
        # SQL for a field of a table as a number, once a pass has found that
        self.numbers: dict[tuple[str, str], str] = {}
        settings: dict[str, Any] = {
            # with more, groups come in another order each time, and floats add up differently
            "threads": 1,
            "temp_directory": str(folder / "spilled"),
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
        }
        self.knows_plans = not duckdb.__version__.startswith("1.")
        self.threads, self.has_used_threads = threads if self.knows_plans else 1, False
        if self.knows_plans:
            # by default four for each core, whose stacks would use up the memory
            settings["async_threads"] = 0
        memory = resource.getrlimit(resource.RLIMIT_DATA)[0]
        if memory != resource.RLIM_INFINITY:
            share = int((memory - _OVERHEAD_BYTES) * _SHARE)
            settings["memory_limit"] = f"{max(share, _LEAST_BYTES)}B"
            width = max(table.files.size // (table.count or 1) for table in tables)
            each = max(_BYTES_A_THREAD, width * _ROWS_A_THREAD)
            self.threads = max(1, min(self.threads, share // each))
        self._connection = duckdb.connect(config=settings)
        paths = [path for table in tables for path in table.files.paths]
        paths += [output] if output else []
        if self.threads > 1:
            self.run("set allowed_configs = ['threads']")
        self.run(
            "set enable_progress_bar = false; set python_enable_replacements = false;"
            f"set TimeZone = 'UTC'; set allowed_directories = [{sql_text(str(folder))}];"
            f"set allowed_paths = {sql_list(paths)};"
            "set enable_external_access = false; set lock_configuration = true"
        )
        self._views = {table.name for table in tables}
        for table in tables:
            self.show(table)

    def close(self) -> None:
        self._connection.close()

    def run(self, sql: str, *values: Any) -> list[Any]:
        return self._connection.execute(sql, values or None).fetchall()

    @contextmanager
    def in_parallel(self) -> Iterator[None]:
        """For SQL whose result cannot depend on the number of threads."""
        if self.threads > 1:
            self.has_used_threads = True
            self.run(f"set threads = {self.threads}")
        yield
        if self.threads > 1:
            self.run("set threads = 1")

    def show(self, table: Table) -> None:
        """As a view of its files, as they are now."""
        self.run(f"create or replace view {sql_name(table.name)} as {table.select()}")

    def load(self, tables: list[Table]) -> None:
        """Only a stored table has a rowid, and only that is quick to go through many times."""
        for table in tables:
            if table.name in self._views:
                self._views.remove(table.name)
                name = sql_name(table.name)
                self.run(f"drop view {name}; create table {name} as {table.select()}")

    def is_one_statement(self, query: str) -> bool:
        """A pivot may be several, of which the first finds its columns."""
        import duckdb

        statements = self._connection.extract_statements(f"select * from {query}")
        return [statement.type for statement in statements] == [duckdb.StatementType.SELECT]

    def types_of(self, source: str) -> dict[str, str]:
        """By column, of a table or a query in brackets, given as SQL."""
        return {row[0]: row[1] for row in self.run(f"describe select * from {source}")}

    def table(self, name: str) -> Table:
        if name not in self.tables:
            raise ContractError(no_table(name, list(self.tables)[1:]))
        return self.tables[name]

    def column(self, field: str, table: str) -> str:
        if self.table(table).is_blank:
            return sql_name(field)
        columns = self.table(table).columns
        if field not in columns:
            lowered = {name.lower(): name for name in columns}
            near = difflib.get_close_matches(str(field).lower(), lowered, 1, 0)
            advice = f" The nearest is {lowered[near[0]]!r}." if near else ""
            raise ContractError(f"The table {table} has no field {field!r}.{advice}")
        return sql_name(columns[field])

    def has_non_finite(self) -> bool:
        """Whether any table holds NaN or an infinity."""
        for table in self.tables.values():
            if table.files.are_lines:
                found = table.files.has_non_finite
            else:
                kinds = {sql_name(table.columns[f]): kind for f, kind in table.types.items()}
                odd = " or ".join(
                    _NON_FINITE[k].format(c) for c, k in kinds.items() if k in _NON_FINITE
                )
                found = bool(odd and self.run(f"from {sql_name(table.name)} where {odd} limit 1"))
            if found:
                return True
        return False
