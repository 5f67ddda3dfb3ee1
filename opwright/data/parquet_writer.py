"""Rows as Parquet, in two passes: one finds the columns' types, and one writes."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
from pyarrow.parquet import ParquetWriter

from opwright.data.arrow_columns import Column
from opwright.data.arrow_values import to_array
from opwright.data.files import DataFile
from opwright.data.json_files import spooled_rows
from opwright.data.parquet_sources import Sources
from opwright.operators.contract import Row

_GROUP_BYTES = 8 << 20

# by a column's name, each of its categories with its index
_Categories = dict[str, dict[str, int]]


def write_rows(spool: Path, target: IO[bytes], inputs: list[DataFile]) -> None:
    sources = Sources(inputs)
    categories = {name: found for name in sources.fields if (found := sources.categories(name))}
    columns, rows = _survey(spool, sources, categories)
    fields = {}
    for name, column in columns.items():
        if witnesses := [place.witnesses for place in column.places() if place.witnesses]:
            sources.strike_off(name, witnesses)
        fields[name] = column.field(name.encode(errors="backslashreplace").decode(), rows)
        if name in categories:
            fields[name] = fields[name].with_type(sources.fields[name].type)
    schema = pa.schema(fields.values())
    schema = pa.schema(fields.values(), sources.notes(schema))
    gaps = max((column.most_gaps() for column in columns.values()), default=0)
    with ParquetWriter(target, schema) as writer:
        for group in _groups(spool, len(columns), gaps):
            arrays = [
                _array([row.get(name) for row in group], field, categories.get(name))
                for name, field in fields.items()
            ]
            writer.write_table(pa.Table.from_arrays(arrays, schema=schema))


def _survey(
    spool: Path, sources: Sources, categories: _Categories
) -> tuple[dict[str, Column], int]:
    """Also counts the rows, and takes out of `categories` the columns that have other values."""
    columns: dict[str, Column] = {}
    rows = 0
    for row in spooled_rows(spool):
        rows += 1
        for name, value in row.items():
            if name not in columns:
                columns[name] = Column(sources.fields.get(name))
            columns[name].see(value)
        for name in [*categories]:
            value = row.get(name)
            if not (value is None or (isinstance(value, str) and value in categories[name])):
                del categories[name]
    if not rows:
        columns = {name: Column(field) for name, field in sources.fields.items()}
    return columns, rows


def _array(values: list[Any], field: pa.Field, categories: dict[str, int] | None) -> pa.Array:
    if not categories:
        return to_array(values, field)
    indexes = pa.array(map(categories.get, values), field.type.index_type)
    texts = pa.array([*categories], field.type.value_type)
    return pa.DictionaryArray.from_arrays(indexes, texts, ordered=field.type.ordered)


def _groups(spool: Path, columns: int, gaps: int) -> Iterator[list[Row]]:
    """`gaps` is the most nulls that an object inside a row may be filled up with."""
    rows, size = [], 0
    with spool.open("rb") as lines:
        for line in filter(bytes.strip, lines):
            rows.append(json.loads(line))
            # small rows, and the nulls of ragged ones, take far more memory than their text
            size += len(line) + 8 * (columns + gaps * line.count(b"{")) + 64
            if size > _GROUP_BYTES:
                yield rows
                rows, size = [], 0
    if rows:
        yield rows
