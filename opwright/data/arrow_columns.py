"""Finds the Arrow type for a column's values: the one that it came with, as far as that holds."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import pyarrow as pa
from pyarrow import types

from opwright.data.arrow_scalars import holds_all, is_bytes, is_text, scalar
from opwright.data.arrow_values import (
    ABSENT,
    WHOLE,
    is_list,
    is_marked,
    key_value,
    list_like,
    unwrapped,
)
from opwright.text import encodable

# readers refuse a schema that is nested much deeper
_MAX_DEPTH = 20
# objects that differ in more keys than this, such as word counts, would make a struct of nulls
_MAX_OPTIONAL_KEYS = 100
_MAX_WITNESSES = 100

# what a value is, as far as its type goes. A float holds a small integer exactly
_TEXT, _BOOL, _LIST, _OBJECT, _OTHER = "text", "bool", "list", "object", "other"
_SMALL, _LARGE, _WHOLE_FLOAT, _FLOAT = "small", "large", "whole float", "float"
_PLAIN_TYPES = (
    (pa.string(), {_TEXT}),
    (pa.bool_(), {_BOOL}),
    (pa.int64(), {_SMALL, _LARGE}),
    (pa.float64(), {_SMALL, _WHOLE_FLOAT, _FLOAT}),
)


class Column:
    """A column, or a place inside its lists and objects. It is shown every value, nulls too."""

    def __init__(self, source: pa.Field | None, depth: int = 0) -> None:
        self._source, self._depth = source, depth
        self._type = type = pa.null() if source is None else unwrapped(source.type)
        self._kinds: set[str] = set()
        self._values = self._nulls = self._objects = 0
        # the source's type, and what is nearest to it, while they hold every value
        near = [type, pa.timestamp("ns", type.tz)] if types.is_timestamp(type) else [type]
        self._fitting = [type for type in near if scalar(type)]
        self._needs_trying = not (is_text(type) or isinstance(type, pa.JsonType))
        # hours pass for a duration's seconds, and a hash for Base64, so for these types the
        # hashes of a few values are kept, to be looked for in the source
        self.witnesses: set[int] = set()
        self._is_easily_met = types.is_duration(type) or is_bytes(type)
        self._is_map = types.is_map(type)
        self._list_size = type.list_size if types.is_fixed_size_list(type) else None
        self._keys_fit = True
        self._item: Column | None = None
        self._fields: dict[str, Column] = {}
        if types.is_struct(type):
            self._fields = {field.name: Column(field, depth + 1) for field in type}
        self._most_keys = len(self._fields) + _MAX_OPTIONAL_KEYS

    def see(self, values: list[Any]) -> None:
        by_type = _by_type(values)
        self._values += len(values)
        self._nulls += len(by_type.pop(type(None), ()))
        for alike in by_type.values():
            self._kinds |= _kinds(alike)
            if isinstance(alike[0], list | dict):
                self._see_inside(alike)
            elif self._needs_trying:
                self._try(alike)

    def _try(self, values: list[Any]) -> None:
        self._fitting = [type for type in self._fitting if holds_all(type, values)]
        if self._is_easily_met and self._fitting:
            for value in values:
                if len(self.witnesses) < _MAX_WITNESSES:
                    self.witnesses.add(hash(value))

    def _see_inside(self, values: list[Any]) -> None:
        if self._depth == _MAX_DEPTH or len(self._kinds) > 1:
            self._kinds.add(_OTHER)
        elif isinstance(values[0], list):
            if set(map(len, values)) != {self._list_size}:
                self._list_size = None
            self._items().see(list(chain.from_iterable(values)))
        elif self._is_map:
            self._see_keys(set(chain.from_iterable(values)))
            self._items().see(list(chain.from_iterable(map(dict.values, values))))
        else:
            self._see_fields(values)

    def _items(self) -> "Column":
        if self._item is None:
            source = self._type.value_field if is_list(self._type) else None
            self._item = Column(self._type.item_field if self._is_map else source, self._depth + 1)
        return self._item

    def _see_keys(self, names: set[str]) -> None:
        for name in names:
            if _kind(name) == _OTHER:
                self._kinds.add(_OTHER)
            try:
                key_value(self._type.key_type, name)
            except (ValueError, RecursionError):
                self._keys_fit = False

    def _see_fields(self, objects: list[dict[str, Any]]) -> None:
        for index, keys in enumerate(dict.fromkeys(map(tuple, objects))):
            if self._fields.keys() >= set(keys):
                continue
            names = _merged([*self._fields], [*keys])
            is_many = (self._objects or index) and len(names) > self._most_keys
            if is_many or _OTHER in map(_kind, names):
                self._kinds.add(_OTHER)
                return
            self._fields = {n: self._fields.get(n) or Column(None, self._depth + 1) for n in names}
        self._objects += len(objects)
        for name, inner in self._fields.items():
            inner.see([each[name] for each in objects if name in each])

    def places(self) -> Iterator["Column"]:
        """This one, and all inside it."""
        yield self
        for inner in filter(None, (self._item, *self._fields.values())):
            yield from inner.places()

    def most_gaps(self) -> int:
        """The most nulls that an object anywhere in it is filled up with."""
        return min(max(place._optional_places() for place in self.places()), _MAX_OPTIONAL_KEYS)

    def _optional_places(self) -> int:
        optional = (inner for inner in self._fields.values() if inner._values < self._objects)
        return sum(1 for inner in optional for _ in inner.places())

    def field(self, name: str, wanted: int = 0, marks_absence: bool = False) -> pa.Field:
        """`wanted` is how many values it would have been shown, had none been absent."""
        type, source = self._own_type(), self._source
        is_absent = self._values < wanted
        marks = {}
        if source is not None and type == self._type and not types.is_null(type):
            marks = {k: v for k, v in (source.metadata or {}).items() if k not in (ABSENT, WHOLE)}
            type = _rewrapped(source.type, type)
        if marks_absence and is_absent and not self._nulls:
            marks[ABSENT] = b"true"
        has_integers = self._kinds & {_SMALL, _LARGE} and _WHOLE_FLOAT not in self._kinds
        if has_integers and (types.is_floating(type) or types.is_duration(type)):
            marks[WHOLE] = b"true"
        nullable = source is None or source.nullable or is_absent or self._nulls > 0
        return pa.field(name, type, nullable, marks or None)

    def _own_type(self) -> pa.DataType:
        kinds, source = self._kinds, self._type
        if isinstance(source, pa.JsonType):
            return source
        if kinds == {_LIST} or (not kinds and is_list(source)):
            return self._list_type()
        if kinds == {_OBJECT} or (not kinds and (types.is_struct(source) or self._is_map)):
            return self._map_type() if self._is_map else self._struct_type()
        if self._keeps_its_type():
            return self._fitting[0]
        if not kinds:
            return pa.null()
        return next((type for type, held in _PLAIN_TYPES if kinds <= held), pa.json_())

    def _keeps_its_type(self) -> bool:
        if not self._fitting or self.witnesses or self._kinds & {_LIST, _OBJECT}:
            return False
        if is_text(self._type):
            return self._kinds <= {_TEXT}
        # floats that have all become integers were rounded, or counted
        were_floats = types.is_floating(self._type) or types.is_duration(self._type)
        return not (were_floats and self._kinds and self._kinds <= {_SMALL, _LARGE})

    def _list_type(self) -> pa.DataType:
        item = self._items().field("element")
        if types.is_fixed_size_list(self._type) and self._list_size is None:
            return pa.list_(item)
        return list_like(self._type, item)

    def _map_type(self) -> pa.DataType:
        key = self._type.key_type if self._keys_fit else pa.string()
        return pa.map_(key, self._items().field("value"))

    def _struct_type(self) -> pa.DataType:
        fields = [
            inner.field(name, self._objects, marks_absence=True)
            for name, inner in self._fields.items()
            # a key that no object has was removed, unless it was optional before
            if inner._values or not self._objects or is_marked(inner._source, ABSENT)
        ]
        # Parquet has no struct without fields
        if not fields or self._optional_places() > _MAX_OPTIONAL_KEYS:
            return pa.json_()
        return pa.struct(fields)


def _by_type(values: list[Any]) -> dict[type, list[Any]]:
    found = dict.fromkeys(map(type, values))
    if len(found) == 1:
        return dict.fromkeys(found, values)
    return {kind: [value for value in values if type(value) is kind] for kind in found}


def _kinds(values: list[Any]) -> set[str]:
    """They are all of one Python type."""
    first = values[0]
    if isinstance(first, str):
        return {_kind("".join(values))}
    if isinstance(first, float):
        return {_WHOLE_FLOAT if any(map(float.is_integer, values)) else _FLOAT}
    return {_kind(min(values)), _kind(max(values))} if isinstance(first, int) else {_kind(first)}


def _kind(value: Any) -> str:
    if isinstance(value, str):
        return _TEXT if value.isascii() or encodable(value) == value else _OTHER
    if isinstance(value, bool):
        return _BOOL
    if isinstance(value, int):
        return (
            _SMALL if abs(value) <= 1 << 53 else _LARGE if -1 << 63 <= value < 1 << 63 else _OTHER
        )
    return _LIST if isinstance(value, list) else _OBJECT


def _merged(known: list[str], names: list[str]) -> list[str]:
    """Each new name goes before the known one that follows it, so every object keeps its order."""
    before: dict[str, list[str]] = {name: [] for name in known}
    waiting: list[str] = []
    for name in names:
        if name in before:
            before[name], waiting = waiting, []
        else:
            waiting.append(name)
    return [*(each for name in known for each in (*before[name], name)), *waiting]


def _rewrapped(source: pa.DataType, type: pa.DataType) -> pa.DataType:
    if types.is_dictionary(source):
        # the rows say nothing of the order of the categories, nor how many there may now be
        return pa.dictionary(pa.int32(), type)
    return source if isinstance(source, pa.BaseExtensionType) else type
