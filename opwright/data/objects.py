"""Rows from Python values: iterables of dicts, DataFrames, and what Parquet and xlsx hold."""

import base64
import json
from collections.abc import Iterable, Iterator, Mapping
from datetime import timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID

from opwright.data.json_text import parse_line
from opwright.data.records import TOO_DEEP, Record, Unreadable, first_repeated
from opwright.errors import InputError
from opwright.text import cut, show

# the json module itself turns these into text
_KEY_TYPES = (str, int, float, type(None))


def read_objects(data: Any) -> Iterator[Record | Unreadable]:
    if hasattr(data, "itertuples"):
        data = _pandas_rows(data)
    elif hasattr(data, "iter_rows"):
        data = data.iter_rows(named=True)
    elif hasattr(data, "to_batches"):
        data = (row for batch in data.to_batches(1024) for row in batch.to_pylist())
    elif isinstance(data, Mapping | bytes) or not isinstance(data, Iterable):
        raise InputError("The data must be a path, a list of dicts or a DataFrame.")
    return (from_object(number, row) for number, row in enumerate(data, 1))


def _pandas_rows(frame: Any) -> Iterator[dict[Any, Any]]:
    # a named index, as groupby and set_index leave, is data; a row count is not
    index = [name for name in frame.index.names if name is not None and name not in frame.columns]
    names = [*index, *frame.columns]
    if len(set(names)) < len(names):
        twice = first_repeated(names)
        raise InputError(f"The DataFrame has two columns named {twice!r}. Rename one.")
    for start in range(0, len(frame), 4096):
        part = frame.iloc[start : start + 4096]
        columns = [part.index.get_level_values(name) for name in index]
        columns += [column for _, column in part.items()]
        for values in zip(*map(_pandas_values, columns), strict=True):
            yield dict(zip(names, values, strict=True))


def _pandas_values(column: Any) -> list[Any]:
    # pandas marks a gap with NaN even among texts, where it can only mean null
    if column.dtype.kind == "f":
        return list(column.tolist())
    gaps = column.isna().tolist()
    return [None if gap else value for value, gap in zip(column.tolist(), gaps, strict=True)]


def from_object(number: int, row: Any) -> Record | Unreadable:
    try:
        if isinstance(row, Mapping) and not all(isinstance(key, _KEY_TYPES) for key in row):
            row = {key if isinstance(key, _KEY_TYPES) else _plain(key): row[key] for key in row}
        return parse_line(number, _encode(row).encode(errors="backslashreplace"))
    except RecursionError:
        return Unreadable(number, "", TOO_DEEP)
    except (TypeError, ValueError) as error:
        content = cut(ascii(row), 2000) if isinstance(error, TypeError) else ""
        return Unreadable(
            number, content, f"is not JSON{_where(row)}: {error}. Convert that value."
        )


def _where(row: Any) -> str:
    for name in row if isinstance(row, Mapping) else ():
        try:
            _encode(row[name])
        except (TypeError, ValueError):
            return f" in the field {show(str(name), 60)}"
    return ""


def _plain(value: Any) -> Any:
    """What stands for a value that the json module does not know."""
    if isinstance(value, Mapping):
        return dict(value)
    kind = type(value).__name__
    if kind in ("NAType", "NaTType"):
        return None
    if isinstance(value, Decimal):
        # as text, because a float would drop digits
        return format(value, "f") if abs(value.adjusted()) < 100 else str(value)
    if isinstance(value, bytes | bytearray):
        return base64.b64encode(value).decode()
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, UUID) or kind in ("Period", "Interval"):
        return str(value)
    if hasattr(value, "isoformat"):
        return value.isoformat()
    if hasattr(value, "tolist"):
        return _from_numpy(value)
    raise TypeError(f"it holds a {kind}")


def _from_numpy(value: Any) -> Any:
    kind = getattr(getattr(value, "dtype", None), "kind", None)
    # tolist() would give nanosecond times as bare integers
    if kind not in ("M", "m"):
        return float(value) if kind == "f" and not value.ndim else value.tolist()
    if value.ndim:
        return list(value)
    if str(value) == "NaT":
        return None
    if kind == "m":
        return float(value / type(value)(1, "s"))
    return str(value).removesuffix(".000000000").removesuffix(".000000").removesuffix(".000")


_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False, default=_plain).encode
