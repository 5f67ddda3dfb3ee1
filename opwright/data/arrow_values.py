"""Arrow's columns as JSON values, and back, however they are nested."""

import json
from collections.abc import Callable, Iterator
from typing import Any

import pyarrow as pa
from pyarrow import types

from opwright.data.arrow_scalars import is_text, scalar

# marks in a field's metadata, for what its type alone would lose: that each null stands for a key
# which the object did not have, and that each whole float stands for an integer
ABSENT, WHOLE = b"opwright.null_is_absent", b"opwright.whole_is_integer"

# of a value that is not null
Convert = Callable[[Any], Any]


def is_marked(field: pa.Field, mark: bytes) -> bool:
    return mark in (field.metadata or ())


def is_list(type: pa.DataType) -> bool:
    return bool(types.is_list(type) or types.is_large_list(type) or types.is_fixed_size_list(type))


def list_like(type: pa.DataType, item: pa.Field) -> pa.DataType:
    if types.is_fixed_size_list(type):
        return pa.list_(item, type.list_size)
    return pa.large_list(item) if types.is_large_list(type) else pa.list_(item)


def unwrapped(type: pa.DataType) -> pa.DataType:
    """The type of the values in a dictionary, or in an extension that means nothing to us."""
    if types.is_dictionary(type):
        return unwrapped(type.value_type)
    is_known = isinstance(type, pa.JsonType | pa.UuidType | pa.Bool8Type)
    if isinstance(type, pa.BaseExtensionType) and not is_known:
        return unwrapped(type.storage_type)
    return type


def types_in(type: pa.DataType) -> Iterator[pa.DataType]:
    """Itself, and all that are inside it."""
    yield type
    inner = unwrapped(type)
    if inner != type:
        yield from types_in(inner)
    else:
        for index in range(type.num_fields):
            yield from types_in(type.field(index).type)


def is_read_as_json(type: pa.DataType) -> bool:
    """Whether `reader` is sure to give JSON for it, of no more depth than the type has."""
    return all(
        not isinstance(inner, pa.JsonType)
        and (scalar(inner) or is_list(inner) or types.is_null(inner) or _is_object(inner))
        for inner in map(unwrapped, types_in(type))
    )


def _is_object(type: pa.DataType) -> bool:
    return bool(types.is_struct(type) or types.is_map(type))


def raw_values(column: pa.Array) -> list[Any]:
    """What `reader` takes."""
    raw = _raw_type(column.type)
    return list((column if raw == column.type else column.cast(raw)).to_pylist())


def to_array(values: list[Any], field: pa.Field) -> pa.Array:
    """The field's type must hold the values."""
    if write := _writer(field.type):
        values = [None if value is None else write(value) for value in values]
    return pa.array(values, _raw_type(field.type)).cast(field.type)


def _raw_type(type: pa.DataType) -> pa.DataType:
    def raw(field: pa.Field) -> pa.Field:
        return field.with_type(_raw_type(field.type))

    type = unwrapped(type)
    if types.is_struct(type):
        return pa.struct(map(raw, type))
    if types.is_map(type):
        return pa.map_(raw(type.key_field), raw(type.item_field), type.keys_sorted)
    if is_list(type):
        return list_like(type, raw(type.value_field))
    return own.raw if (own := scalar(type)) else type


def reader(field: pa.Field) -> Convert | None:
    """From a raw value to JSON; None where there is nothing to do."""
    type = unwrapped(field.type)
    if types.is_struct(type):
        if len({inner.name for inner in type}) < len(type):
            return None
        absent = [inner.name for inner in type if is_marked(inner, ABSENT)]
        return _for_objects({inner.name: reader(inner) for inner in type}, absent)
    if types.is_map(type):
        return _map_reader(reader(type.key_field), reader(type.item_field))
    if is_list(type):
        return _for_lists(reader(type.value_field))
    own = scalar(type)
    read = own.read if own else None
    if is_marked(field, WHOLE):
        return lambda raw: _whole(_unless_null(read, raw))
    return read


def _writer(type: pa.DataType) -> Convert | None:
    type = unwrapped(type)
    if types.is_struct(type):
        return _for_objects({inner.name: _writer(inner.type) for inner in type}, [])
    if types.is_map(type):
        key, item = _writer(type.key_type), _writer(type.item_type)
        return lambda value: [
            (_unless_null(key, key_value(type.key_type, name)), _unless_null(item, inner))
            for name, inner in value.items()
        ]
    if is_list(type):
        return _for_lists(_writer(type.value_type))
    if types.is_floating(type):
        return float
    own = scalar(type)
    return own.write if own and own.read else None


def key_value(type: pa.DataType, name: str) -> Any:
    """The key of a map that an object's key stands for. Raises ValueError if it is none."""
    own = scalar(type)
    if own and (is_text(type) or own.holds(name)):
        return name
    if own and own.holds(value := json.loads(name)) and value is not None and _key(value) == name:
        return value
    raise ValueError(name)


def _key(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def _map_reader(key: Convert | None, item: Convert | None) -> Convert:
    def read(pairs: list[tuple[Any, Any]]) -> dict[str, Any]:
        value = {_key(_unless_null(key, name)): _unless_null(item, raw) for name, raw in pairs}
        if len(value) < len(pairs):
            raise ValueError("a map has one key twice")
        return value

    return read


def _for_lists(item: Convert | None) -> Convert | None:
    if not item:
        return None
    return lambda values: [None if value is None else item(value) for value in values]


def _for_objects(fields: dict[str, Convert | None], absent: list[str]) -> Convert | None:
    converted = [(name, convert) for name, convert in fields.items() if convert]

    def convert_object(value: dict[str, Any]) -> dict[str, Any]:
        value = dict(value)
        for name in absent:
            if value[name] is None:
                del value[name]
        for name, convert in converted:
            if value.get(name) is not None:
                value[name] = convert(value[name])
        return value

    return convert_object if converted or absent else None


def _whole(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _unless_null(convert: Convert | None, value: Any) -> Any:
    return convert(value) if convert and value is not None else value
