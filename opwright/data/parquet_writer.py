"""Rows as Parquet, in two passes: one finds the columns' types, and one writes."""

from collections.abc import Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
from pyarrow.parquet import ParquetWriter

from opwright.data.arrow_columns import Column
from opwright.data.arrow_values import to_array
from opwright.data.files import POSITION, DataFile
from opwright.data.json_files import spooled_batches, spooled_names
from opwright.data.json_text import own_rows
from opwright.data.parquet_narrowing import GROUP_BYTES, Cursor, filled_in, require_unchanged
from opwright.data.parquet_sources import Sources
from opwright.operators.contract import Row

# by a column's name, each of its categories with its index
_Categories = dict[str, dict[str, int]]


def write_rows(spool: Path, target: IO[bytes], inputs: list[DataFile]) -> None:
    sources = Sources(inputs)
    narrowed = inputs[0].narrowing if inputs else None
    # these go from the input to the output as Arrow
    passed = [name for name in sources.own if narrowed and name not in narrowed.columns]
    if written := passed and set(passed).intersection(spooled_names(spool)):
        spool = filled_in(spool, inputs, written)
        passed = [name for name in passed if name not in written]
    categories = {name: found for name in sources.fields if (found := sources.categories(name))}
    columns, rows = _survey(spool, sources, categories)
    if narrowed:
        columns = {n: c for n, c in columns.items() if n != POSITION and n not in passed}
    fields = {}
    for name, column in columns.items():
        if witnesses := [place.witnesses for place in column.places() if place.witnesses]:
            sources.strike_off(name, witnesses)
        fields[name] = column.field(name.encode(errors="backslashreplace").decode(), rows)
        if name in categories:
            fields[name] = fields[name].with_type(sources.fields[name].type)
    every = (sources.own if narrowed else {}) | fields
    schema = pa.schema(every.values())
    schema = pa.schema(every.values(), sources.notes(schema))
    gaps = max((column.most_gaps() for column in columns.values()), default=0)
    with ParquetWriter(target, schema) as writer, closing(Cursor(inputs, passed)) as cursor:
        for group in _groups(spool, len(columns), gaps):
            arrays = {
                name: _array([row.get(name) for row in group], field, categories.get(name))
                for name, field in fields.items()
            }
            parts = cursor.beside(arrays, [row[POSITION] for row in group]) if passed else [arrays]
            for part in parts:
                writer.write_table(pa.Table.from_arrays([part[n] for n in every], schema=schema))
    require_unchanged(inputs)


def _survey(
    spool: Path, sources: Sources, categories: _Categories
) -> tuple[dict[str, Column], int]:
    """Also counts the rows, and takes out of `categories` the columns that have other values."""
    columns: dict[str, Column] = {}
    rows = 0
    for batch in spooled_batches(spool):
        rows += len(batch)
        for name in dict.fromkeys(chain.from_iterable(batch)):
            if name not in columns:
                columns[name] = Column(sources.fields.get(name))
            columns[name].see(values := [row[name] for row in batch if name in row])
            if name in categories and not _are_among(values, categories[name]):
                del categories[name]
    if not rows:
        columns = {name: Column(field) for name, field in sources.own.items()}
    return columns, rows


def _are_among(values: list[Any], texts: dict[str, int]) -> bool:
    return all(value is None or (isinstance(value, str) and value in texts) for value in values)


def _array(values: list[Any], field: pa.Field, categories: dict[str, int] | None) -> pa.Array:
    if not categories:
        return to_array(values, field)
    indexes = pa.array(map(categories.get, values), field.type.index_type)
    texts = pa.array([*categories], field.type.value_type)
    return pa.DictionaryArray.from_arrays(indexes, texts, ordered=field.type.ordered)


def _groups(spool: Path, columns: int, gaps: int) -> Iterator[list[Row]]:
    """`gaps` is the most nulls that an object inside a row may be filled up with."""
    held, size = [], 0
    with spool.open("rb") as lines:
        for line in filter(bytes.strip, lines):
            held.append(line)
            # small rows, and the nulls of ragged ones, take far more memory than their text
            size += len(line) + 8 * (columns + (gaps and gaps * line.count(b"{"))) + 64
            if size > GROUP_BYTES:
                yield own_rows(held)
                held, size = [], 0
    if held:
        yield own_rows(held)
