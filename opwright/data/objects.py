"""Rows from Python values: iterables of dicts, DataFrames, and what Parquet and xlsx hold."""

import base64
import json
from collections.abc import Iterable, Iterator, Mapping
from datetime import timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID

from opwright.data.records import MAX_NESTING, TOO_DEEP, Record, Unreadable, checked, first_repeated
from opwright.errors import InputError
from opwright.text import cut, show

_JSON_TYPES = frozenset((str, int, float, bool, type(None)))
_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


def read_objects(data: Any) -> Iterator[Record | Unreadable]:
    if (
        package_of(type(data)) == "datasets"
        and hasattr(data, "num_rows")
        and hasattr(data, "features")
    ):
        # as stored: its own format would give tensors and decoded images
        data = data.with_format("arrow")[:]
    if hasattr(data, "itertuples"):
        data = _pandas_rows(data)
    elif hasattr(data, "iter_rows"):
        data = data.iter_rows(named=True)
    elif hasattr(data, "to_batches"):
        data = (row for batch in data.to_batches(1024) for row in batch.to_pylist())
    elif isinstance(data, Mapping | bytes) or not isinstance(data, Iterable):
        raise InputError("The data must be a path, a list of dicts or a DataFrame.")
    return (from_object(number, row) for number, row in enumerate(data, 1))


def package_of(cls: type) -> str:
    return cls.__module__.partition(".")[0]


def index_fields(frame: Any) -> list[Any]:
    """In pandas, a named index, as groupby and set_index leave, is data; a row count is not."""
    return [name for name in frame.index.names if name is not None and name not in frame.columns]


def _pandas_rows(frame: Any) -> Iterator[dict[Any, Any]]:
    index = index_fields(frame)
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
        value = _plain(row, 0)
        return checked(number, value, _encode(value))
    except RecursionError:
        return Unreadable(number, "", TOO_DEEP)
    except (TypeError, ValueError) as error:
        content = cut(ascii(row), 2000) if isinstance(error, TypeError) else ""
        return Unreadable(number, content, f"is not JSON: {error}. Convert that value.")


def _plain(value: Any, depth: int, field: str | None = None) -> Any:
    if type(value) in _JSON_TYPES:
        return value
    if depth > MAX_NESTING:
        raise RecursionError
    # the usual row needs nothing but a copy
    if (
        type(value) is dict
        and _JSON_TYPES.issuperset(map(type, value.values()))
        and {str}.issuperset(map(type, value))
    ):
        return value.copy()
    if isinstance(value, Mapping):
        names = [field_name(key) for key in value]
        if len(set(names)) < len(names):
            twice = first_repeated(names)
            raise TypeError(f"two fields are both named {show(twice, 60)} as text")
        pairs = zip(names, value.values(), strict=True)
        return {name: _plain(item, depth + 1, field or name) for name, item in pairs}
    if isinstance(value, list | tuple):
        return [_plain(item, depth + 1, field) for item in value]
    if isinstance(value, str | int | float):
        return json.loads(json.dumps(value))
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
        return _plain(_from_numpy(value), depth + 1, field)
    raise TypeError(f"{show(field, 60) if field else 'it'} holds a {kind}")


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


def field_name(key: Any) -> str:
    if type(key) is str:
        return key
    name = _plain(key, 1)
    return name if isinstance(name, str) else json.dumps(name, ensure_ascii=False)
