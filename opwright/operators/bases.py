"""The four kinds of operator, and what calling or chaining one does in the caller's process."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from typing import Any

from opwright.operators.contract import RejectRow, bound_method, kept, mapped, whole_rows

Row = dict[str, Any]


class Operator:
    uses_llm = False
    llm_serving: Any = None

    def __call__(self, rows: Iterable[Row]) -> Iterator[Row]:
        """Yield the output rows, leaving the caller's rows as they were."""
        raise NotImplementedError

    def __rshift__(self, other: "Operator") -> "Operator":
        return Chain(self, other) if isinstance(other, Operator) else NotImplemented


class Chain(Operator):
    def __init__(self, first: Operator, second: Operator) -> None:
        self.first, self.second = first, second
        self.uses_llm = first.uses_llm or second.uses_llm

    def __call__(self, rows: Iterable[Row]) -> Iterator[Row]:
        return self.second(self.first(rows))


class MapOperator(Operator):
    """One row in, one row out."""

    def map(self, row: Row) -> Row:
        """Return the fields to add or replace. Others stay, unless deleted from `row`."""
        raise NotImplementedError

    def __call__(self, rows: Iterable[Row]) -> Iterator[Row]:
        method = bound_method(self, "MapOperator")
        return _each(rows, lambda row: [mapped(row, method(row))])


class FilterOperator(Operator):
    """Keeps or drops each row."""

    def keep(self, row: Row) -> bool:
        """Return True to keep the row. A kept row goes on as it came in."""
        raise NotImplementedError

    def __call__(self, rows: Iterable[Row]) -> Iterator[Row]:
        method = bound_method(self, "FilterOperator")
        return _each(rows, lambda row: [row] if kept(method(deepcopy(row))) else [])


class ExpandOperator(Operator):
    """One row in, none or many out."""

    def expand(self, row: Row) -> Iterable[Row]:
        """Yield whole rows."""
        raise NotImplementedError

    def __call__(self, rows: Iterable[Row]) -> Iterator[Row]:
        method = bound_method(self, "ExpandOperator")
        return _each(rows, lambda row: [deepcopy(r) for r in whole_rows(method(row), "expand")])


class StreamOperator(Operator):
    """Sees all rows in order, so it may keep state: dedup, group, sort."""

    def transform(self, rows: Iterable[Row]) -> Iterable[Row]:
        """Yield whole rows. `rows` can be read only once."""
        raise NotImplementedError

    def __call__(self, rows: Iterable[Row]) -> Iterator[Row]:
        method = bound_method(self, "StreamOperator")
        for row in whole_rows(method(map(deepcopy, rows)), "transform"):
            yield deepcopy(row)


BASES = (MapOperator, FilterOperator, ExpandOperator, StreamOperator)


def _each(rows: Iterable[Row], step: Callable[[Row], list[Row]]) -> Iterator[Row]:
    for number, row in enumerate(rows, 1):
        try:
            yield from step(deepcopy(row))
        except RejectRow as reason:
            warnings.warn(f"row {number} was set aside: {reason}", stacklevel=2)
