"""Parquet's rows as JSON."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import repeat
from typing import Any

import pyarrow as pa
from pyarrow.parquet import ParquetFile

from opwright.data.arrow_values import Convert, raw_values, reader
from opwright.data.files import DataFile
from opwright.data.objects import from_object
from opwright.data.records import MAX_ROW_CHARACTERS, TOO_LONG, Record, Unreadable, first_repeated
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


def read_rows(file: DataFile, only: str | None = None) -> Iterator[Record | Unreadable]:
    """With `only`, no column but that one."""
    with open_parquet(file, "ns") as fine, open_parquet(file, "us") as wide:
        fields = [field for field in fine.schema_arrow if only in (None, field.name)]
        readers = {field.name: read for field in fields if (read := reader(field))}
        in_microseconds = wide.schema_arrow
        int96 = [f.name for f in fields if f.type != in_microseconds.field(f.name).type]
        number = 1
        for index in range(fine.num_row_groups):
            group = fine.metadata.row_group(index)
            # known before anything is unpacked
            row_bytes = group.total_byte_size // max(group.num_rows, 1)
            if row_bytes > 4 * MAX_ROW_CHARACTERS:
                raise InputError(f"{file}, row {number} or one after it, {TOO_LONG}")
            size = max(1, min(128, _BATCH_BYTES // (row_bytes + 1)))
            columns = None if only is None else [only]
            batches = fine.iter_batches(size, [index], columns, use_threads=False)
            twins = wide.iter_batches(size, [index], int96, use_threads=False)
            for batch, twin in zip(batches, twins if int96 else repeat(None), strict=False):
                yield from _read_batch(batch, twin, number, readers)
                number += len(batch)


def _read_batch(
    batch: pa.RecordBatch, twin: pa.RecordBatch | None, first: int, readers: dict[str, Convert]
) -> Iterator[Record | Unreadable]:
    """`twin` has the columns with INT96 again, in microseconds."""
    try:
        columns = dict(zip(batch.schema.names, map(raw_values, batch.columns), strict=True))
        for name in twin.schema.names if twin else ():
            columns[name] = _unwound(columns[name], raw_values(twin[name]))
        for name in readers.keys() & columns.keys():
            columns[name] = [None if raw is None else readers[name](raw) for raw in columns[name]]
    except (ValueError, OverflowError, KeyError, RecursionError) as error:
        if len(batch) == 1:
            reason = f"has a value that cannot be read: {show(str(error), 200)}. Mend or drop it."
            yield Unreadable(first, "", reason)
            return
        for at in range(len(batch)):
            yield from _read_batch(
                batch.slice(at, 1), twin and twin.slice(at, 1), first + at, readers
            )
        return
    for number, values in enumerate(zip(*columns.values(), strict=True), first):
        yield from_object(number, dict(zip(columns, values, strict=True)))


def _unwound(fine: Any, wide: Any) -> Any:
    """`fine`, whose counts of nanoseconds wrap around at 64 bits, with their true values."""
    if isinstance(fine, dict):
        return {name: _unwound(inner, wide[name]) for name, inner in fine.items()}
    if isinstance(fine, list | tuple):
        return list(map(_unwound, fine, wide))
    if isinstance(fine, int) and fine != wide:
        return wide * 1000 + (fine - wide * 1000) % (1 << 64)
    return fine
