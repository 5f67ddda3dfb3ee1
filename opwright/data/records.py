"""What a reader gives, and the limits on one row."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, repeat
from typing import Any, NamedTuple, TypeVar

from opwright.errors import InputError
from opwright.operators.contract import Row
from opwright.text import show

MAX_ROW_CHARACTERS = 16 << 20
MAX_NESTING = 100

TOO_LONG = "is over 16 MB, the limit for one row. Split or drop it."
TOO_DEEP = f"is nested over {MAX_NESTING} levels deep. Flatten or drop it."

# is told, in a sentence, of what is left out of the data
Notice = Callable[[str], None]

T = TypeVar("T")


class Record(NamedTuple):
    # from 1: the line in JSON Lines and CSV, the row in a sheet, otherwise the row's position
    number: int
    row: Row


class Unreadable(NamedTuple):
    """One bad line or row, after which reading goes on."""

    number: int
    content: str
    # reads on from "line 7", as in "is not valid JSON: ..."
    reason: str


class TextRows(NamedTuple):
    """Many records in which every value is text. They are quicker to write as JSON together."""

    numbers: list[int]
    names: tuple[str, ...]
    cells: list[list[str]]

    def rows(self) -> Iterator[Row]:
        return map(dict, map(zip, repeat(self.names), self.cells))


def one_by_one(items: Iterable[Record | TextRows | Unreadable]) -> Iterator[Record | Unreadable]:
    for item in items:
        if isinstance(item, TextRows):
            yield from as_records(item.numbers, item.rows())
        else:
            yield item


def as_records(numbers: Iterable[int], rows: Iterable[Row]) -> Iterator[Record]:
    # as `Record._make` does, without a call in Python for each row
    return map(tuple.__new__, repeat(Record), zip(numbers, rows, strict=False))


def strictly(items: Iterator[Record | Unreadable], where: str) -> Iterator[Record]:
    for item in items:
        if isinstance(item, Unreadable):
            raise InputError(f"{where} {item.number}, {item.reason}")
        yield item


def ignore(notice: str) -> None:
    pass


def first_repeated(names: Iterable[T]) -> T:
    return next(name for name, times in Counter(names).items() if times > 1)


def too_long(number: int, text: str) -> Unreadable:
    return Unreadable(number, text[:1000] + "…", TOO_LONG)


def checked(number: int, value: Any, text: str) -> Record | Unreadable:
    """`value`, whose JSON is `text`, if it is a row within the limits."""
    if len(text) > MAX_ROW_CHARACTERS:
        return too_long(number, text)
    if not isinstance(value, dict):
        reason = f'is {show(json.loads(text), 60)}. Each row must be an object: {{"a": 1}}.'
        return Unreadable(number, text, reason)
    if text.count("{") + text.count("[") > MAX_NESTING:
        level: list[Any] = [value]
        for _ in range(MAX_NESTING):
            inner = chain.from_iterable(v.values() if isinstance(v, dict) else v for v in level)
            level = [item for item in inner if isinstance(item, dict | list)]
        if level:
            return Unreadable(number, text, TOO_DEEP)
    return Record(number, value)
