"""Parquet, through pyarrow."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from opwright.data.files import DataFile
from opwright.data.json_files import spooled_rows
from opwright.data.objects import from_object
from opwright.data.records import MAX_ROW_CHARACTERS, TOO_LONG, Record, Unreadable, first_repeated
from opwright.data.streams import Source
from opwright.errors import InputError
from opwright.operators.contract import Row
from opwright.text import encodable, printable, show

_GROUP_BYTES = 8 << 20
# readers refuse a schema that is nested much deeper
_MAX_DEPTH = 20

# a column's kind is None while all is null, the name of a type, [kind] for lists, or
# {name: kind} for objects; "small" is an integer that a float holds exactly
_Kind = Any
_WIDER = {frozenset(("small", "int64")): "int64", frozenset(("small", "float64")): "float64"}


def read_parquet(source: Source) -> Iterator[Record | Unreadable]:
    import pyarrow
    import pyarrow.parquet

    try:
        with source.file.path.open("rb") as raw:
            file = pyarrow.parquet.ParquetFile(raw, buffer_size=1 << 20, pre_buffer=False)
            names = file.schema_arrow.names
            if len(set(names)) < len(names):
                twice = first_repeated(names)
                raise InputError(f"{source.file} has two columns named {show(twice)}. Rename one.")
            as_json = [f.name for f in file.schema_arrow if isinstance(f.type, pyarrow.JsonType)]
            number = 1
            for index in range(file.num_row_groups):
                group = file.metadata.row_group(index)
                # known before anything is unpacked
                row_bytes = group.total_byte_size // max(group.num_rows, 1)
                if row_bytes > 4 * MAX_ROW_CHARACTERS:
                    raise InputError(f"{source.file}, row {number} or one after it, {TOO_LONG}")
                size = max(1, min(128, _GROUP_BYTES // (row_bytes + 1)))
                for batch in file.iter_batches(size, [index], use_threads=False):
                    yield from _read_batch(batch, number, as_json)
                    number += len(batch)
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(
            f"{source.file} is not a whole Parquet file: {printable(str(error)).strip()} "
            "Download or export it again."
        ) from None


def _read_batch(batch: Any, first: int, as_json: list[str]) -> Iterator[Record | Unreadable]:
    try:
        rows = batch.to_pylist(maps_as_pydicts="strict")
        for row in rows:
            row.update({name: json.loads(row[name]) for name in as_json if row[name] is not None})
    except (ValueError, OverflowError, KeyError, RecursionError) as error:
        if len(batch) == 1:
            reason = f"has a value that cannot be read: {show(str(error), 200)}. Mend or drop it."
            yield Unreadable(first, "", reason)
        else:
            for index in range(len(batch)):
                yield from _read_batch(batch.slice(index, 1), first + index, as_json)
        return
    yield from (from_object(number, row) for number, row in enumerate(rows, first))


def write_parquet(spool: Path, target: IO[bytes], inputs: list[DataFile]) -> None:
    """A column that no Parquet type holds as it is gets the type JSON, which holds anything."""
    import pyarrow
    import pyarrow.parquet

    kinds: dict[str, _Kind] = {}
    for row in spooled_rows(spool):
        for name, value in row.items():
            kinds[name] = _widen(kinds.get(name), value, 0)
    schema = pyarrow.schema(
        (name.encode(errors="backslashreplace").decode(), _arrow_type(kind))
        for name, kind in kinds.items()
    )
    with pyarrow.parquet.ParquetWriter(target, schema) as writer:
        for rows in _groups(spool, len(kinds)):
            columns = [
                pyarrow.array([_stored(row.get(name), kind) for row in rows], field.type)
                for (name, kind), field in zip(kinds.items(), schema, strict=True)
            ]
            writer.write_table(pyarrow.Table.from_arrays(columns, schema=schema))


def _groups(spool: Path, columns: int) -> Iterator[list[Row]]:
    rows, size = [], 0
    with spool.open("rb") as lines:
        for line in filter(bytes.strip, lines):
            rows.append(json.loads(line))
            # small rows, and the nulls of ragged ones, take far more memory than their text
            if (size := size + len(line) + 8 * columns + 64) > _GROUP_BYTES:
                yield rows
                rows, size = [], 0
    if rows:
        yield rows


def _widen(kind: _Kind, value: Any, depth: int) -> _Kind:
    """The narrowest kind that holds both `value` and all that `kind` holds."""
    if value is None or kind == "json":
        return kind
    if isinstance(value, list):
        if depth == _MAX_DEPTH or not isinstance(kind, list | None):
            return "json"
        item = kind[0] if kind else None
        for inner in value:
            item = _widen(item, inner, depth + 1)
        return "json" if item == "json" else [item]
    if isinstance(value, dict):
        if kind is None and all(encodable(name) == name for name in value):
            kind = dict.fromkeys(value)
        # a struct would add its other fields to this object, as nulls
        if depth == _MAX_DEPTH or not (isinstance(kind, dict) and value and [*kind] == [*value]):
            return "json"
        fields = {name: _widen(kind[name], inner, depth + 1) for name, inner in value.items()}
        return "json" if "json" in fields.values() else fields
    own = _scalar_kind(value)
    if kind in (None, own):
        return own
    return _WIDER.get(frozenset((kind, own)), "json") if isinstance(kind, str) else "json"


def _scalar_kind(value: str | float) -> str:
    if isinstance(value, str):
        return "string" if value.isascii() or encodable(value) == value else "json"
    if isinstance(value, bool):
        return "bool"
    if isinstance(value, float):
        return "float64"
    return "small" if abs(value) <= 1 << 53 else "int64" if -1 << 63 <= value < 1 << 63 else "json"


def _arrow_type(kind: _Kind) -> Any:
    import pyarrow

    if isinstance(kind, list):
        return pyarrow.list_(_arrow_type(kind[0]))
    if isinstance(kind, dict):
        return pyarrow.struct((name, _arrow_type(inner)) for name, inner in kind.items())
    if kind == "json":
        return pyarrow.json_()
    return pyarrow.type_for_alias("int64" if kind == "small" else kind or "null")


def _stored(value: Any, kind: _Kind) -> Any:
    if kind != "json" or value is None:
        return value
    # a lone surrogate becomes its JSON escape
    return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace").decode()
