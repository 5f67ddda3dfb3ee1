"""Refuses a JSON file that is one object around a table, which would pass for a single row."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from opwright.data.files import DataFile, extension
from opwright.data.formats import LINES, format_of
from opwright.data.json_files import lone_object, read_json
from opwright.data.streams import open_source
from opwright.errors import InputError
from opwright.operators.contract import Row
from opwright.text import count, printable

_CHATS = ("messages", "conversations")
_ONE_ROW = "If the object is meant as one row, put [ and ] around it."


def require_rows(files: list[DataFile]) -> None:
    # in JSON Lines, and among several files, an object is plainly one row
    if len(files) != 1 or extension(files[0].path) in LINES.extensions:
        return
    row = None
    # any fault is for the reading itself to report
    with suppress(InputError, UnicodeError), open_source(files[0]) as source:
        if format_of(source).read is read_json:
            row = lone_object(source)
    if row is None:
        return
    if wrapped := max(_lists_of_rows(row, ""), key=lambda found: found[1], default=None):
        path, rows = wrapped
        raise InputError(
            f"{files[0]} is one object, with a list of {count(rows, 'item')} in "
            f"{printable(path[:200])}. If those are the rows, give just that list, which jq "
            f"prints for that path. {_ONE_ROW}"
        )
    if _is_table(row):
        raise InputError(
            f"{files[0]} is one object that looks like a table, kept by column or by id. Save it "
            f"as a list of rows, as pandas does with orient='records'. {_ONE_ROW}"
        )


def _lists_of_rows(holder: Row, path: str) -> Iterator[tuple[str, int]]:
    for key, value in holder.items():
        inner = f"{path}.{key if key.isidentifier() else json.dumps(key)}"
        if isinstance(value, dict):
            yield from _lists_of_rows(value, inner)
        elif isinstance(value, list) and len(value) > 1 and _holds_rows(key, value):
            yield inner, len(value)


def _holds_rows(key: str, items: list[Any]) -> bool:
    if not all(isinstance(item, dict | list) for item in items):
        return False
    return not (key in _CHATS and all("role" in item or "from" in item for item in items))


def _is_table(row: Row) -> bool:
    values = list(row.values())
    if len(values) < 2:
        return False
    if all(isinstance(value, dict) for value in values):
        return all(value and value.keys() == values[0].keys() for value in values)
    return all(isinstance(value, list) and len(value) == len(values[0]) > 1 for value in values)
