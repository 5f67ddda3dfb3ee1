"""From a query's result to JSON Lines, with each value that it only carried along as it came.

SQL has one type for a column, no absent field and no spelling of numbers. So where a table has
lost any of those, each row of the result is traced to a row of the table, whose text is used.
"""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from opwright.operators.contract import ContractError
from opwright.operators.sql.database import Database, sql_name, sql_text
from opwright.operators.sql.staging import StagedTable

RESULT = "opwright result"
_ORDER = "opwright order"
_CHUNK_BYTES = 800 << 10


class Origin(NamedTuple):
    """A table that some of the result's fields come from."""

    table: StagedTable
    # SQL for the rowid in that table, and the joins that it needs
    rowid: str
    joins: str
    # None where the query gave rowids, which stand for whole rows
    fields: list[str] | None
    # the result has all the table's fields, so one that a row lacked may stay absent
    is_whole: bool = False


def result_lines(database: Database) -> Iterator[bytes]:
    types = database.types_of(RESULT)
    origins = []
    if any(column.lower() == "rowid" for column in types):
        # the name must be free for the result's own order
        database.run(f"alter table {sql_name(RESULT)} rename rowid to {sql_name(_ORDER)}")
        origins.append(Origin(database.table("rows"), f"r.{sql_name(_ORDER)}", "", None))
        types = {column: kind for column, kind in types.items() if column.lower() != "rowid"}
    _require_finite(database, types)
    tables = list(database.tables.values())
    unclaimed = dict(types)
    for table in tables[len(origins) :]:
        if not table.is_exact and (fields := _carried(database, table, unclaimed)):
            is_whole = table.name == "rows" and set(table.columns.values()) <= set(types)
            origins.append(_traced(database, table, fields, len(origins), is_whole))
            for field in fields:
                del unclaimed[table.columns[field]]

    names = {column: field for table in tables[::-1] for field, column in table.columns.items()}
    pairs = [f"{sql_text(names.get(c, c))}, {_value(c, kind)}" for c, kind in types.items()]
    parts = [*(origin.rowid for origin in origins), f"json_object({', '.join(pairs)})::varchar"]
    joins = " ".join(origin.joins for origin in origins).strip()
    path = database.folder / "result.tsv"
    database.run(
        f"copy (select {', '.join(parts)} from {sql_name(RESULT)} r {joins}"
        f" {'order by r.rowid' if joins else ''}) to {sql_text(str(path))}"
        " (format csv, delimiter '\t', quote '', escape '', header false)"
    )
    with path.open("rb") as file:
        if not origins:
            while lines := file.readlines(_CHUNK_BYTES):
                yield b"".join(lines)
            return
        chunk = bytearray()
        for line in file:
            chunk += _restored(line, origins)
            if len(chunk) > _CHUNK_BYTES:
                yield bytes(chunk)
                chunk.clear()
        yield bytes(chunk)


def _value(column: str, kind: str) -> str:
    value = f"r.{sql_name(column)}"
    if kind.startswith("TIMESTAMP") and not kind.endswith("]"):
        return rf"regexp_replace(replace({value}::varchar, ' ', 'T'), '\+00$', '+00:00')"
    if kind == "FLOAT":
        return f"{value}::varchar::double"
    return value


def _require_finite(database: Database, types: dict[str, str]) -> None:
    if any(table.has_non_finite for table in database.tables.values()):
        return
    for column in (column for column, kind in types.items() if kind in ("DOUBLE", "FLOAT")):
        name = sql_name(column)
        if odd := database.run(
            f"select {name} from {sql_name(RESULT)} where not isfinite({name}) limit 1"
        ):
            raise ContractError(
                f"The field {column!r} holds {odd[0][0]}, which is not JSON. Where a divisor may "
                "be 0, divide by nullif(divisor, 0)."
            )


def _carried(database: Database, table: StagedTable, types: dict[str, str]) -> list[str]:
    """The table's fields that the result has too, and with no value of its own."""
    own, fields = database.types_of(table.name), []
    for field, column in table.columns.items():
        if types.get(column) != own[column]:
            continue
        name = sql_name(column)
        if not database.run(
            f"select 1 from {sql_name(RESULT)} r anti join {sql_name(table.name)} t"
            f" on hash(r.{name}) = hash(t.{name}) where r.{name} is not null limit 1"
        ):
            fields.append(field)
    return fields


def _traced(
    database: Database, table: StagedTable, fields: list[str], number: int, is_whole: bool
) -> Origin:
    """Of rows that SQL cannot tell apart, such as 7 and "7", each is taken in its turn."""
    columns = ", ".join(sql_name(table.columns[field]) for field in fields)

    def keyed(source: str) -> str:
        keys = (
            f"select rowid as id, md5_number(json_array({columns})) as key from {sql_name(source)}"
        )
        return f"select *, row_number() over (partition by key order by id) as turn from ({keys})"

    found = f"origins_{number}"
    database.run(
        f"create table {sql_name('opwright ' + found)} as"
        f" with theirs as materialized ({keyed(table.name)})"
        f" select ours.id, coalesce(same.id, earliest.id) as origin from ({keyed(RESULT)}) ours"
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
    made, whole = _texts(text), {}
    for origin, rowid in zip(origins, rowids, strict=True):
        if not rowid:
            continue
        original = _texts(origin.table.line(int(rowid)))
        if origin.fields is None:
            whole = original
        for field in origin.fields or ():
            if field in original:
                made[field] = original[field]
            elif origin.is_whole:
                del made[field]
    return msgspec.json.encode(whole | made) + b"\n"


def _texts(line: bytes) -> dict[str, Any]:
    """Each field's value as its JSON text."""
    import msgspec

    try:
        return msgspec.json.decode(line, type=dict[str, msgspec.Raw])
    except ValueError:
        # it holds NaN or an infinity
        row = json.loads(line)
        return {key: msgspec.Raw(json.dumps(value).encode()) for key, value in row.items()}
