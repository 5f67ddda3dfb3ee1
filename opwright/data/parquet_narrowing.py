"""Reading only some of Parquet's columns, and fetching the others for the rows that are left."""

from bisect import bisect_left
from collections.abc import Collection, Generator, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from opwright.data.arrow_values import types_in
from opwright.data.files import POSITION, DataFile, Narrowing
from opwright.data.json_files import spooled_batches
from opwright.data.json_text import json_line
from opwright.data.parquet_reader import Batch, int96_columns, open_parquet, read_batches
from opwright.data.records import Record, Unreadable
from opwright.errors import InputError
from opwright.storage import stamp

GROUP_BYTES = 8 << 20


def narrowed_to(wanted: Collection[str], files: list[DataFile]) -> list[DataFile]:
    """The files as they are, if they differ in their columns or none can be passed by."""
    schemas, starts, stamps, int96 = [], [0], [stamp(file.path) for file in files], set()
    for file in files:
        with open_parquet(file, "ns") as fine, open_parquet(file, "us") as wide:
            schemas.append(wide.schema_arrow)
            starts.append(starts[-1] + wide.metadata.num_rows)
            int96.update(int96_columns(fine.schema_arrow, wide.schema_arrow))
    first = schemas[0]
    if POSITION in first.names or any(schema.names != first.names for schema in schemas):
        return files
    columns = tuple(
        field.name
        for index, field in enumerate(first)
        if field.name in wanted
        or field.name in int96
        or not _can_pass(field.type)
        or not all(field.equals(schema.field(index), check_metadata=True) for schema in schemas)
    )
    if len(columns) == len(first):
        return files
    return [
        replace(file, narrowing=Narrowing(columns, start, own_stamp))
        for file, start, own_stamp in zip(files, starts, stamps, strict=False)
    ]


def _can_pass(type: pa.DataType) -> bool:
    # each part of a file has its own categories, and pyarrow cannot pick rows from views
    odd = (pa.types.is_dictionary, pa.types.is_string_view, pa.types.is_binary_view)
    return not any(is_odd(inner) for inner in types_in(type) for is_odd in odd)


def require_unchanged(files: list[DataFile]) -> None:
    for file in files:
        if file.narrowing and stamp(file.path) != file.narrowing.stamp:
            raise _changed(file)


def _changed(name: object) -> InputError:
    return InputError(f"{name} has changed during the run, which needs it until its end.")


class Cursor:
    """Finds the rows of narrowed files by their positions, which must never go back."""

    def __init__(self, files: list[DataFile], columns: Collection[str] | None = None) -> None:
        self._batches = self._read(files, columns)
        # the positions of the batch in hand, and its rows once they have been asked for
        self._positions = range(0)
        self._items: list[Record | Unreadable] = []

    def close(self) -> None:
        self._batches.close()

    def row(self, position: int) -> Record | Unreadable:
        batch = self._go_to(position)
        self._items = self._items or list(batch.items())
        return self._items[self._positions.index(position)]

    def beside(
        self, arrays: dict[str, pa.Array], positions: list[int]
    ) -> Iterator[dict[str, pa.Array]]:
        """The arrays and its own columns at those positions, in parts of a bounded size."""
        done = 0
        for table in self._tables(positions):
            own = {name: array.slice(done, len(table)) for name, array in arrays.items()}
            yield own | dict(zip(table.column_names, table.columns, strict=True))
            done += len(table)

    def _tables(self, positions: list[int]) -> Iterator[pa.Table]:
        held, size, start = [], 0, 0
        while start < len(positions):
            arrays = self._go_to(positions[start]).arrays
            end = bisect_left(positions, self._positions.stop, start)
            # one row may have become any number
            end = min(end, start + len(arrays))
            wanted = [position - self._positions.start for position in positions[start:end]]
            if wanted != list(range(len(arrays))):
                arrays = arrays.take(wanted)
            held.append(arrays)
            size, start = size + arrays.get_total_buffer_size(), end
            if size > GROUP_BYTES or start == len(positions):
                yield pa.Table.from_batches(held)
                held, size = [], 0

    def _go_to(self, position: int) -> Batch:
        while position not in self._positions:
            if not (found := next(self._batches, None)):
                raise _changed("The input")
            self._positions, self._batch = found
            self._items = []
        return self._batch

    @staticmethod
    def _read(
        files: list[DataFile], columns: Collection[str] | None
    ) -> Generator[tuple[range, Batch], None, None]:
        require_unchanged(files)
        for file in files:
            if file.narrowing:
                for batch in read_batches(file, columns):
                    start = file.narrowing.rows_before + batch.first
                    yield range(start, start + len(batch.arrays)), batch


def filled_in(spool: Path, files: list[DataFile], columns: Collection[str]) -> Path:
    """A copy in which every row has these columns, which an operator has set in only some."""
    copy = spool.with_name("filled")
    with copy.open("wb") as target, closing(Cursor(files, columns)) as cursor:
        for batch in spooled_batches(spool, exact=True):
            for row in batch:
                if not all(name in row for name in columns):
                    item = cursor.row(row[POSITION])
                    if isinstance(item, Unreadable):
                        raise InputError(f"Row {row[POSITION]} of the input {item.reason}")
                    row = item.row | row
                target.write(json_line(row))
    return copy
