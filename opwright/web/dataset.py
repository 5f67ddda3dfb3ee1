"""A data file as the page reads it: some rows at a time, and never whole into memory."""

from collections import deque
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path

from opwright.blocking import in_daemon_thread
from opwright.data.readers import DataFile, Notice, Record, Unreadable, ignore, read_file
from opwright.errors import InputError
from opwright.storage import stamp

PAGE_ROWS = 50
READING_OPTIONS = ("encoding", "delimiter", "sheet")


@dataclass(frozen=True)
class Page:
    # how many rows come before it
    start: int
    records: list[Record]
    unreadable: list[Unreadable]
    has_more: bool

    @property
    def end(self) -> int:
        return self.start + len(self.records) + len(self.unreadable)


@dataclass(frozen=True)
class Dataset:
    """One version of a file, read in one way."""

    file: DataFile
    stamp: object

    @property
    def path(self) -> Path:
        return self.file.path

    @property
    def has_changed(self) -> bool:
        return stamp(self.path) != self.stamp

    async def page(self, start: int) -> Page:
        return await in_daemon_thread(_page, self, start)

    async def require_readable(self) -> None:
        """By its first rows, so that a wrong encoding is refused where it can be chosen."""
        if unreadable := (await self.page(0)).unreadable:
            raise InputError(f"{self.path}, line {unreadable[0].number}, {unreadable[0].reason}")

    async def records_up_to(self, line: int, most: int) -> list[Record]:
        """The last few of them, or the file's first few."""
        return await in_daemon_thread(_records_up_to, self, line, most)

    async def records_at(self, lines: Collection[int]) -> list[Record]:
        """In the order of the file."""
        records = await in_daemon_thread(_records_at, self, frozenset(lines))
        if missing := set(lines) - {record.number for record in records}:
            raise InputError(f"{self.path} has no row at line {min(missing):,}. Reload the page.")
        return records

    def flags(self) -> list[str]:
        """Those that read it in the same way in a command."""
        flags = ["--data", as_argument(self.path)]
        for name in READING_OPTIONS:
            if value := getattr(self.file, name):
                flags += [f"--{name}", value]
        return flags + ["--all-rows"] * self.file.all_rows

    def items(self, notice: Notice = ignore) -> Iterator[Record | Unreadable]:
        return read_file(self.file, notice)


def as_argument(path: Path) -> str:
    return f"./{path}" if str(path).startswith("-") else str(path)


# a page far down a large file takes seconds to reach, and is shown again with every change
@lru_cache(maxsize=8)
def _page(dataset: Dataset, start: int) -> Page:
    found = list(islice(dataset.items(), start, start + PAGE_ROWS + 1))
    shown = found[:PAGE_ROWS]
    records = [item for item in shown if isinstance(item, Record)]
    unreadable = [item for item in shown if isinstance(item, Unreadable)]
    return Page(start, records, unreadable, has_more=len(found) > PAGE_ROWS)


@lru_cache(maxsize=8)
def _records_at(dataset: Dataset, lines: frozenset[int]) -> list[Record]:
    wanted = (item for item in dataset.items() if item.number in lines and isinstance(item, Record))
    return list(islice(wanted, len(lines)))


def _records_up_to(dataset: Dataset, line: int, most: int) -> list[Record]:
    records: deque[Record] = deque(maxlen=most)
    for item in dataset.items():
        if item.number > line and len(records) == most:
            break
        if isinstance(item, Record):
            records.append(item)
    return list(records)
