"""The types that a user declares for a table's columns, and reading a cell as one."""

import json
import math
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from opwright.data.cells import is_empty
from opwright.errors import InputError
from opwright.text import show

# each column's name with its type's, sorted
Declared = tuple[tuple[str, str], ...]

# 3.0 is how pandas writes a whole number in a column that has gaps
_WHOLE = re.compile(r"([-+]?\d+)(\.0*)?")
_NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?")
_NOT_FINITE = re.compile(r"nan|[-+]?inf(inity)?", re.IGNORECASE)


def _int(text: str) -> int:
    if not (found := _WHOLE.fullmatch(text)):
        raise ValueError(text)
    return int(found[1])


def _float(text: str) -> float:
    if _NOT_FINITE.fullmatch(text) or (_NUMBER.fullmatch(text) and math.isfinite(float(text))):
        return float(text)
    raise ValueError(text)


def _bool(text: str) -> bool:
    if text.lower() in ("true", "t", "yes", "y", "1"):
        return True
    if text.lower() in ("false", "f", "no", "n", "0"):
        return False
    raise ValueError(text)


class Type(NamedTuple):
    parse: Callable[[str], Any]
    # reads on from "is not"
    wanted: str
    # pyarrow's name for it
    arrow: str


TYPES = {
    "int": Type(_int, "a whole number like -1200", "int64"),
    "float": Type(_float, "a number like -1200.5", "float64"),
    "bool": Type(_bool, "true, false, yes, no, 1 or 0", "bool"),
    "text": Type(str, "text", "string"),
}


def declared(types: Mapping[str, str | type] | Iterable[tuple[str, str]] | None) -> Declared:
    try:
        given: dict[str, Any] = dict(types or ())
    except (TypeError, ValueError):
        raise InputError('types must be a dict, like {"qty": "int"}.') from None
    pairs = []
    for column, kind in given.items():
        name = kind.__name__ if isinstance(kind, type) else str(kind)
        name = "text" if name == "str" else name
        if name not in TYPES:
            raise InputError(
                f"The type of {show(str(column), 60)} is given as {show(name, 60)}. "
                f"Give one of {', '.join(TYPES)}."
            )
        pairs.append((str(column), name))
    return tuple(sorted(pairs))


def as_declared(value: Any, kind: str) -> Any:
    """Raises ValueError if it does not fit. A sheet's value may have a type already."""
    if kind == "text" and isinstance(value, str):
        return str(value)
    if is_empty(value):
        return None
    text = json.dumps(value) if isinstance(value, bool) else str(value)
    return TYPES[kind].parse(text.strip())
