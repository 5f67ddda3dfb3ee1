"""Parquet's rows as JSON."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import repeat
from typing import Any, NamedTuple

import pyarrow as pa
from pyarrow.parquet import ParquetFile

from opwright.data.arrow_values import Convert, is_read_as_json, raw_values, reader
from opwright.data.files import POSITION, DataFile
from opwright.data.objects import from_object
from opwright.data.records import (
    MAX_ROW_CHARACTERS,
    TOO_LONG,
    Record,
    Unreadable,
    as_records,
    first_repeated,
)
from opwright.errors import InputError
from opwright.text import printable, show

_BATCH_BYTES = 8 << 20


@contextmanager
def open_parquet(file: DataFile, int96_unit: str = "us") -> Iterator[ParquetFile]:
    """INT96, the timestamp of Spark and Hive, has nanoseconds and every year. No unit has both."""
    try:
        with file.path.open("rb") as raw:
            opened = ParquetFile(
                raw, buffer_size=1 << 20, pre_buffer=False, coerce_int96_timestamp_unit=int96_unit
            )
            names = opened.schema_arrow.names
            if len(set(names)) < len(names):
                twice = first_repeated(names)
                raise InputError(f"{file} has two columns named {show(twice)}. Rename one.")
            yield opened
    except (pa.ArrowException, OSError) as error:
        raise InputError(
            f"{file} is not a whole Parquet file: {printable(str(error)).strip()} "
            "Download or export it again."
        ) from None


def date_columns(file: DataFile) -> list[str]:
    """Those of dates, times and timestamps."""
    with open_parquet(file) as opened:
        return [field.name for field in opened.schema_arrow if pa.types.is_temporal(field.type)]


def int96_columns(fine: pa.Schema, wide: pa.Schema) -> list[str]:
    """From a file's schema in nanoseconds, and in microseconds."""
    return [field.name for field in fine if field.type != wide.field(field.name).type]


class Batch(NamedTuple):
    # the number of its first row
    first: int
    arrays: pa.RecordBatch
    # the columns with INT96 again, in microseconds
    twin: pa.RecordBatch | None
    readers: dict[str, Convert]
    is_json: bool

    def items(self, rows_before: int | None = None) -> Iterator[Record | Unreadable]:
        """With `rows_before`, each row has its position too."""
        numbers = range(self.first, self.first + len(self.arrays))
        try:
            columns = self._columns()
        except (ValueError, OverflowError, KeyError, RecursionError) as error:
            if len(numbers) > 1:
                return (item for part in self._singles() for item in part.items(rows_before))
            reason = f"has a value that cannot be read: {show(str(error), 200)}. Mend or drop it."
            return iter([Unreadable(self.first, "", reason)])
        if rows_before is not None:
            columns[POSITION] = [rows_before + number for number in numbers]
        rows = map(dict, map(zip, repeat(columns), zip(*columns.values(), strict=True)))
        # a byte takes six at most as JSON
        is_sound = self.is_json and 6 * self.arrays.nbytes < MAX_ROW_CHARACTERS
        return as_records(numbers, rows) if is_sound else map(from_object, numbers, rows)

    def _columns(self) -> dict[str, list[Any]]:
        names = self.arrays.schema.names
        columns = dict(zip(names, map(raw_values, self.arrays.columns), strict=True))
        if self.twin:
            for name in self.twin.schema.names:
                columns[name] = _unwound(columns[name], raw_values(self.twin[name]))
        for name, read in self.readers.items():
            columns[name] = [None if raw is None else read(raw) for raw in columns[name]]
        return columns

    def _singles(self) -> Iterator["Batch"]:
        for at in range(len(self.arrays)):
            arrays, twin = self.arrays.slice(at, 1), self.twin and self.twin.slice(at, 1)
            yield self._replace(first=self.first + at, arrays=arrays, twin=twin)


def read_rows(file: DataFile) -> Iterator[Record | Unreadable]:
    columns, rows_before, _ = file.narrowing or (None, None, None)
    for batch in read_batches(file, columns):
        yield from batch.items(rows_before)


def read_batches(file: DataFile, only: Collection[str] | None = None) -> Iterator[Batch]:
    """With `only`, no columns but those."""
    with open_parquet(file, "ns") as fine, open_parquet(file, "us") as wide:
        fields = [field for field in fine.schema_arrow if only is None or field.name in only]
        names = [field.name for field in fields]
        readers = {field.name: read for field in fields if (read := reader(field))}
        is_json = all(is_read_as_json(field.type) for field in fields)
        int96 = int96_columns(pa.schema(fields), wide.schema_arrow)
        number = 1
        for index in range(fine.num_row_groups):
            group = fine.metadata.row_group(index)
            # known before anything is unpacked
            row_bytes = group.total_byte_size // max(group.num_rows, 1)
            if row_bytes > 4 * MAX_ROW_CHARACTERS:
                raise InputError(f"{file}, row {number} or one after it, {TOO_LONG}")
            size = max(1, min(128, _BATCH_BYTES // (row_bytes + 1)))
            batches = fine.iter_batches(size, [index], names, use_threads=False)
            twins = wide.iter_batches(size, [index], int96, use_threads=False)
            for batch, twin in zip(batches, twins if int96 else repeat(None), strict=False):
                # to pyarrow, the name a.b is also the field b of a struct a
                yield Batch(
                    number, batch.select(names), twin and twin.select(int96), readers, is_json
                )
                number += len(batch)


def _unwound(fine: Any, wide: Any) -> Any:
    """`fine`, whose counts of nanoseconds wrap around at 64 bits, with their true values."""
    if isinstance(fine, dict):
        return {name: _unwound(inner, wide[name]) for name, inner in fine.items()}
    if isinstance(fine, list | tuple):
        return list(map(_unwound, fine, wide))
    if isinstance(fine, int) and fine != wide:
        return wide * 1000 + (fine - wide * 1000) % (1 << 64)
    return fine
