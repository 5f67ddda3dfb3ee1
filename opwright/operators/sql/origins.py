"""Traces each row of a query's result to the rows of its tables, whose text can then be used.

SQL has one type for a column, no absent field and no spelling of numbers. The query's syntax says
which fields it passes on, and their values say from which row. That row always has the values that
SQL gave, so tracing can change a value's spelling or its type, and never more.
"""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import product
from typing import NamedTuple

from opwright.operators.sql.database import Database
from opwright.operators.sql.lineage import Source, Stage, sources_of
from opwright.operators.sql.plans import Node, syntax_of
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
    # it is one value, which says nothing of the rest of its row
    is_single: bool = False


class Tracing:
    def __init__(self, database: Database, query: str, types: dict[str, str]) -> None:
        """`query` is in brackets, and gives columns of these types."""
        self._database, self._syntax = database, syntax_of(database, f"from {query}")
        self._columns, self._count = set(types), 0
        self._sources = _sources(database, self._syntax, types)
        self._passed = _passed_on(database, self._sources)
        # these must be loaded
        self.tables = [passed.table for passed in self._passed]

    def origins(self) -> list[Origin]:
        """Once the query's rows are stored, as the table RESULT. Earlier ones take precedence."""
        origins, singles = [], list[_Passed]()
        for passed in self._passed:
            if not self._syntax:
                passed = replace(passed, fields=self._with_no_new_value(passed))
            if not passed.fields:
                continue
            origins.append(origin := self._origin(passed))
            # a subtotal has only some of a row's values
            alone = {c: name for c, name in passed.fields.items() if len(self._sources[c]) == 1}
            if len(passed.fields) > 1 and alone and self._misses_any(origin, alone):
                singles += [replace(passed, fields={c: alone[c]}, is_single=True) for c in alone]
        return origins + list(map(self._origin, singles))

    def _origin(self, passed: _Passed) -> Origin:
        table, fields, chosen = passed.table, passed.fields, "from theirs"
        if _may_be_mistaken(table, fields) and self._stored_with_rowids(passed.route, fields):
            # for a maximum, say, it is only some row of the group
            chosen = f"from ({_keyed(_AGAIN, fields, _ID)}) semi join theirs using (id, key)"
        self._count += 1
        found = self._found(table, fields, chosen, f"origins_{self._count}")
        is_whole = table.name == "rows" and set(table.columns.values()) <= self._columns
        return Origin(table, *found, fields, is_whole and not passed.is_single)

    def _misses_any(self, origin: Origin, columns: Iterable[str]) -> bool:
        """Whether a row that has a value in those columns was not found."""
        has_value = " or ".join(f"r.{sql_name(column)} is not null" for column in columns)
        return bool(
            self._database.run(
                f"select 1 from {sql_name(RESULT)} r {origin.joins}"
                f" where {origin.rowid} is null and ({has_value}) limit 1"
            )
        )

    def _with_no_new_value(self, passed: _Passed) -> dict[str, str]:
        table, fields = passed.table, {}
        for column, name in passed.fields.items():
            ours, theirs = sql_name(column), sql_name(table.columns[name])
            if not self._database.run(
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
                assert added
                stage.select["select_list"] += added["select_list"]
            syntax = sql_text(json.dumps({"error": False, "statements": [{"node": self._syntax}]}))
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


def _sources(
    database: Database, syntax: Node | None, types: dict[str, str]
) -> dict[str, list[Source]]:
    """By column of the result. One whose type has changed on the way is no copy."""
    own = {name: database.types_of(sql_name(name)) for name in database.tables}
    found: dict[str, list[Source]] = {}
    if syntax:
        found = sources_of(syntax, {table: list(columns) for table, columns in own.items()})
    else:
        # a column of the same name may be a copy
        for table, columns in own.items():
            for column in columns:
                found.setdefault(column.lower(), []).append(Source(table, column))
    return {
        column: [s for s in found.get(column.lower(), ()) if own[s.table][s.column] == kind]
        for column, kind in types.items()
    }


def _passed_on(database: Database, sources: dict[str, list[Source]]) -> list[_Passed]:
    """From the tables whose rows would not come out of DuckDB as they went in."""
    tables = [table for table in database.tables.values() if not table.is_exact]
    fields = {(t.name, column): field for t in tables for field, column in t.columns.items()}
    found: dict[tuple[object, ...], _Passed] = {}
    for column, own in sources.items():
        for source in own:
            if (name := fields.get((source.table, source.column))) is None:
                continue
            way = (*source.way, column, name) if source.is_picked else source.way
            new = _Passed(database.tables[source.table], source.route, is_single=source.is_picked)
            found.setdefault(way, new).fields.setdefault(column, name)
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
