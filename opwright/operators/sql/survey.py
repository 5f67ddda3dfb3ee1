"""Finds the SQL type that holds each field of some JSON Lines."""

import json
from collections.abc import Sequence
from decimal import Decimal
from itertools import chain
from typing import Any

from opwright.operators.contract import ContractError, Row

MOST_COLUMNS = 2000
NULL = "NULL"
_FLOAT_BITS = 53
_SIMPLE_TYPES = {str: "VARCHAR", bool: "BOOLEAN", int: "BIGINT", float: "DOUBLE"}


class FieldValues:
    """The types of one field's values, and of the items of its lists."""

    def __init__(self) -> None:
        self.types: set[type] = set()
        self.bits = 0
        # not so if two of its integers might become the same float
        self.fits_floats = True
        self.items: FieldValues | None = None

    def see(self, values: Sequence[Any]) -> None:
        found = set(map(type, values))
        self.types |= found - {type(None)}
        if int in found:
            whole = values if len(found) == 1 else [v for v in values if type(v) is int]
            self.bits = max(self.bits, max(whole).bit_length(), min(whole).bit_length())
            if self.fits_floats and self.bits > _FLOAT_BITS:
                self.fits_floats = all(Decimal(str(float(str(n)))) == n for n in whole)
        if list in found:
            self.items = self.items or FieldValues()
            self.items.see([item for value in values if type(value) is list for item in value])

    def add(self, other: "FieldValues") -> None:
        self.types |= other.types
        self.bits = max(self.bits, other.bits)
        self.fits_floats &= other.fits_floats
        if other.items:
            self.items = self.items or FieldValues()
            self.items.add(other.items)

    @property
    def sql_type(self) -> str:
        if not self.types:
            return NULL
        if self.types == {list} and self.items and self.items.is_exact:
            return (self.items.sql_type if self.items.types else "VARCHAR") + "[]"
        if self.types & {list, dict}:
            return "JSON"
        if self.types == {int} and self.bits > 63:
            return "HUGEINT" if self.bits < 128 else "VARCHAR"
        if self.types == {int, float} and self.fits_floats:
            return "DOUBLE"
        if len(self.types) == 1:
            return _SIMPLE_TYPES[next(iter(self.types))]
        return "VARCHAR"

    @property
    def is_exact(self) -> bool:
        """Whether its SQL type gives each value back in the type that it had."""
        return len(self.types) <= 1 and self.bits < 128 and self.sql_type != "JSON"


class Survey:
    def __init__(self, name: str = "rows") -> None:
        self.name, self.count = name, 0
        self.fields: dict[str, FieldValues] = {}
        # some row holds NaN or an infinity
        self.has_non_finite = False
        self._has_odd_spelling = False
        self._orders: set[tuple[str, ...]] = set()

    @property
    def types(self) -> dict[str, str]:
        return {name: field.sql_type for name, field in self.fields.items()}

    @property
    def is_exact(self) -> bool:
        is_regular = len(self._orders) <= 1 and not self._has_odd_spelling
        return is_regular and all(field.is_exact for field in self.fields.values())

    def see(self, chunk: bytes) -> None:
        import msgspec

        hook = None if self._has_odd_spelling else self._float
        try:
            rows = msgspec.json.Decoder(float_hook=hook).decode_lines(chunk)
        except ValueError:
            lines = enumerate(chunk.split(b"\n")[:-1], self.count + 1)
            rows = [self._odd_row(line, number) for number, line in lines]
        self.count += len(rows)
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

    def add_types(self, other: "Survey") -> None:
        for name, field in other.fields.items():
            self.fields.setdefault(name, FieldValues()).add(field)

    def _float(self, spelling: str) -> float:
        value = float(spelling)
        if "e" in spelling or repr(value) != spelling:
            self._has_odd_spelling = True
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
