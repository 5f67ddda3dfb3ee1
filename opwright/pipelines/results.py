"""What a step read and what it gave. A result is a folder, which later steps read in turn."""

import json
import os
from array import array
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import msgspec

from opwright.data.readers import Data, DataFile, Record, list_files, read_file, read_rows
from opwright.operators.contract import Row
from opwright.pipelines.job import JobStep
from opwright.runner.checkpoint import is_rereadable
from opwright.runner.sources import IN_MEMORY
from opwright.runner.summary import OperatorSummary, Summary
from opwright.sandbox.worker import Program
from opwright.text import count, cut, show

FORMAT_VERSION = 1
ROWS, REJECTS, DROPPED = "rows.jsonl", "rejects.jsonl", "dropped.jsonl"
# for each row that a row step gave, the position of the row that it came from, as 8 bytes
ORIGINS = "origins"
_ABOUT = "about.json"
# a position is a line, plus this for each file before the line's own
A_FILE = 1 << 40


class About(msgspec.Struct):
    """Written last, so that a folder which has it is whole."""

    summary: Summary
    # of its rows: a later step need not run again while this stays the same
    checksum: str
    sizes: dict[str, int]
    has_dropped: bool
    # when its rows were written. The user's output may be the same file, and be edited
    written_ns: int
    version: int = FORMAT_VERSION

    def save(self, folder: Path) -> None:
        (folder / _ABOUT).write_bytes(msgspec.json.encode(self))


def about_of(folder: Path) -> About | None:
    """None unless the folder holds a whole result of this format."""
    try:
        about = msgspec.json.decode((folder / _ABOUT).read_bytes(), type=About)
        is_whole = all((folder / name).stat().st_size == n for name, n in about.sizes.items())
        is_whole = is_whole and (folder / ROWS).stat().st_mtime_ns == about.written_ns
    except (OSError, msgspec.DecodeError):
        return None
    return about if is_whole and about.version == FORMAT_VERSION else None


@dataclass(frozen=True)
class StepInput:
    data: Data
    # empty when the data is in memory
    files: list[DataFile]
    # equal only where the rows are
    key: str
    # the step that gave them; None for a user's own rows
    result: "StepResult | None" = None

    @property
    def names(self) -> list[str]:
        """Of its files, for a person."""
        if self.result:
            return [f"the output of {self.result.step.name}"]
        return [os.fspath(file) for file in self.files] or [IN_MEMORY]

    @property
    def can_be_reread(self) -> bool:
        return all(map(is_rereadable, self.files)) and not isinstance(self.data, Iterator)

    @property
    def is_empty_result(self) -> bool:
        """Whether the step before gave no rows."""
        return bool(self.result and not self.result.counts.rows_out)

    def rows(self) -> Iterator[Record]:
        """Numbered by position. Lines that cannot be read are passed over."""
        if self.result:
            yield from self.result.rows()
        elif not self.files:
            yield from read_rows(self.data)
        else:
            for index, file in enumerate(self.files):
                for item in read_file(file):
                    if isinstance(item, Record):
                        yield Record(index * A_FILE + item.number, item.row)


def files_of(data: Data, left_out: list[str]) -> list[DataFile]:
    return list_files(data, left_out.append) if isinstance(data, str | os.PathLike) else []


@dataclass(frozen=True)
class StepResult:
    step: JobStep
    program: Program
    input: StepInput
    folder: Path
    about: About
    is_stream: bool
    # it comes from an earlier run
    was_kept: bool = False
    # it, or a step before it, ran on only some of its rows, to spare a model
    is_partial: bool = False

    @property
    def counts(self) -> OperatorSummary:
        return self.about.summary.operators[-1]

    @property
    def output(self) -> StepInput:
        file = DataFile(self.folder / ROWS)
        return StepInput(file, [file], self.about.checksum, self)

    def rows(self) -> Iterator[Record]:
        with (self.folder / ROWS).open("rb") as file:
            for line, text in enumerate(file, 1):
                yield Record(line, json.loads(text))

    def rows_at(self, lines: Collection[int]) -> dict[int, Row]:
        found: dict[int, Row] = {}
        with (self.folder / ROWS).open("rb") as file:
            for line, text in enumerate(file, 1):
                if len(found) == len(lines):
                    break
                if line in lines:
                    found[line] = json.loads(text)
        return found

    def entries(self, name: str) -> Iterator[Row]:
        """Those of REJECTS or DROPPED."""
        with (self.folder / name).open("rb") as file:
            yield from map(json.loads, file)

    def failures(self) -> str:
        """Empty unless it raised. Setting a row aside is no failure."""
        failed = (entry for entry in self.entries(REJECTS) if entry["kind"] == "error")
        if not (first := list(islice(failed, 2))):
            return ""
        number, rows = len(first) + sum(1 for _ in failed), count(self.counts.rows_in, "row")
        cases = (f"On {show(entry['row'])}: {cut(entry['reason'], 300)}" for entry in first)
        return "\n".join([f"It fails on {number:,} of {rows}.", *cases])

    def origins(self) -> Iterator[int]:
        """For each row that a row step gave, in turn."""
        with (self.folder / ORIGINS).open("rb") as file:
            while block := file.read(1 << 20):
                yield from array("q", block)
