"""Parquet. The modules behind this one import pyarrow, which is slow to load and may be missing."""

from collections.abc import Iterator
from pathlib import Path
from typing import IO

from opwright.data.files import DataFile
from opwright.data.records import Record, Unreadable
from opwright.data.streams import Source


def read_parquet(source: Source) -> Iterator[Record | Unreadable]:
    from opwright.data.parquet_reader import read_rows

    return read_rows(source.file)


def write_parquet(spool: Path, target: IO[bytes], inputs: list[DataFile]) -> None:
    from opwright.data.parquet_writer import write_rows

    write_rows(spool, target, inputs)
