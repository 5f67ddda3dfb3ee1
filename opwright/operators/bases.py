"""The four kinds of operator, and what calling or chaining one does in the caller's process."""

import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from typing import Any

from opwright.operators.contract import RejectRow, bound_method, kept, mapped, whole_rows

Row = dict[str, Any]


class Output(Iterator[Row]):
    """The rows that come of calling an operator, made as they are read."""

    def __init__(self, rows: Iterator[Row], *rejects: list[Row]) -> None:
        self._rows, self._rejects = rows, rejects

    def __next__(self) -> Row:
        return next(self._rows)

    @property
    def rejects(self) -> list[Row]:
        """The rows that have been set aside so far, each with its line, operator and reason."""
        return [entry for entries in self._rejects for entry in entries]


class Operator:
    uses_llm = False
    llm_serving: Any = None
    # the rows of each side table, by its name
    tables: Any = None

    def __call__(self, rows: Iterable[Row]) -> Output:
        """Yield the output rows, leaving the caller's rows as they were."""
        raise NotImplementedError

    def __rshift__(self, other: "Operator") -> "Operator":
        return Chain(self, other) if isinstance(other, Operator) else NotImplemented


class Chain(Operator):
    def __init__(self, first: Operator, second: Operator) -> None:
        self.first, self.second = first, second
        self.uses_llm = first.uses_llm or second.uses_llm

    def __call__(self, rows: Iterable[Row]) -> Output:
        first = self.first(rows)
        second = self.second(first)
        return Output(second, *getattr(first, "_rejects", ()), *getattr(second, "_rejects", ()))


class MapOperator(Operator):
    """One row in, one row out."""

    def map(self, row: Row) -> Row:
        """Return the fields to add or replace. Others stay, unless deleted from `row`."""
        raise NotImplementedError

    def __call__(self, rows: Iterable[Row]) -> Output:
        method = bound_method(self, "MapOperator")
        return _each(self, rows, lambda row: [mapped(row, method(row))])


class FilterOperator(Operator):
    """Keeps or drops each row."""

    def keep(self, row: Row) -> bool:
        """Return True to keep the row. A kept row goes on as it came in."""
        raise NotImplementedError

    def __call__(self, rows: Iterable[Row]) -> Output:
        method = bound_method(self, "FilterOperator")
        return _each(self, rows, lambda row: [row] if kept(method(deepcopy(row))) else [])


class ExpandOperator(Operator):
    """One row in, none or many out."""

    def expand(self, row: Row) -> Iterable[Row]:
        """Yield whole rows."""
        raise NotImplementedError

    def __call__(self, rows: Iterable[Row]) -> Output:
        method = bound_method(self, "ExpandOperator")
        return _each(
            self, rows, lambda row: [deepcopy(r) for r in whole_rows(method(row), "expand")]
        )


class StreamOperator(Operator):
    """Sees all rows in order, so it may keep state: dedup, group, sort.

    It may let its rows be split up, with `partition_by` or `linked_by`.
    """

    def transform(self, rows: Iterable[Row]) -> Iterable[Row]:
        """Yield whole rows. `rows` can be read only once."""
        raise NotImplementedError

    def __call__(self, rows: Iterable[Row]) -> Output:
        method = bound_method(self, "StreamOperator")

        def transformed() -> Iterator[Row]:
            yield from map(deepcopy, whole_rows(method(map(deepcopy, rows)), "transform"))

        return Output(transformed())


BASES = (MapOperator, FilterOperator, ExpandOperator, StreamOperator)


def warn_every_time(message: str, depth: int) -> None:
    """`warnings.warn` says a thing once for each line of code, and so not for the next batch."""
    caller = sys._getframe(1)
    for _ in range(depth):
        caller = caller.f_back or caller
    module = caller.f_globals.get("__name__", "")
    warnings.warn_explicit(message, UserWarning, caller.f_code.co_filename, caller.f_lineno, module)


def _each(operator: Operator, rows: Iterable[Row], step: Callable[[Row], list[Row]]) -> Output:
    rejects: list[Row] = []

    def outputs() -> Iterator[Row]:
        for number, row in enumerate(rows, 1):
            try:
                yield from step(deepcopy(row))
            except RejectRow as reason:
                entry = {"line": number, "operator": type(operator).__name__, "reason": str(reason)}
                rejects.append({**entry, "row": deepcopy(row)})
                message = f"row {number} was set aside: {reason}. It is in the result's .rejects"
                warn_every_time(message, depth=2)

    return Output(outputs(), rejects)
