"""From a query's result to JSON Lines, with each value that it only carried along as it came."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from opwright.operators.contract import ContractError
from opwright.operators.sql.database import Database
from opwright.operators.sql.origins import RESULT, Origin, Tracing
from opwright.operators.sql.tables import (
    Layout,
    Table,
    column_names,
    lines_layout,
    sql_name,
    sql_text,
)

_ORDER = "opwright order"
_CHUNK_BYTES = 800 << 10
_FLOATS = ("DOUBLE", "FLOAT")


class _Result(NamedTuple):
    # SQL for a table
    source: str
    origins: list[Origin]
    # what the query called the columns that SQL could not tell from others of the whole row
    names: dict[str, str]


class FileTaker(Protocol):
    """Would rather have the result in the output's own format than as lines."""

    # of a pipe, which DuckDB writes to. Empty if it only wants to hear of the fields
    path: str

    def layout(self, types: dict[str, str]) -> Layout | None:
        """For these fields, which its SQL names c0, c1 and so on. None if they will not do."""

    def take(self, rows: int) -> None:
        """What was written since the last layout is the whole file."""


def result_lines(database: Database, query: str, taker: FileTaker | None) -> Iterator[bytes]:
    """`query` is in brackets. There are no lines if the taker gets the result."""
    source, origins, own_names = _with_origins(database, query)
    tables = list(database.tables.values())
    names = {column: field for table in tables[::-1] for field, column in table.columns.items()}
    names |= own_names
    types = {c: kind for c, kind in database.types_of(source).items() if c != _ORDER}
    has_floats = any(kind.removesuffix("[]") in _FLOATS for kind in types.values())
    is_strict = has_floats and not database.has_non_finite()
    fields, values = {}, []
    for column, kind in types.items():
        value = f"r.{sql_name(column)}"
        if is_strict and kind in _FLOATS:
            value = _finite(value, column)
        elif is_strict and kind.removesuffix("[]") in _FLOATS:
            value = f"list_transform({value}, lambda item: {_finite('item', column)})"
        value, fields[names.get(column, column)] = _as_in_json(value, kind)
        values.append(value)
    columns = [f"{value} as c{at}" for at, value in enumerate(values)]
    columns += [f"{origin.rowid} as origin{at}" for at, origin in enumerate(origins)]
    joins = " ".join(origin.joins for origin in origins).strip()
    order = "order by r.rowid" if joins else ""
    numbered = f"select {', '.join(columns)} from {source} r {joins} {order}"
    if taker and not origins and _wrote_file(database, numbered, fields, taker):
        return iter(())

    line, options = lines_layout(fields)
    layout = Layout([*(f"origin{at}" for at in range(len(origins))), *line], options)
    _copy(database, numbered, layout, str(path := database.folder / "result.tsv"))
    return _chunks(path, origins)


def _copy(database: Database, query: str, layout: Layout, path: str) -> int:
    """Returns the number of rows."""
    ((rows,),) = database.run(
        f"copy (select {', '.join(layout.values)} from ({query})) to {sql_text(path)}"
        f" ({layout.options}, use_tmp_file false)"
    )
    return int(rows)


def _chunks(path: Path, origins: list[Origin]) -> Iterator[bytes]:
    with path.open("rb") as file:
        if not origins:
            while block := file.read(_CHUNK_BYTES):
                yield block + file.readline()
            return
        chunk = bytearray()
        for line in file:
            chunk += _restored(line, origins)
            if len(chunk) > _CHUNK_BYTES:
                yield bytes(chunk)
                chunk.clear()
        yield bytes(chunk)


