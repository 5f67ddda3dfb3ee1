"""Lets `input_key` be a path such as `meta.src` or `messages[].content`.

The value is put in the row under the path's own name while the operator runs, so that operators
read it like any field. A field that really has that name wins.
"""

from collections.abc import Callable, Iterable
from copy import deepcopy
from functools import cache
from typing import Any

Row = dict[str, Any]
Slot = tuple[Any, str | int]


def slots(row: Row, path: str) -> list[Slot]:
    """Every (container, key) that the path reaches."""
    found: list[Slot] = [([row], 0)]
    for step in path.replace("[]", ".[]").split("."):
        values = [holder[key] for holder, key in found]
        if step == "[]":
            found = [(v, i) for v in values if isinstance(v, list) for i in range(len(v))]
        else:
            found = [(v, step) for v in values if isinstance(v, dict) and step in v]
    return found


def value_at(row: Row, path: str) -> Any:
    """The value at a path. Several texts are joined by newlines; other values form a list."""
    values = [holder[key] for holder, key in slots(row, path) if holder[key] is not None]
    if not values:
        return None
    if "[]" not in path:
        return values[0]
    return "\n".join(values) if all(isinstance(value, str) for value in values) else values


def room_for(row: Row, path: str) -> list[Slot]:
    """Like `slots`, and also where only the last key is missing."""
    parent, _, last = path.rpartition(".")
    if path.endswith("[]"):
        return slots(row, path)
    holders = [holder[key] for holder, key in slots(row, parent)]
    return [(holder, last) for holder in holders if isinstance(holder, dict)]


def put_at(row: Row, path: str, value: Any) -> None:
    """Store one value at a path, making the objects on the way to it."""
    if "[]" in path:
        places = [(holder, key) for holder, key in slots(row, path) if holder[key] is not None]
    else:
        holder: Any = row
        for step in path.split(".")[:-1]:
            if isinstance(holder, dict):
                if holder.get(step) is None:
                    holder[step] = {}
                holder = holder[step]
        places = room_for(row, path)
    if len(places) != 1:
        raise ValueError(
            f"{path} reaches {len(places)} values in this row, so one result cannot take their "
            "place. Set output_key to another field."
        )
    places[0][0][places[0][1]] = value


@cache
def temporary_key(path: str) -> str:
    """Equal to the path but another object, which copies of a row keep as their key.

    That tells the temporary field from a field that the data or the operator gave the same name.
    """
    return "".join(list(path))


def writes_to(method: Callable[[Any], Any], path: str) -> bool:
    return getattr(getattr(method, "__self__", None), "output_key", None) == path


def through_path(method: Callable[[Any], Any], base: str, path: str) -> Callable[[Any], Any]:
    def with_value(row: Row) -> Row:
        return row if path in row else {**row, temporary_key(path): value_at(row, path)}

    def write_back(row: Row, replaces: bool) -> Row:
        if not isinstance(row, dict) or path not in row:
            return row
        if not replaces and not any(key is temporary_key(path) for key in row):
            return row
        rest = {key: value for key, value in row.items() if key != path}
        if repr(row[path]) != repr(value_at(rest, path)):
            # the pieces of one row share its nested objects
            rest = deepcopy(rest)
            put_at(rest, path, row[path])
        return rest

    def map_with(row: Row, value: Any) -> tuple[Any, Any]:
        """The other fields that the map gives for this value, and what it makes of the value."""
        row[path] = value
        try:
            fields = method(row)
            value = row.get(path, value)
            if not isinstance(fields, dict):
                return fields, value
            return {k: v for k, v in fields.items() if k != path}, fields.get(path, value)
        finally:
            row.pop(path, None)

    def edit(row: Row) -> Any:
        if path in row:
            return method(row)
        fields: Any = {}
        several = "[]" in path
        if not (several and writes_to(method, path)):
            original = value_at(row, path)
            fields, made = map_with(row, original)
            if repr(made) == repr(original):
                return fields
            if not several:
                put_at(row, path, made)
                return fields
        # the operator replaces its input, so each value that the path reaches is edited alone
        for holder, key in room_for(row, path):
            original = holder.get(key) if isinstance(holder, dict) else holder[key]
            own, made = map_with(row, original)
            fields = own | fields if isinstance(own, dict) and isinstance(fields, dict) else own
            if made is not original:
                holder[key] = made
        return fields

    def written_back(rows: Any, replaces: bool = False) -> Any:
        # what is no series of rows goes on as it is, for the contract to refuse
        if isinstance(rows, dict | str) or not isinstance(rows, Iterable):
            return rows
        return (write_back(row, replaces) for row in rows)

    def expand(row: Row) -> Any:
        if path in row:
            return method(row)
        return written_back(method(with_value(row)), writes_to(method, path))

    def transform(rows: Iterable[Row]) -> Any:
        return written_back(method(with_value(row) for row in rows))

    wrappers: dict[str, Callable[[Any], Any]] = {
        "MapOperator": edit,
        "FilterOperator": lambda row: method(with_value(row)),
        "ExpandOperator": expand,
        "StreamOperator": transform,
    }
    return wrappers[base]
