"""What a database needs to know of a table, wherever its rows are."""

from collections.abc import Iterable
from dataclasses import dataclass


def sql_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def sql_text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


class Table:
    # whether a row comes out of DuckDB as it went in
    is_exact = True

    def __init__(self, name: str, count: int, types: dict[str, str]) -> None:
        """`types` has each field's SQL type."""
        self.name, self.count, self.types = name, count, types
        self.columns = column_names(types)

    def select(self) -> str:
        """The SQL that reads it."""
        raise NotImplementedError


@dataclass(frozen=True)
class ParquetFiles:
    """Files that DuckDB can read itself, and get the values that our reader would give."""

    paths: list[str]
    count: int
    # about what the rows take in memory
    size: int
    types: dict[str, str]
    # SQL for each field, in which the files' columns are c0, c1 and so on
    values: list[str]


class ParquetTable(Table):
    def __init__(self, name: str, files: ParquetFiles) -> None:
        super().__init__(name, files.count, files.types)
        self.files = files

    def select(self) -> str:
        pairs = zip(self.files.values, self.columns.values(), strict=True)
        columns = ", ".join(f"{value} as {sql_name(column)}" for value, column in pairs)
        paths = ", ".join(map(sql_text, self.files.paths))
        numbered = ", ".join(f"c{at}" for at in range(len(self.columns)))
        return (
            f"select {columns} from read_parquet([{paths}], hive_partitioning = false)"
            f" files({numbered})"
        )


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
