"""Traces each row of a query's result to the rows of its tables, whose text can then be used.

SQL has one type for a column, no absent field and no spelling of numbers. The query's syntax says
which fields it passes on, and their values say from which row.
"""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from opwright.operators.sql.database import Database
from opwright.operators.sql.lineage import Source, Stage, sources_of, syntax_of
from opwright.operators.sql.plans import Node
from opwright.operators.sql.tables import Table, sql_name, sql_text

RESULT = "opwright result"
_AGAIN, _ID = "opwright result again", sql_name("opwright id")
_LONGEST_ROUTE = 8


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


@dataclass
class _Passed:
    """Fields that come from one row. A table that is joined with itself has two of these."""

    table: Table
    route: tuple[Stage, ...]
    # by their names in the result
    fields: dict[str, str] = field(default_factory=dict)


class Tracing:
    def __init__(self, database: Database, query: str, columns: Iterable[str]) -> None:
        """`query` is in brackets, and gives these columns."""
        self._database, self._syntax = database, syntax_of(database, f"from {query}")
        self._passed = _passed_on(database, self._syntax, columns)
        # these must be loaded
        self.tables = [passed.table for passed in self._passed]

    def origins(self) -> list[Origin]:
        """Once the query's rows are stored, as the table RESULT."""
        types = self._database.types_of(sql_name(RESULT))
        unclaimed, origins = dict(types), list[Origin]()
        for passed in self._passed:
            table, fields = passed.table, self._unchanged(passed, unclaimed)
            if not fields:
                continue
            for column in fields:
                del unclaimed[column]
            chosen = "from theirs"
            if _may_be_mistaken(table, fields) and self._stored_with_rowids(passed.route, fields):
                chosen = _keyed(_AGAIN, fields, _ID)
            found = self._found(table, fields, chosen, f"origins_{len(origins)}")
            is_whole = table.name == "rows" and set(table.columns.values()) <= set(types)
            origins.append(Origin(table, *found, fields, is_whole))
        return origins

    def _unchanged(self, passed: _Passed, types: dict[str, str]) -> dict[str, str]:
        """Those of its fields that have no other value in the result than the table has."""
        database, table = self._database, passed.table
        own, fields = database.types_of(sql_name(table.name)), {}
        for column, name in passed.fields.items():
            if types.get(column) != own[table.columns[name]]:
                continue
            ours, theirs = sql_name(column), sql_name(table.columns[name])
            if not database.run(
                f"select 1 from {sql_name(RESULT)} r anti join {sql_name(table.name)} t"
                f" on hash(r.{ours}) = hash(t.{theirs}) where r.{ours} is not null limit 1"
            ):
                fields[column] = name
        return fields

    def _stored_with_rowids(self, route: tuple[Stage, ...], columns: Iterable[str]) -> bool:
        """Runs the query again with a rowid handed along the route, if DuckDB takes that."""
        import duckdb

        if not 0 < len(route) <= _LONGEST_ROUTE:
            return False
        database, inward = self._database, route[::-1]
        names = ["rowid", *(sql_name(f"opwright rowid {at}") for at in range(len(route)))]
        wanted = ", ".join([f"{names[-1]} as {_ID}", *map(sql_name, columns)])
        # a SELECT that groups takes the first row of each group
        for forms in product(("{}", "min({})"), repeat=len(route)):
            for stage, form, given, name in zip(inward, forms, names, names[1:], strict=False):
                value = f"{sql_name(stage.called)}.{given}" if stage.called else given
                added = syntax_of(database, f"select {form.format(value)} as {name}")
                stage.select["select_list"] += added["statements"][0]["node"]["select_list"]
            syntax = sql_text(json.dumps(self._syntax))
            for stage in route:
                stage.select["select_list"].pop()
            with suppress(duckdb.Error):
                ((sql,),) = database.run(f"select json_deserialize_sql({syntax})")
                database.run(
                    f"create or replace table {sql_name(_AGAIN)} as select {wanted} from ({sql})"
                )
                return True
        return False

    def _found(
        self, table: Table, fields: dict[str, str], chosen: str, name: str
    ) -> tuple[str, str]:
        """As in `Origin`. Of `chosen` rows that SQL cannot tell apart, each is taken in turn."""
        theirs = _keyed(table.name, (table.columns[field] for field in fields.values()))
        stored = sql_name(f"opwright {name}")
        self._database.run(
            f"create table {stored} as with theirs as materialized ({theirs})"
            f" select ours.id, coalesce(same.id, earliest.id) as origin"
            f" from ({_keyed(RESULT, fields)}) ours"
            f" left join ({chosen}) same on same.key = ours.key and same.turn = ours.turn"
            " left join (from theirs where turn = 1) earliest on earliest.key = ours.key"
        )
        return f"{name}.origin", f"join {stored} {name} on {name}.id = r.rowid"


def _passed_on(database: Database, syntax: Node, columns: Iterable[str]) -> list[_Passed]:
    """From the tables whose rows would not come out of DuckDB as they went in."""
    tables = {t.name.lower(): t for t in database.tables.values() if not t.is_exact}
    fields = {
        (name, column.lower()): field
        for name, table in tables.items()
        for field, column in table.columns.items()
    }
    found: dict[tuple[str, ...], _Passed] = {}
    for column in columns:
        # without the syntax, a column of the same name may be a copy
        sources = [Source(name, column.lower()) for name in tables]
        if "statements" in syntax:
            sources = sources_of(syntax, column)
        for name, given, route in sources:
            if (name, given) in fields:
                way = (name, *(stage.called for stage in route))
                passed = found.setdefault(way, _Passed(tables[name], route))
                passed.fields.setdefault(column, fields[name, given])
    return list(found.values())


def _may_be_mistaken(table: Table, fields: dict[str, str]) -> bool:
    """Whether the query may have chosen between 7 and "7" by a field that it does not give."""
    given = set(fields.values())
    mixed = given.intersection(table.files.mixed)
    return given != set(table.columns) and any(table.types[name] != "JSON" for name in mixed)


def _keyed(table: str, columns: Iterable[str], id: str = "rowid") -> str:
    key = f"md5_number(json_array({', '.join(map(sql_name, columns))}))"
    keys = f"select {id} as id, rowid as place, {key} as key from {sql_name(table)}"
    return f"select *, row_number() over (partition by key order by place) as turn from ({keys})"
