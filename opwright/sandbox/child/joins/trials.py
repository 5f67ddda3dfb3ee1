"""Runs an operator on single rows, with rows of our choice in one of its side tables."""

import json
from collections.abc import Callable
from copy import deepcopy
from functools import partial
from typing import Any, NamedTuple, NoReturn

from opwright.operators.bases import Operator
from opwright.operators.contract import Row, bound_method, kept, mapped
from opwright.operators.loading import base_of, build
from opwright.operators.side_tables import SideTables
from opwright.sandbox.child.faults import FILENAME


class Outcome(NamedTuple):
    """Its rows as text, or what it raised."""

    rows: tuple[str, ...] = ()
    fault: str = ""


# takes one row, or none
Trial = Callable[[list[Row]], Outcome]


class NoModel:
    """A call ends the row with its prompt as the fault, so that prompts can be told apart."""

    def __getattr__(self, name: str) -> Callable[..., NoReturn]:
        def call(*arguments: Any, **named: Any) -> NoReturn:
            raise RuntimeError(repr((arguments, named)))

        return call


class Trials:
    def __init__(self, source: str, options: Row, tables: SideTables, name: str) -> None:
        self._source, self._options, self._tables, self._name = source, options, tables, name

    def with_table(self, partners: list[Row]) -> Trial:
        lines = "".join(json.dumps(row) + "\n" for row in partners).encode()
        operator: Operator | None = None

        def trial(rows: list[Row]) -> Outcome:
            nonlocal operator
            try:
                # a stream may keep state from one run to the next
                if operator is None or base_of(operator) == "StreamOperator":
                    tables = _OneReplaced(self._tables, self._name, lines)
                    operator = build(self._source, FILENAME, self._options, NoModel(), tables)
                return Outcome(tuple(map(repr, _output(operator, deepcopy(rows)))))
            except (Exception, SystemExit) as error:
                return Outcome(fault=repr(error))

        return trial


class _OneReplaced(SideTables):
    """The others are read only once for all trials."""

    def __init__(self, real: SideTables, name: str, lines: bytes) -> None:
        super().__init__({**real.lines, name: partial(list, [lines])})
        self._real, self._name = real, name

    def __getitem__(self, name: str) -> list[Row]:
        return super().__getitem__(name) if name == self._name else self._real[name]


def _output(operator: Operator, rows: list[Row]) -> list[Row]:
    base = base_of(operator)
    method = bound_method(operator, base)
    if base == "MapOperator":
        return [mapped(row, method(row)) for row in rows]
    if base == "FilterOperator":
        return [row for row in rows if kept(method(row))]
    if base == "ExpandOperator":
        return [made for row in rows for made in method(row)]
    return list(method(iter(rows)))
