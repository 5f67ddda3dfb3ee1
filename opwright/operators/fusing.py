"""Several maps in one worker, so that a row is read and written once for all of them."""

from collections.abc import Callable
from math import isfinite
from typing import Any

from opwright.operators.contract import ContractError, Row, bound_method, input_path
from opwright.operators.loading import build

_PLAIN = frozenset((str, int, bool, type(None)))


def fused(steps: list[tuple[str, dict[str, Any], bool]]) -> Callable[[Row], Row]:
    """Each has its source, its options, and whether it may change the row in place."""
    methods = []
    for source, options, edits_row in steps:
        operator = build(source, "<step>", options, None)
        method = bound_method(operator, "MapOperator")
        methods.append(_whole(method) if edits_row or input_path(operator) else method)

    def run(row: Row) -> Row:
        for method in methods:
            fields = method(row)
            # for one or two fields this is quicker than `|=`
            for name in fields:
                value = fields[name]
                if type(value) not in _PLAIN and not (type(value) is float and isfinite(value)):
                    value = _as_read(value)
                row[name] = value
        return {}

    return run


def _whole(method: Callable[[Row], Row]) -> Callable[[Row], Row]:
    def run(row: Row) -> Row:
        fields = method(row)
        return row | fields

    return run


def _as_read(value: Any) -> Any:
    """A copy, as the next step would read it from JSON. What is in doubt is left to JSON itself."""
    kind = type(value)
    if kind in _PLAIN or (kind is float and isfinite(value)):
        return value
    if kind is list or kind is tuple:
        return [_as_read(item) for item in value]
    if kind is dict and all(type(key) is str for key in value):
        return {key: _as_read(item) for key, item in value.items()}
    raise ContractError("It is not plain JSON.")
