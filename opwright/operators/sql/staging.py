"""A table's rows in a file, and the SQL type that holds each of its fields."""

import json
import os
from array import array
from collections.abc import Iterable
from itertools import accumulate, chain
from pathlib import Path
from typing import IO, Any

from opwright.operators.contract import ContractError, Row

MOST_COLUMNS = 2000
_SIMPLE_TYPES = {str: "VARCHAR", bool: "BOOLEAN", int: "BIGINT", float: "DOUBLE"}


class FieldValues:
    """The types of one field's values, and of the items of its lists."""

    def __init__(self) -> None:
        self.types: set[type] = set()
        self.bits = 0
        self.items: FieldValues | None = None

    def see(self, values: list[Any]) -> None:
        types = set(map(type, values)) - {type(None)}
        self.types |= types
        if int in types:
            largest = max(abs(value) for value in values if type(value) is int)
            self.bits = max(self.bits, largest.bit_length())
        if list in types:
            self.items = self.items or FieldValues()
            self.items.see([item for value in values if type(value) is list for item in value])

    @property
    def sql_type(self) -> str:
        if self.types == {list} and self.items and self.items.is_exact:
            return self.items.sql_type + "[]"
        if self.types & {list, dict}:
            return "JSON"
        if self.types == {int} and self.bits > 63:
            return "HUGEINT" if self.bits < 128 else "VARCHAR"
        if self.types == {int, float}:
            return "DOUBLE"
        if len(self.types) == 1:
            return _SIMPLE_TYPES[next(iter(self.types))]
        return "VARCHAR"

    @property
    def is_exact(self) -> bool:
        """Whether its SQL type gives each value back in the type that it had."""
        return len(self.types) <= 1 and self.bits < 128 and self.sql_type != "JSON"


class StagedTable:
    def __init__(self, name: str, chunks: Iterable[bytes], path: Path) -> None:
        import msgspec

        self.name, self.path, self.count = name, path, 0
        self.longest_line = 0
        self.fields: dict[str, FieldValues] = {}
        # some row holds NaN or an infinity
        self.has_non_finite = False
        self._has_odd_spelling = False
        self._orders: set[tuple[str, ...]] = set()
        self._decode = msgspec.json.Decoder(float_hook=self._float).decode_lines
        self._lines: IO[bytes] = path.open("w+b")
        self._starts: IO[bytes] = path.with_suffix(".starts").open("w+b")
        self._starts.write(array("q", [0]))
        for chunk in chunks:
            self._add(chunk)
        self._lines.flush()
        self._starts.flush()
        self.columns = column_names(self.fields)

    def close(self) -> None:
        self._lines.close()
        self._starts.close()

    @property
    def is_exact(self) -> bool:
        """Whether a row comes out of DuckDB as it went in."""
        is_regular = len(self._orders) <= 1 and not self._has_odd_spelling
        return is_regular and all(field.is_exact for field in self.fields.values())

    def line(self, rowid: int) -> bytes:
        if not 0 <= rowid < self.count:
            raise ContractError(f"The query gave the rowid {rowid}, which no row has.")
        start, end = array("q", os.pread(self._starts.fileno(), 16, 8 * rowid))
        return os.pread(self._lines.fileno(), end - start, start)

    def _add(self, chunk: bytes) -> None:
        lines = chunk.split(b"\n")[:-1]
        try:
            rows = self._decode(chunk)
        except ValueError:
            rows = [
                self._odd_row(line, number) for number, line in enumerate(lines, self.count + 1)
            ]
        orders = dict.fromkeys(map(tuple, rows))
        if len(self._orders) <= 1:
            self._orders.update(orders)
        names = dict.fromkeys(chain.from_iterable(orders))
        if len(self.fields.keys() | names) > MOST_COLUMNS:
            raise ContractError(
                f"The table {self.name} has over {MOST_COLUMNS:,} fields. Pick fewer first."
            )
        for name in names:
            self.fields.setdefault(name, FieldValues()).see([row.get(name) for row in rows])
        ends = accumulate((len(line) + 1 for line in lines), initial=self._lines.tell())
        self._starts.write(array("q", ends)[1:])
        self._lines.write(chunk)
        self.count += len(lines)
        self.longest_line = max(self.longest_line, *map(len, lines), 0)

    def _float(self, spelling: str) -> float:
        value = float(spelling)
        if not self._has_odd_spelling:
            self._has_odd_spelling = "e" in spelling or repr(value) != spelling
        return value

    def _odd_row(self, line: bytes, number: int) -> Row:
        def constant(spelling: str) -> float:
            self.has_non_finite = True
            return float(spelling)

        row: Row = json.loads(line, parse_float=self._float, parse_constant=constant)
        try:
            json.dumps(row, ensure_ascii=False).encode()
        except UnicodeError:
            raise ContractError(
                f"Row {number} of the table {self.name} holds half of a UTF-16 pair, which DuckDB "
                "cannot. Run repair_unicode on it first."
            ) from None
        return row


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
