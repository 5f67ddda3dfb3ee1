"""A row of a CSV file or a sheet, before it is known what the row is."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

from opwright.data.records import Unreadable

# 1,234.50 and 1.234,50 and -$5 and 5 € and (5) and 12%
NUMBER = re.compile(r"([-−(]?)[$€£¥₹]? ?(-?)(\.?\d[\d.,'\s]*)[$€£¥₹%]?\)?")


class Cells(NamedTuple):
    number: int
    values: Sequence[Any]
    # as it stands in the file
    content: str
    # the empty places that a merged cell to their left reaches over, each with its value
    covered: Mapping[int, Any] = MappingProxyType({})

    @property
    def filled(self) -> list[int]:
        return [index for index, value in enumerate(self.values) if not is_empty(value)]

    @property
    def texts(self) -> list[str]:
        return [str(value).strip() for value in self.values if not is_empty(value)]

    @property
    def numeric(self) -> set[int]:
        return {at for at in self.filled if NUMBER.fullmatch(str(self.values[at]).strip())}

    def is_set_apart_from(self, above: "Cells") -> bool:
        return self.number > above.number + above.content.count("\n") + 1


class Block(NamedTuple):
    """Many rows of a CSV file, which are far quicker to handle together if none is special."""

    # of its first line
    number: int
    lines: list[str]
    rows: list[list[str]]
    # how many of the lines are before each row, and at last how many belong to any
    starts: Sequence[int]

    @property
    def numbers(self) -> list[int]:
        return [self.number + start for start in self.starts[:-1]]

    def singly(self) -> Iterator[Cells]:
        for values, start, end in zip(self.rows, self.starts, self.starts[1:], strict=False):
            content = "".join(self.lines[start:end]).rstrip("\r\n")
            if "".join(values).strip() or content == '""':
                yield Cells(self.number + start, values, content)


# the rows that hold something
Grid = Iterator[Cells | Block | Unreadable]


def singly(items: Iterable[Cells | Block | Unreadable]) -> Iterator[Cells | Unreadable]:
    for item in items:
        yield from item.singly() if isinstance(item, Block) else [item]


def is_empty(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())