def _with_origins(database: Database, query: str) -> _Result:
    """It is stored where its rows must be traced or counted."""
    rows, *sides = database.tables.values()
    result, columns = sql_name(RESULT), database.types_of(query)
    has_rowid = any(column.lower() == "rowid" for column in columns)
    is_exact = all(table.is_exact for table in (rows, *sides))
    # COPY does not tell how many rows several statements gave
    if is_exact and not has_rowid and database.is_one_statement(query):
        return _Result(query, [], {})
    tracing = None if is_exact else Tracing(database, query, columns)
    database.load(tracing.tables if tracing else [])
    database.run(f"create table {result} as select * from {query}")
    origins, names = [], dict[str, str]()
    # with none to trace DuckDB can write the file, which then still has its columns
    has_rows = bool(database.run(f"select 1 from {result} limit 1"))
    if has_rowid:
        # the name must be free for the result's own order
        database.run(f"alter table {result} rename rowid to {sql_name(_ORDER)}")
        if rows.files.are_lines and has_rows:
            origins.append(Origin(rows, f"r.{sql_name(_ORDER)}", "", None))
        else:
            whole, names = _whole_rows(database, rows)
            if is_exact:
                return _Result(whole, [], names)
            database.run(f"create or replace table {result} as {whole}")
    if tracing and has_rows:
        origins += tracing.origins()
    return _Result(result, origins, names)


def _whole_rows(database: Database, rows: Table) -> tuple[str, dict[str, str]]:
    """A query that puts each row in the place of its rowid, and its `_Result.names`."""
    result, given = sql_name(RESULT), sql_name(_ORDER)
    database.load([rows])
    last = f"(select count(*) - 1 from {sql_name(rows.name)})"
    if odd := database.run(
        f"select {given} from {result} where {given} not between 0 and {last} limit 1"
    ):
        raise ContractError(f"The query gave the rowid {odd[0][0]}, which no row has.")
    sides = dict.fromkeys(rows.columns.values(), "t") | dict.fromkeys(
        database.types_of(result), "r"
    )
    del sides[_ORDER]
    distinct = column_names(sides)
    columns = [f"{side}.{sql_name(c)} as {sql_name(distinct[c])}" for c, side in sides.items()]
    query = (
        f"(select {', '.join(columns)} from {result} r left join {sql_name(rows.name)} t"
        f" on t.rowid = r.{given} order by r.rowid)"
    )
    return query, {new: column for column, new in distinct.items() if new != column}


def _as_in_json(value: str, kind: str) -> tuple[str, str]:
    """SQL for the value, and its type."""
    if kind.startswith("TIMESTAMP") and not kind.endswith("]"):
        text = rf"regexp_replace(replace({value}::varchar, ' ', 'T'), '\+00$', '+00:00')"
        return text, "VARCHAR"
    if kind == "FLOAT":
        return f"{value}::varchar::double", "DOUBLE"
    return value, kind


def _finite(value: str, column: str) -> str:
    before = sql_text(f"The field {column!r} holds ")
    after = "', which is not JSON. Where a divisor may be 0, divide by nullif(divisor, 0).'"
    return f"if(not isfinite({value}), error({before} || {value} || {after}), {value})"


def _wrote_file(database: Database, query: str, fields: dict[str, str], taker: FileTaker) -> bool:
    import duckdb

    if not (layout := taker.layout(fields)):
        return False
    try:
        rows = _copy(database, query, layout, taker.path)
    except (duckdb.ConversionException, duckdb.InvalidInputException, duckdb.OutOfMemoryException):
        if database.has_used_threads:
            raise
        # a value does not fit its column, or rows are too large; a fault of the query comes again
        return False
    taker.take(rows)
    return True


def _restored(line: bytes, origins: list[Origin]) -> bytes:
    import msgspec

    *rowids, text = line.split(b"\t")
    if text == b"{}\n" and rowids[0]:
        return origins[0].table.line(int(rowids[0]))
    made, whole = json_texts(text), {}
    for origin, rowid in zip(origins[::-1], rowids[::-1], strict=True):
        if not rowid:
            continue
        original = json_texts(origin.table.line(int(rowid)))
        if origin.fields is None:
            whole = original
        for column, field in (origin.fields or {}).items():
            name = field if column == origin.table.columns[field] else column
            if field in original:
                made[name] = original[field]
            elif origin.is_whole and name == field:
                made.pop(name, None)
    return msgspec.json.encode(whole | made) + b"\n"


def json_texts(line: bytes) -> dict[str, Any]:
    """Each field's value as its JSON text."""
    import msgspec

    try:
        return msgspec.json.decode(line, type=dict[str, msgspec.Raw])
    except ValueError:
        # it holds NaN or an infinity
        row = json.loads(line)
        return {key: msgspec.Raw(json.dumps(value).encode()) for key, value in row.items()}
