"""A DuckDB database that holds the staged tables, and can reach nothing else."""

import difflib
from pathlib import Path
from typing import Any

from opwright.operators.contract import ContractError
from opwright.operators.side_tables import no_table
from opwright.operators.sql.staging import StagedTable

# of the address space: what Python and DuckDB's own code take, and DuckDB's share of the rest
_OVERHEAD_BYTES, _SHARE, _LEAST_BYTES = 200 << 20, 0.6, 48 << 20
_MOST_DECIMALS = 9


def sql_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def sql_text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


class Database:
    def __init__(self, tables: list[StagedTable], folder: Path) -> None:
        import resource

        import duckdb

        self.tables, self.folder = {table.name: table for table in tables}, folder
        settings: dict[str, Any] = {
            # with more, groups come in another order each time, and floats add up differently
            "threads": 1,
            "temp_directory": str(folder / "spilled"),
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
        }
        address_space = resource.getrlimit(resource.RLIMIT_AS)[0]
        if address_space != resource.RLIM_INFINITY:
            share = int((address_space - _OVERHEAD_BYTES) * _SHARE)
            settings["memory_limit"] = f"{max(share, _LEAST_BYTES)}B"
        self._connection = duckdb.connect(config=settings)
        self.run(
            "set enable_progress_bar = false; set python_enable_replacements = false;"
            f"set TimeZone = 'UTC'; set allowed_directories = [{sql_text(str(folder))}];"
            "set enable_external_access = false; set lock_configuration = true"
        )
        for table in tables:
            self._load(table)

    def close(self) -> None:
        self._connection.close()

    def run(self, sql: str, *values: Any) -> list[Any]:
        return self._connection.execute(sql, values or None).fetchall()

    def types_of(self, table: str) -> dict[str, str]:
        return {row[0]: row[1] for row in self.run(f"describe {sql_name(table)}")}

    def table(self, name: str) -> StagedTable:
        if name not in self.tables:
            raise ContractError(no_table(name, list(self.tables)[1:]))
        return self.tables[name]

    def column(self, field: str, table: str) -> str:
        columns = self.table(table).columns
        if field not in columns:
            near = difflib.get_close_matches(str(field), columns, 1, 0)
            advice = f" The nearest is {near[0]!r}." if near else ""
            raise ContractError(f"The table {table} has no field {field!r}.{advice}")
        return sql_name(columns[field])

    def number(self, field: str, table: str) -> str:
        column = self.column(field, table)
        if self.table(table).fields[field].sql_type != "VARCHAR":
            return column
        text = f"nullif(trim({column}), '')"
        ((is_plain, decimals),) = self.run(
            rf"select bool_and(regexp_full_match({text}, '[-+]?\d{{0,20}}(\.\d*)?')),"
            f" max(length(split_part({text}, '.', 2))) from {sql_name(table)}"
        )
        if is_plain and decimals <= _MOST_DECIMALS:
            return f"cast({text} as {f'decimal(38, {decimals})' if decimals else 'hugeint'})"
        return f"cast({text} as double)"

    def _load(self, table: StagedTable) -> None:
        """DuckDB's own reader would guess at dates, and make floats of large integers."""
        if not table.fields:
            rows = f"select null as _1 from range({table.count})"
            self.run(f"create table {sql_name(table.name)} as {rows}")
            return
        paths: dict[str, list[str]] = {"texts": [], "nested": []}
        columns = []
        for field, values in table.fields.items():
            kind = "nested" if values.types & {list, dict} else "texts"
            paths[kind].append(sql_text("/" + field.replace("~", "~0").replace("/", "~1")))
            value = f"{kind}[{len(paths[kind])}]"
            if kind == "nested":
                value = f"nullif({value}, 'null')"
            columns.append(f"cast({value} as {values.sql_type}) {sql_name(table.columns[field])}")
        extracted = [
            f"{function}(json, [{', '.join(paths[kind])}]) as {kind}"
            for kind, function in (("texts", "json_extract_string"), ("nested", "json_extract"))
            if paths[kind]
        ]
        longest = max(table.longest_line + 1024, 1 << 20)
        file = f"read_ndjson_objects({sql_text(str(table.path))}, maximum_object_size={longest})"
        self.run(
            f"create table {sql_name(table.name)} as select {', '.join(columns)}"
            f" from (select {', '.join(extracted)} from {file})"
        )
