"""Rows as Parquet, in two passes: one finds the columns' types, and one writes."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import IO, Any, NamedTuple

import pyarrow as pa
from pyarrow import types
from pyarrow.parquet import ParquetWriter

from opwright.data.arrow_columns import Column
from opwright.data.arrow_values import is_list, to_array, unwrapped
from opwright.data.files import POSITION, DataFile
from opwright.data.json_files import spooled_batches, spooled_names
from opwright.data.json_text import own_rows
from opwright.data.parquet_narrowing import GROUP_BYTES, Cursor, filled_in, require_unchanged
from opwright.data.parquet_sources import Sources
from opwright.data.stated_columns import columns_without_rows
from opwright.operators.contract import Row


class _Typed(NamedTuple):
    field: pa.Field
    # each with its index
    categories: dict[str, int] | None
    gaps: int


@dataclass
class _Table:
    """Rows whose columns have been typed."""

    spool: Path
    inputs: list[DataFile]
    sources: Sources
    # these go from the input to the output as Arrow
    passed: list[str]
    columns: dict[str, _Typed]


def write_rows(spool: Path, target: IO[bytes], inputs: list[DataFile]) -> None:
    write_alike([(spool, target, inputs)])


def write_alike(outputs: Sequence[tuple[Path, IO[bytes], list[DataFile]]]) -> None:
    """A column that several of them have gets one type, where one holds all its values."""
    tables = [_table(spool, inputs) for spool, _, inputs in outputs]
    for places, names in _shared_columns(tables).items():
        group = [tables[at] for at in places]
        sources = Sources(list(dict.fromkeys(file for table in group for file in table.inputs)))
        for name, typed in _typed([table.spool for table in group], sources, names).items():
            # values that share only JSON text are of different sorts, and are better left so
            own = {at for table in group for at in _json_places(table.columns[name].field.type)}
            if own.issuperset(_json_places(typed.field.type)):
                for table in group:
                    table.columns[name] = typed
    for table, (_, target, _) in zip(tables, outputs, strict=True):
        _write(table, target)


def _table(spool: Path, inputs: list[DataFile]) -> _Table:
    sources = Sources(inputs)
    narrowed = inputs[0].narrowing if inputs else None
    passed = [name for name in sources.own if narrowed and name not in narrowed.columns]
    if written := passed and set(passed).intersection(spooled_names(spool)):
        spool = filled_in(spool, inputs, written)
        passed = [name for name in passed if name not in written]
    columns = _typed([spool], sources)
    if narrowed:
        columns = {n: c for n, c in columns.items() if n != POSITION and n not in passed}
    return _Table(spool, inputs, sources, passed, columns)


def _shared_columns(tables: list[_Table]) -> dict[tuple[int, ...], set[str]]:
    """By the places of some tables, the columns that are of one sort in them, but not yet alike."""
    shared: dict[tuple[int, ...], set[str]] = {}
    for name in dict.fromkeys(name for table in tables for name in table.columns):
        having = {at: t.columns[name] for at, t in enumerate(tables) if name in t.columns}
        sorts = {at: _sort_of(typed.field.type) for at, typed in having.items()}
        groups: dict[str, list[int]] = {}
        for at, sort in sorts.items():
            groups.setdefault(_widest(sort, sorts.values()), []).append(at)
        for places in groups.values():
            field = having[places[0]].field
            if not all(having[at].field.equals(field, check_metadata=True) for at in places):
                shared.setdefault(tuple(places), set()).add(name)
    return shared


def _sort_of(type: pa.DataType) -> str:
    """Empty for nulls. Dates and the like are text in a row."""
    type = unwrapped(type)
    if isinstance(type, pa.JsonType):
        return "json"
    if is_list(type):
        return f"list of {_sort_of(type.value_type)}"
    if types.is_nested(type):
        return "object"
    is_number = (types.is_integer, types.is_floating, types.is_decimal, types.is_duration)
    if any(test(type) for test in is_number):
        return "number"
    return "" if types.is_null(type) else "bool" if types.is_boolean(type) else "text"


def _widest(sort: str, sorts: Collection[str]) -> str:
    """The one that it goes with: JSON holds any values, and any sort holds nulls."""
    as_json = [s for s in sorts if s.endswith("json") and sort.startswith(s.removesuffix("json"))]
    return (
        min(as_json, key=len) if as_json else max((s for s in sorts if s.startswith(sort)), key=len)
    )


def _json_places(type: pa.DataType, path: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    if isinstance(type, pa.JsonType):
        yield path
    for inner in map(type.field, range(type.num_fields)):
        yield from _json_places(inner.type, (*path, inner.name))


def _typed(spools: list[Path], sources: Sources, only: set[str] | None = None) -> dict[str, _Typed]:
    names = [name for name in sources.fields if only is None or name in only]
    categories = {name: found for name in names if (found := sources.categories(name))}
    columns: dict[str, Column] = {}
    rows = 0
    for batch in chain.from_iterable(map(spooled_batches, spools)):
        rows += len(batch)
        for name in dict.fromkeys(chain.from_iterable(batch)):
            if only is not None and name not in only:
                continue
            if name not in columns:
                columns[name] = Column(sources.fields.get(name))
            columns[name].see(values := [row[name] for row in batch if name in row])
            if name in categories and not _are_among(values, categories[name]):
                del categories[name]
    if not rows:
        for spool in spools:
            for name in columns_without_rows(spool, sources.inputs):
                if only is None or name in only:
                    columns[name] = Column(sources.fields.get(name))
    typed = {}
    for name, column in columns.items():
        if witnesses := [place.witnesses for place in column.places() if place.witnesses]:
            sources.strike_off(name, witnesses)
        field = column.field(name.encode(errors="backslashreplace").decode(), rows)
        if name in categories:
            field = field.with_type(sources.fields[name].type)
        typed[name] = _Typed(field, categories.get(name), column.most_gaps())
    return typed


def _write(table: _Table, target: IO[bytes]) -> None:
    inputs, sources, passed, columns = table.inputs, table.sources, table.passed, table.columns
    every = dict(sources.own) if inputs and inputs[0].narrowing else {}
    every |= {name: column.field for name, column in columns.items()}
    schema = pa.schema(every.values())
    schema = pa.schema(every.values(), sources.notes(schema))
    gaps = max((column.gaps for column in columns.values()), default=0)
    with ParquetWriter(target, schema) as writer, closing(Cursor(inputs, passed)) as cursor:
        for group in _groups(table.spool, len(columns), gaps):
            arrays = {
                name: _array([row.get(name) for row in group], field, categories)
                for name, (field, categories, _) in columns.items()
            }
            parts = cursor.beside(arrays, [row[POSITION] for row in group]) if passed else [arrays]
            for part in parts:
                writer.write_table(pa.Table.from_arrays([part[n] for n in every], schema=schema))
    require_unchanged(inputs)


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
