"""From a query's result to JSON Lines, with each value that it only carried along as it came.

SQL has one type for a column, no absent field and no spelling of numbers. So where a table has
lost any of those, each row of the result is traced to a row of the table, whose text is used.
"""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from opwright.operators.contract import ContractError
from opwright.operators.sql.database import Database
from opwright.operators.sql.renaming import renamed_columns
from opwright.operators.sql.tables import Layout, Table, lines_layout, sql_name, sql_text

RESULT = "opwright result"
_ORDER = "opwright order"
_CHUNK_BYTES = 800 << 10


class Origin(NamedTuple):
    """A table that some of the result's fields come from."""

    table: Table
    # SQL for the rowid in that table, and the joins that it needs
    rowid: str
    joins: str
    # by their names in the result. None where the query gave rowids, which stand for whole rows
    fields: dict[str, str] | None
    # the result has all the table's fields, so one that a row lacked may stay absent
    is_whole: bool = False


class FileTaker(Protocol):
    """Would rather have the result in the output's own format than as lines."""

    # of a pipe, which DuckDB writes to
    path: str

    def layout(self, types: dict[str, str]) -> Layout | None:
        """For these fields, which its SQL names c0, c1 and so on. None if they will not do."""

    def take(self, rows: int) -> None:
        """What was written since the last layout is the whole file."""


def result_lines(database: Database, query: str, taker: FileTaker | None) -> Iterator[bytes]:
    """`query` is in brackets. There are no lines if the taker gets the result."""
    source, origins = _with_origins(database, query)
    tables = list(database.tables.values())
    names = {column: field for table in tables[::-1] for field, column in table.columns.items()}
    types = {c: kind for c, kind in database.types_of(source).items() if c != _ORDER}
    is_strict = {"DOUBLE", "FLOAT"} & set(types.values()) and not database.has_non_finite()
    fields, values = {}, []
    for column, kind in types.items():
        value = f"r.{sql_name(column)}"
        if is_strict and kind in ("DOUBLE", "FLOAT"):
            value = _finite(value, column)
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


def _with_origins(database: Database, query: str) -> tuple[str, list[Origin]]:
    """SQL for the result, which is stored where its rows must be traced or counted."""
    tables, result = list(database.tables.values()), sql_name(RESULT)
    has_rowid = any(column.lower() == "rowid" for column in database.types_of(query))
    is_exact = all(table.is_exact for table in tables)
    # COPY does not tell how many rows several statements gave
    if is_exact and not has_rowid and database.is_one_statement(query):
        return query, []
    database.load([table for table in tables[has_rowid:] if not table.is_exact])
    database.run(f"create table {result} as select * from {query}")
    origins = []
    if has_rowid:
        # the name must be free for the result's own order
        database.run(f"alter table {result} rename rowid to {sql_name(_ORDER)}")
        if (rows := tables.pop(0)).files.are_lines:
            origins.append(Origin(rows, f"r.{sql_name(_ORDER)}", "", None))
        elif all(table.is_exact for table in tables):
            return _whole_rows(database, rows), []
        else:
            database.run(f"create or replace table {result} as {_whole_rows(database, rows)}")
    types = database.types_of(result)
    unclaimed = dict(types)
    for table in tables:
        if table.is_exact:
            continue
        same = {column: field for field, column in table.columns.items()}
        # renamed ones may be of another row, as when a table is joined with itself
        for wanted in (same, *renamed_columns(database, query, table)):
            if fields := _carried(database, table, wanted, unclaimed):
                is_whole = wanted is same and table.name == "rows" and set(same) <= set(types)
                origins.append(_traced(database, table, fields, len(origins), is_whole))
                for column in fields:
                    del unclaimed[column]
    return result, origins


def _whole_rows(database: Database, rows: Table) -> str:
    """A query that puts each row in the place of its rowid."""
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
    columns = ", ".join(f"{side}.{sql_name(c)}" for c, side in sides.items() if c != _ORDER)
    return (
        f"(select {columns} from {result} r left join {sql_name(rows.name)} t"
        f" on t.rowid = r.{given} order by r.rowid)"
    )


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


def _carried(
    database: Database, table: Table, wanted: dict[str, str], types: dict[str, str]
) -> dict[str, str]:
    """Of the table's fields by the result's columns, those that have no value of their own."""
    own, fields = database.types_of(sql_name(table.name)), {}
    for column, field in wanted.items():
        if types.get(column) != own[table.columns[field]]:
            continue
        ours, theirs = sql_name(column), sql_name(table.columns[field])
        if not database.run(
            f"select 1 from {sql_name(RESULT)} r anti join {sql_name(table.name)} t"
            f" on hash(r.{ours}) = hash(t.{theirs}) where r.{ours} is not null limit 1"
        ):
            fields[column] = field
    return fields


def _traced(
    database: Database, table: Table, fields: dict[str, str], number: int, is_whole: bool
) -> Origin:
    """Of rows that SQL cannot tell apart, such as 7 and "7", each is taken in its turn."""

    def keyed(source: str, columns: Iterable[str]) -> str:
        key = f"md5_number(json_array({', '.join(map(sql_name, columns))}))"
        keys = f"select rowid as id, {key} as key from {sql_name(source)}"
        return f"select *, row_number() over (partition by key order by id) as turn from ({keys})"

    ours = keyed(RESULT, fields)
    theirs = keyed(table.name, (table.columns[field] for field in fields.values()))
    found = f"origins_{number}"
    database.run(
        f"create table {sql_name('opwright ' + found)} as"
        f" with theirs as materialized ({theirs})"
        f" select ours.id, coalesce(same.id, earliest.id) as origin from ({ours}) ours"
        " left join theirs same on same.key = ours.key and same.turn = ours.turn"
        " left join (from theirs where turn = 1) earliest on earliest.key = ours.key"
    )
    join = f"join {sql_name('opwright ' + found)} {found} on {found}.id = r.rowid"
    return Origin(table, f"{found}.origin", join, fields, is_whole)


def _restored(line: bytes, origins: list[Origin]) -> bytes:
    import msgspec

    *rowids, text = line.split(b"\t")
    if text == b"{}\n" and rowids[0]:
        return origins[0].table.line(int(rowids[0]))
    made, whole = json_texts(text), {}
    for origin, rowid in zip(origins, rowids, strict=True):
        if not rowid:
            continue
        original = json_texts(origin.table.line(int(rowid)))
        if origin.fields is None:
            whole = original
        for column, field in (origin.fields or {}).items():
            name = field if column == origin.table.columns[field] else column
            if field in original:
                made[name] = original[field]
            elif origin.is_whole:
                del made[name]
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
