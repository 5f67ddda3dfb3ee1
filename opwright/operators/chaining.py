"""Runs a job's steps inside one exported operator."""

import logging
from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from typing import Any

from opwright.operators.contract import RejectRow, Row, bound_method, kept, mapped, whole_rows
from opwright.operators.inputs import InputWatch, Need, watched


class ChainedStep:
    def __init__(self, name: str, base: str, needs: list[Need], operator: Any) -> None:
        self.name, self.base, self.needs = name, base, needs
        self.method: Callable[[Any], Any] = bound_method(operator, base)

    def one(self, row: Row) -> list[Row]:
        if self.base == "MapOperator":
            return [mapped(row, self.method(row))]
        if self.base == "FilterOperator":
            return [row] if kept(self.method(deepcopy(row))) else []
        return [deepcopy(piece) for piece in whole_rows(self.method(row), "expand")]

    def many(self, rows: Iterable[Row], rejects: list[Row]) -> Iterator[Row]:
        rows = watched(rows, InputWatch(self.name, self.needs), ValueError)
        if self.base == "StreamOperator":
            yield from map(deepcopy, whole_rows(self.method(rows), "transform"))
            return
        for row in rows:
            yield from self.attempt(row, rejects)

    def attempt(self, row: Row, rejects: list[Row]) -> list[Row]:
        try:
            return self.one(deepcopy(row))
        except RejectRow as reason:
            logging.getLogger(__name__).warning("%s set a row aside: %r", self.name, reason)
            rejects.append({"step": self.name, "reason": str(reason), "row": row})
            return []


def step_operator(cls: Any, options: dict[str, Any], serving: Any, tables: Any) -> Any:
    cls.llm_serving = serving
    if tables is not None:
        cls.tables = tables
    operator = cls(**options)
    object.__setattr__(operator, "llm_serving", serving)
    if tables is not None and hasattr(operator, "prepare"):
        operator.prepare()
    return operator


def through_steps(steps: list[ChainedStep], row: Row, rejects: list[Row]) -> list[Row]:
    """One piece of a row can be set aside, and the others go on."""
    rows = [deepcopy(row)]
    for step in steps:
        if len(rows) == 1:
            rows = step.one(rows[0])
        else:
            rows = [made for given in rows for made in step.attempt(given, rejects)]
    return rows


def changed_by(steps: list[ChainedStep], row: Row) -> Row:
    """What a map returns, where every step is a map."""
    (made,) = through_steps(steps, row, [])
    for name in row.keys() - made.keys():
        del row[name]
    return made
