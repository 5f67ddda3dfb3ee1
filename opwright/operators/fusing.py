"""Several maps in one worker, so that a row is read and written once for all of them."""

from collections.abc import Callable
from math import isfinite
from typing import Any

from opwright.operators.contract import ContractError, Row, bound_method, input_path
from opwright.operators.loading import build

PLAIN = frozenset((str, int, bool, type(None)))


def fused(steps: list[tuple[str, dict[str, Any], bool, str]]) -> Callable[[Row], Row]:
    """Each has its source, its options, whether it may change the row in place, and perhaps a
    quicker source, whose map sets the fields itself and returns the row."""
    methods = [_method(*step) for step in steps]

    def run(row: Row) -> Row:
        for method in methods:
            if (fields := method(row)) is row:
                continue
            # for one or two fields this is quicker than `|=`
            for name, value in fields.items():
                row[name] = value if type(value) in PLAIN else as_read(value)
        return {}

    return run


def _method(
    source: str, options: dict[str, Any], edits_row: bool, quicker: str
) -> Callable[[Row], Row]:
    operator = build(quicker or source, "<step>", options, None)
    has_path = input_path(operator)
    if quicker and has_path:
        operator = build(source, "<step>", options, None)
    method = bound_method(operator, "MapOperator")
    if not (edits_row or has_path):
        return method

    def whole(row: Row) -> Row:
        fields: Row = method(row)
        return row | fields

    return whole


def as_read(value: Any) -> Any:
    """A copy, as the next step would read it from JSON. What is in doubt is left to JSON itself."""
    kind = type(value)
    if kind in PLAIN or (kind is float and isfinite(value)):
        return value
    if kind is list or kind is tuple:
        return [as_read(item) for item in value]
    if kind is dict and all(type(key) is str for key in value):
        return {key: as_read(item) for key, item in value.items()}
    raise ContractError("It is not plain JSON.")
