"""Rows to and from JSON, quickly and exactly.

msgspec reads and orjson writes. Each raises on what it cannot do exactly (NaN and lone surrogates,
integers past 64 bits), and only those rows take the slow path.
"""

import json
import math
from enum import Enum
from typing import Any
from uuid import UUID

import msgspec
import orjson

from opwright.operators.contract import ContractError, Row

quick_decode = msgspec.json.Decoder(dict).decode
OPTIONS = (
    orjson.OPT_APPEND_NEWLINE | orjson.OPT_PASSTHROUGH_DATETIME | orjson.OPT_PASSTHROUGH_DATACLASS
)


class _FromInput(float):
    """NaN or an infinity that was read, not made, and so goes out as it came in."""

    spelling: str


def _number(spelling: str) -> float:
    value = float(spelling)
    if math.isfinite(value):
        return value
    marked = _FromInput(value)
    marked.spelling = spelling
    return marked


def decode(line: bytes) -> Row:
    try:
        return quick_decode(line)
    except ValueError:
        row = json.loads(line.decode(), parse_constant=_number, parse_float=_number)
    if not isinstance(row, dict):
        raise ValueError("the line is not a JSON object")
    return row


def encode(row: Row) -> bytes:
    """One line, with its newline."""
    try:
        line = orjson.dumps(row, None, OPTIONS)
    except TypeError:
        return _encode_slowly(row)
    return confirmed(line, row) if line.partition(b"null")[1] else line


def confirmed(line: bytes, row: Row) -> bytes:
    """orjson writes NaN as null without a word, so a line that holds a null is read back."""
    return line if orjson.loads(line) == row else _encode_slowly(row)


def _encode_slowly(row: Row) -> bytes:
    try:
        return orjson.dumps(_strict(row, ""), None, OPTIONS)
    except (RecursionError, orjson.JSONEncodeError) as error:
        raise ContractError(f"The row cannot be written as JSON: {error}.") from None


def _strict(value: Any, field: str) -> Any:
    if isinstance(value, _FromInput):
        return orjson.Fragment(value.spelling)
    if value is None or isinstance(value, bool | UUID | Enum):
        return value
    if isinstance(value, str | int) or isinstance(value, float) and math.isfinite(value):
        return orjson.Fragment(_scalar(value))
    if isinstance(value, list | tuple):
        return [_strict(item, f"{field}[]") for item in value]
    if isinstance(value, dict):
        prefix = f"{field}." if field else ""
        for key in value:
            if not isinstance(key, str):
                raise ContractError(
                    f"The key {key!r:.60} in {f'the field {field!r}' if field else 'the row'} "
                    "is not text, as JSON keys must be. Use str(key)."
                )
        items = (
            _scalar(key) + b":" + orjson.dumps(_strict(item, prefix + key))
            for key, item in value.items()
        )
        return orjson.Fragment(b"{" + b",".join(items) + b"}")
    if type(value).__module__ == "numpy" and hasattr(value, "tolist"):
        plain = value.tolist()
        if type(plain).__module__ != "numpy" and value.dtype.kind not in "mM":
            return _strict(plain, field)
    what = repr(value) if isinstance(value, float) else f"a {type(value).__name__}"
    raise ContractError(
        f"The field {field!r} holds {what}, which is not JSON. Give a str, a finite number, "
        "a bool, None, a list or a dict: isoformat() for a date, sorted() for a set, "
        "float() for a Decimal, None for a missing number."
    )


def _scalar(value: str | int | float) -> bytes:
    try:
        return orjson.dumps(value)
    except TypeError:
        return json.dumps(value).encode()
