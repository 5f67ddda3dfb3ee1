"""Lets `input_key` be a path such as `meta.src` or `messages[].content`.

The value is lent to the row under the path's own name while the operator runs, so that operators
read it like any field. A field that really has that name wins.
"""

from collections.abc import Callable, Iterable, Iterator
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


def through_path(method: Callable[[Any], Any], base: str, path: str) -> Callable[[Any], Any]:
    def lend(row: Row) -> Row:
        return row if path in row else {**row, path: value_at(row, path)}

    def take_back(row: Row, lent: Any) -> Row:
        # an unchanged loan goes; anything else under that name is the operator's own output
        if isinstance(row, dict) and path in row and row[path] == lent:
            return {key: value for key, value in row.items() if key != path}
        return row

    def edit(row: Row) -> Any:
        if path in row:
            return method(row)
        fields = method(lend(row))
        if not isinstance(fields, dict) or path not in fields:
            return fields
        # the operator replaces its input, so each value that the path reaches is edited in place
        places = slots(row, path)
        for holder, key in places:
            own = fields if len(places) == 1 else method({**row, path: holder[key]})
            holder[key] = own.get(path, holder[key])
        return {key: value for key, value in fields.items() if key != path}

    def expand(row: Row) -> Iterable[Row]:
        if path in row:
            return method(row)  # type: ignore[no-any-return]
        lent = lend(row)
        return (take_back(piece, lent[path]) for piece in method(lent))

    def transform(rows: Iterable[Row]) -> Iterator[Row]:
        literal = False

        def lent_rows() -> Iterator[Row]:
            nonlocal literal
            for row in rows:
                literal = literal or path in row
                yield lend(row)

        for row in method(lent_rows()):
            yield row if literal else take_back(row, value_at(row, path))

    wrappers: dict[str, Callable[[Any], Any]] = {
        "MapOperator": edit,
        "FilterOperator": lambda row: method(lend(row)),
        "ExpandOperator": expand,
        "StreamOperator": transform,
    }
    return wrappers[base]
