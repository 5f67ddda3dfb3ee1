"""The tables that an operator is given beside its rows."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from opwright.operators.contract import ContractError, Row
from opwright.operators.streams import Engine
from opwright.operators.table_files import Files

# gives a table as JSON Lines, in chunks that each end with a line
Lines = Callable[[], Iterable[bytes]]
# `--set NAME_sheet=...` and the like say how to read the table NAME
READING_OPTIONS = ("encoding", "delimiter", "sheet", "all_rows", "types", "backslashes")


class SideTables(Mapping[str, list[Row]]):
    """Each table's rows, by the name that it was given under. They are read once."""

    def __init__(self, lines: Mapping[str, Lines | Files]) -> None:
        """`Files` are only for a query."""
        self.lines = lines
        self._rows: dict[str, list[Row]] = {}

    def __getitem__(self, name: str) -> list[Row]:
        if name not in self._rows:
            self._rows[name] = list(map(json.loads, self._each_line(name)))
        return self._rows[name]

    def each(self, name: str) -> Iterator[Row]:
        """One row at a time, for a table that need not fit in memory."""
        return map(Engine.parse, self._each_line(name))

    def __contains__(self, name: object) -> bool:
        return name in self.lines

    def __iter__(self) -> Iterator[str]:
        return iter(self.lines)

    def __len__(self) -> int:
        return len(self.lines)

    def get(self, name: str, default: Any = None) -> Any:
        if name not in self.lines:
            return default
        return self[name]

    def _each_line(self, name: str) -> Iterator[bytes]:
        if not callable(lines := self.lines.get(name)):
            raise ContractError(no_table(name, self.lines))
        return (line for chunk in lines() for line in chunk.splitlines())


def chunks_in(descriptor: int) -> Iterator[bytes]:
    """Of an open file of lines. Its position is left alone, since other processes share it."""
    at, rest = 0, b""
    while block := os.pread(descriptor, 1 << 19, at):
        at += len(block)
        lines, newline, rest = (rest + block).rpartition(b"\n")
        if newline:
            yield lines + newline


def no_table(name: str, given: Iterable[str]) -> str:
    return (
        f"There is no side table {name!r:.80}. Those given are: {', '.join(given) or 'none'}. "
        "Give a data file with --file NAME=PATH."
    )


def reading_options_of(tables: Iterable[str]) -> set[str]:
    return {f"{name}_{option}" for name in tables for option in READING_OPTIONS}
