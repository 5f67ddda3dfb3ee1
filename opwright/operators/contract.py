"""What each base's method must return. The sandbox and `load` both go through here."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from opwright.operators.paths import reaches_items, through_path

Row = dict[str, Any]

METHODS = {
    "MapOperator": "map",
    "FilterOperator": "keep",
    "ExpandOperator": "expand",
    "StreamOperator": "transform",
}
# a table operator is written with a method of its own, and from outside is a stream
WRITTEN_METHODS = METHODS | {"TableOperator": "query"}
# where a loaded operator has its method without the checks that a caller's own call needs
BARE_METHOD = "_opwright_method"


class RejectRow(Exception):
    """Raise this to set one row aside on purpose; the argument is the reason."""


class ContractError(TypeError):
    """The operator breaks the rules of its base."""


class QueryMemoryError(ContractError):
    """DuckDB has run out of memory."""


def mapped(row: Row, fields: object) -> Row:
    if not isinstance(fields, dict):
        raise ContractError(
            f"map returned {_describe(fields)}. It must return a dict of the fields to add or "
            'replace, such as {"name": value}, or {} to leave the row as it is.'
        )
    row.update(fields)
    return row


def kept(answer: Any) -> bool:
    # `text and len(text) > 3` gives "" for an empty text, and numpy has a bool of its own
    if answer is not None and (not answer or answer == 1):
        return bool(answer)
    raise ContractError(
        f"keep returned {_describe(answer)}. It must return True to keep the row or False to "
        "drop it, on every path; wrap a test in bool(...)."
    )


def whole_rows(rows: object, method: str) -> Iterator[Row]:
    if isinstance(rows, Mapping | str) or not isinstance(rows, Iterable):
        raise ContractError(
            f"{method} returned {_describe(rows)}. It must yield rows, or return a list of them."
        )
    for row in rows:
        if not isinstance(row, dict):
            raise ContractError(
                f"{method} gave {_describe(row)} as a row. Each row must be a dict, "
                'such as {**row, "name": value}.'
            )
        yield row


def bound_method(operator: object, base: str) -> Callable[[Any], Any]:
    name = BARE_METHOD if hasattr(operator, BARE_METHOD) else METHODS[base]
    method: Callable[[Any], Any] = getattr(operator, name)
    path = input_path(operator)
    return through_path(method, base, path) if path else method


def input_path(operator: object) -> str:
    """Its `input_key` if that is a path, such as `meta.src`."""
    path = getattr(operator, "input_key", None)
    return path if isinstance(path, str) and ("." in path or reaches_items(path)) else ""


def _describe(value: object) -> str:
    return "None" if value is None else f"a {type(value).__name__} ({value!r:.60})"
