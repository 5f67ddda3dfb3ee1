"""Arrow's single values as JSON, and back. Times go as counts: Python has no nanoseconds."""

import base64
import json
import struct
from array import array
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, timedelta, timezone, tzinfo
from decimal import Context, Decimal
from functools import cache, partial
from typing import Any, NamedTuple
from uuid import UUID

import pyarrow as pa
from pyarrow import types

_NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
_EPOCH, _MICROSECOND = datetime(1970, 1, 1), timedelta(microseconds=1)
_UTC_EPOCH = _EPOCH.replace(tzinfo=timezone.utc)
_FLOAT_CODES = {16: "e", 32: "f", 64: "d"}


class Scalar(NamedTuple):
    # what pyarrow gives to `read`, and takes from `write`, as a Python value
    raw: pa.DataType
    # None where that is JSON already
    read: Callable[[Any], Any] | None
    write: Callable[[Any], Any]

    def holds(self, value: Any) -> bool:
        """Whether it would read back as the same."""
        try:
            back = self.read(self.write(value)) if self.read else self.write(value)
        except (ValueError, TypeError, AttributeError, ArithmeticError, struct.error):
            return False
        if isinstance(back, float) and type(value) in (int, float):
            return bool(back == value or value != value)
        return type(back) is type(value) and back == value


@cache
def scalar(type: pa.DataType) -> Scalar | None:
    """None for a type that holds other values, or that Parquet does not have."""
    if isinstance(type, pa.JsonType):
        return Scalar(type.storage_type, json.loads, _json_text)
    if isinstance(type, pa.UuidType):
        return Scalar(type.storage_type, lambda b: str(UUID(bytes=b)), lambda t: UUID(t).bytes)
    if isinstance(type, pa.Bool8Type):
        return Scalar(type.storage_type, bool, int)
    if types.is_boolean(type):
        return Scalar(type, None, bool)
    if types.is_integer(type):
        return Scalar(type, None, partial(_integer, type.bit_width, types.is_signed_integer(type)))
    if types.is_floating(type):
        return Scalar(type, None, partial(_narrowed, _FLOAT_CODES[type.bit_width]))
    if is_text(type):
        return Scalar(type, None, str)
    if is_bytes(type):
        return Scalar(type, lambda raw: base64.b64encode(raw).decode(), partial(_bytes, type))
    if types.is_decimal(type):
        return Scalar(type, lambda raw: format(raw, "f"), partial(_decimal, type))
    if types.is_date(type):
        return Scalar(type, date.isoformat, date.fromisoformat)
    if types.is_timestamp(type):
        step, zone = _NANOSECONDS[type.unit], type.tz
        return Scalar(pa.int64(), partial(_moment, step, zone), partial(_count, step))
    if types.is_time(type):
        step, raw = _NANOSECONDS[type.unit], pa.int32() if types.is_time32(type) else pa.int64()
        return Scalar(raw, partial(_time, step), lambda text: _count(step, f"1970-01-01T{text}"))
    if types.is_duration(type):
        parts = 10**9 // _NANOSECONDS[type.unit]
        return Scalar(pa.int64(), lambda count: count / parts, partial(_duration, parts))
    return None


def holds_all(type: pa.DataType, values: list[Any]) -> bool:
    """They are all of one Python type."""
    first, own = values[0], scalar(type)
    if isinstance(first, float) and type == pa.float64():
        return True
    if isinstance(first, float) and type == pa.float32() and array("f", values).tolist() == values:
        return True
    if isinstance(first, int) and types.is_integer(type):
        values = [min(values), max(values)]
    return own is not None and all(map(own.holds, set(values)))


def is_text(type: pa.DataType) -> bool:
    return type in (pa.string(), pa.large_string(), pa.string_view())


def is_bytes(type: pa.DataType) -> bool:
    sized = types.is_fixed_size_binary(type)
    return sized or type in (pa.binary(), pa.large_binary(), pa.binary_view())


def _json_text(value: Any) -> str:
    # a lone surrogate becomes its JSON escape
    return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace").decode()


def _integer(bits: int, signed: bool, value: int) -> int:
    least = -(1 << bits - 1) if signed else 0
    if not least <= value < least + (1 << bits):
        raise OverflowError
    return int(value)


def _narrowed(code: str, value: float) -> float:
    return float(struct.unpack(code, struct.pack(code, value))[0])


def _bytes(type: pa.DataType, text: str) -> bytes:
    raw = base64.b64decode(text)
    if types.is_fixed_size_binary(type) and len(raw) != type.byte_width:
        raise ValueError
    return raw


def _decimal(type: pa.DataType, text: str) -> Decimal:
    context = Context(type.precision)
    number = context.quantize(Decimal(text), Decimal(1).scaleb(-type.scale))
    if not number.is_finite():
        raise ValueError
    # there is no negative zero
    return context.plus(number)


def _duration(parts: int, seconds: float) -> int:
    return _integer(64, True, round(Decimal(repr(seconds)) * parts))


@cache
def _zone(name: str) -> tzinfo:
    zone: tzinfo = pa.scalar(0, pa.timestamp("s", name)).as_py().tzinfo
    return zone


def _moment(step: int, zone: str | None, count: int) -> str:
    microseconds, rest = divmod(count * step, 1000)
    moment = (_UTC_EPOCH if zone else _EPOCH) + microseconds * _MICROSECOND
    if zone:
        # east of Greenwich, the end of 9999 is in the year 10000
        with suppress(OverflowError):
            moment = moment.astimezone(_zone(zone))
    if not rest:
        return moment.isoformat()
    text = moment.isoformat(timespec="microseconds")
    return f"{text[:26]}{rest:03}{text[26:]}"


def _time(step: int, count: int) -> str:
    return _moment(step, None, count).partition("T")[2]


def _count(step: int, text: str) -> int:
    # nanoseconds start after 2024-01-02T03:04:05.123456
    rest = text[26:29].isdigit() and text[19] == "."
    moment = datetime.fromisoformat(text[:26] + text[29:] if rest else text)
    epoch = _UTC_EPOCH if moment.tzinfo else _EPOCH
    nanoseconds = (moment - epoch) // _MICROSECOND * 1000 + (int(text[26:29]) if rest else 0)
    return _integer(64, True, nanoseconds // step)
