"""Lets `input_key` be a path: `meta.src`, `messages[].content` or `messages[role=user].content`.

The value is put in the row under the path's own name while the operator runs, so that operators
read it like any field. A field that really has that name wins. The content of a chat message is
all its text, wherever `chats` finds it.
"""

import re
from collections.abc import Callable, Iterable
from copy import deepcopy
from functools import cache, lru_cache
from typing import Any

from opwright.operators.chats import (
    edit_texts,
    is_message,
    role_of,
    texts_of,
    transcript,
    turn_of,
    usual_role,
)

Row = dict[str, Any]
Slot = tuple[Any, str | int]

# all the items of a list, or those with certain values in a field
_ITEMS = r"\[(?:\w+=[^\[\]]+)?\]"


@lru_cache(maxsize=1024)
def path_steps(path: str) -> tuple[str, ...]:
    return tuple(step for step in re.split(rf"\.|({_ITEMS})", path) if step) or (path,)


@lru_cache(maxsize=1024)
def reaches_items(path: str) -> bool:
    return bool(re.search(_ITEMS, path))


def slots(row: Row, path: str) -> list[Slot]:
    """Every (container, key) that the path reaches."""
    return _slots_along(row, path_steps(path))


def _slots_along(row: Row, steps: tuple[str, ...]) -> list[Slot]:
    found: list[Slot] = [([row], 0)]
    for step in steps:
        values = [holder[key] for holder, key in found]
        if reaches_items(step):
            found = [(v, i) for v in values if isinstance(v, list) for i in range(len(v))]
            found = found if step == "[]" else [(v, i) for v, i in found if _is_picked(v[i], step)]
        else:
            found = [(v, step) for v in values if isinstance(v, dict) and step in v]
    return found


def _is_picked(item: Any, step: str) -> bool:
    key, _, choices = step[1:-1].partition("=")
    wanted = [choice.strip() for choice in choices.split(",")]
    if not isinstance(item, dict):
        return False
    if key in ("role", "from") and role_of(item) in map(usual_role, wanted):
        return True
    return str(item.get(key)) in wanted


def _places(row: Row, path: str) -> list[tuple[Any, Any]]:
    """Like `slots`, and also where only the last key is missing. A message has the key None."""
    steps = path_steps(path)
    if reaches_items(steps[-1]):
        return slots(row, path)
    holders = [holder[key] for holder, key in _slots_along(row, steps[:-1])]
    is_content = steps[-1] in ("content", "value", "parts")
    return [
        (holder, None if is_content and is_message(holder) else steps[-1])
        for holder in holders
        if isinstance(holder, dict)
    ]


def values_at(row: Row, path: str) -> list[Any]:
    """Each value that the path reaches. A chat message gives each of its texts."""
    values: list[Any] = []
    for holder, key in _places(row, path):
        if key is None:
            values += texts_of(holder) or [None]
        elif isinstance(holder, list) or key in holder:
            values.append(holder[key])
    return values


def value_at(row: Row, path: str, chat_view: str = "") -> Any:
    """The value at a path. Several texts are joined by newlines; other values form a list.

    A `chat_view` gives chat messages as a "transcript" with their roles, or as a list of "turns".
    """
    if chat_view and (messages := [holder for holder, key in _places(row, path) if key is None]):
        if chat_view == "turns":
            return list(map(turn_of, messages))
        if len(messages) > 1 and any(text.strip() for m in messages for text in texts_of(m)):
            return transcript(messages)
    values = [value for value in values_at(row, path) if value is not None]
    if not values:
        return None
    if len(values) == 1 and not reaches_items(path):
        return values[0]
    return "\n".join(values) if all(isinstance(value, str) for value in values) else values


def put_at(row: Row, path: str, value: Any) -> None:
    """Store one value at a path, making the objects on the way to it."""
    if not reaches_items(path):
        holder: Any = row
        for step in path_steps(path)[:-1]:
            if isinstance(holder, dict):
                if holder.get(step) is None:
                    holder[step] = {}
                holder = holder[step]
    count = sum(found is not None for found in values_at(row, path))
    places = _places(row, path)
    if (count if count or reaches_items(path) else len(places)) != 1:
        raise ValueError(
            f"{path} reaches {count} values in this row, so one result cannot take their "
            "place. Set output_key to another field."
        )
    for holder, key in places:
        if key is None and count:
            edit_texts(holder, lambda _: value, keeps_json=True)
        elif not count or _held(holder, key) is not None:
            holder[path_steps(path)[-1] if key is None else key] = value


def _held(holder: Any, key: Any) -> Any:
    return holder.get(key) if isinstance(holder, dict) else holder[key]


@cache
def temporary_key(path: str) -> str:
    """Equal to the path but another object, which copies of a row keep as their key.

    That tells the temporary field from a field that the data or the operator gave the same name.
    """
    return "".join(list(path))


def through_path(method: Callable[[Any], Any], base: str, path: str) -> Callable[[Any], Any]:
    operator = getattr(method, "__self__", None)
    replaces_input = getattr(operator, "output_key", None) == path
    # a model must know who said what
    for_model = getattr(operator, "uses_llm", False) and not replaces_input
    view = getattr(operator, "chat_view", "transcript" if for_model else "")

    def with_value(row: Row) -> Row:
        return row if path in row else {**row, temporary_key(path): value_at(row, path, view)}

    def write_back(row: Row, replaces: bool) -> Row:
        if not isinstance(row, dict) or path not in row:
            return row
        if not replaces and not any(key is temporary_key(path) for key in row):
            return row
        rest = {key: value for key, value in row.items() if key != path}
        if repr(row[path]) != repr(value_at(rest, path, view)):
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
        places = _places(row, path)
        several = reaches_items(path) or any(key is None for _, key in places)
        if not (several and replaces_input):
            original = value_at(row, path, view)
            fields, made = map_with(row, original)
            if repr(made) == repr(original):
                return fields
            if not several:
                put_at(row, path, made)
                return fields

        def edit_one(original: Any) -> Any:
            nonlocal fields
            own, made = map_with(row, original)
            fields = own | fields if isinstance(own, dict) and isinstance(fields, dict) else own
            return made

        # the operator replaces its input, so each value that the path reaches is edited alone
        for holder, key in places:
            if key is None:
                edit_texts(holder, edit_one, getattr(operator, "keeps_json", False))
            elif (made := edit_one(original := _held(holder, key))) is not original:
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
        return written_back(method(with_value(row)), replaces_input)

    def transform(rows: Iterable[Row]) -> Any:
        return written_back(method(with_value(row) for row in rows))

    wrappers: dict[str, Callable[[Any], Any]] = {
        "MapOperator": edit,
        "FilterOperator": lambda row: method(with_value(row)),
        "ExpandOperator": expand,
        "StreamOperator": transform,
    }
    return wrappers[base]
