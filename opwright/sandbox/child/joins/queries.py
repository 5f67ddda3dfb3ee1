"""Has DuckDB count each row's partners, by the query's own conditions."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import duckdb

from opwright.operators.contract import Row
from opwright.operators.sql.operator import TableOperator
from opwright.operators.sql.plans import Node
from opwright.operators.sql.tables import sql_list, sql_text
from opwright.sandbox.child.joins.findings import Effect, Finding, Fit, Join
from opwright.sandbox.child.joins.keys import looser_forms
from opwright.sandbox.child.joins.pairings import OURS, Pairing, Select
from opwright.sandbox.child.joins.syntax import Scope, Syntax, own_nodes, selects_in

_EQUALITIES = ("COMPARE_EQUAL", "COMPARE_NOT_DISTINCT_FROM")


def query_joins(operator: TableOperator, rows: list[Row]) -> list[Join]:
    """Raises NoTreeError where the query cannot be taken apart."""
    joins: list[Join] = []

    def take_apart(sql: str, taker: object) -> Iterator[bytes]:
        database = operator._database
        syntax = Syntax(database)
        tree = syntax.query(sql)
        database.load(list(database.tables.values()))
        for node, scope in selects_in(tree, Scope()):
            select = Select(database, syntax, node, scope)
            for pairing in select.pairings():
                # a part may not run by itself, as one in a recursive query does not
                with suppress(duckdb.ProgrammingError, duckdb.DataError, duckdb.NotSupportedError):
                    joins.extend(_Count(select, pairing).joins())
        return iter(())

    object.__setattr__(operator, "_run_query", take_apart)
    list(operator.transform(rows))
    return joins


class _Count:
    def __init__(self, select: Select, pairing: Pairing) -> None:
        self._select, self._pairing = select, pairing
        self._sql = select.syntax.expression_sql
        self._ours = select.syntax.source_sql(pairing.ours)
        self._theirs = select.syntax.source_sql(pairing.theirs)
        # conditions on our side alone, and on theirs or on both
        self._reaching: list[Node] = []
        self._narrowing: list[Node] = []
        # those of the `where` that a row with no partner must meet too
        self._afterwards: list[Node] = []
        # those that say what a partner is
        self._linking: list[Node] = []
        self._sort_on()
        self._sort_where()

    def joins(self) -> Iterator[Join]:
        keys = self._columns(self._linking, "ours")
        if not keys:
            return
        each = (
            f"select {self._fit()}, {self._is_kept()}, json_array({', '.join(keys)})::varchar"
            f" from {self._ours} where {self._all(self._reaching)}"
        )
        counted = self._select.database.run(
            f"select fit, is_kept or fit in {sql_list([Fit.ONE.name, Fit.SEVERAL.name])},"
            f" count(*), min(key) from {self._select.in_scope(each)} t(fit, is_kept, key)"
            " group by all order by all"
        )
        findings = [self._finding(Fit[name], *rest) for name, *rest in counted]
        tables = self._select.side_tables_in(self._pairing.theirs)
        yield Join(
            tables,
            [self._field(name, "rows") for name in keys.values()],
            [self._field(name, tables[0]) for name in self._partner_columns(list(keys))],
            sum(finding.rows for finding in findings),
            findings,
            is_derived=not self._select.is_whole_table(self._pairing.theirs),
        )

    def _sort_on(self) -> None:
        by_side = {"ours": self._reaching, "theirs": self._narrowing, "both": self._linking}
        for condition in self._pairing.on:
            by_side[self._side(condition)].append(condition)

    def _sort_where(self) -> None:
        select, pairing = self._select, self._pairing
        for condition in pairing.where:
            sql = self._sql(condition)
            if select.has(self._ours, sql):
                # one that looks a key up is counted by itself, and would hide the rows it loses
                if not select.side_tables_in(condition):
                    self._reaching.append(condition)
            elif pairing.is_join and select.has(f"{self._ours}, {self._theirs}", sql):
                is_link = not pairing.keeps_unmatched and self._pair(condition)
                (self._linking if is_link else self._narrowing).append(condition)
                self._afterwards.append(condition)

    def _side(self, expression: Node) -> str:
        """Theirs comes first, as the inner one does in a subquery."""
        sql = self._sql(expression)
        if self._select.has(self._theirs, sql):
            return "theirs"
        names = (n for n in own_nodes(expression) if n.get("class") == "COLUMN_REF")
        is_mixed = any(self._select.has(self._theirs, self._sql(name)) for name in names)
        return "ours" if not is_mixed and self._select.has(self._ours, sql) else "both"

    def _pair(self, condition: Node) -> tuple[Node, Node] | None:
        """Our key and theirs, if the condition is that they are equal."""
        if condition["type"] not in _EQUALITIES:
            return None
        sides = {self._side(condition[key]): condition[key] for key in ("left", "right")}
        return (sides["ours"], sides["theirs"]) if sides.keys() == {"ours", "theirs"} else None

    def _columns(self, expressions: list[Node], side: str) -> dict[str, str]:
        """Each one's name, by its SQL."""
        names = (n for n in own_nodes(expressions) if n.get("class") == "COLUMN_REF")
        return {self._sql(n): n["column_names"][-1] for n in names if self._side(n) == side}

    def _partner_columns(self, keys: list[str]) -> list[str]:
        partners: dict[str, str] = {}
        for ours, theirs in filter(None, map(self._pair, self._linking)):
            own, other = self._columns([ours], "ours"), self._columns([theirs], "theirs")
            if len(own) == len(other) == 1:
                partners.update(zip(own, other.values(), strict=True))
        return [partners[key] for key in keys] if len(partners) == len(keys) else []

    def _field(self, column: str, table: str) -> str:
        column = column.removeprefix(OURS)
        fields = self._select.database.tables[table].columns.items()
        return next((field for field, name in fields if name.lower() == column.lower()), column)

    def _all(self, conditions: Iterable[Node]) -> str:
        return " and ".join(map(self._sql, conditions)) or "true"

    def _fit(self) -> str:
        partners = f"from {self._theirs} where"
        tests = {}
        if self._pairing.repeats:
            conditions = self._all(self._linking + self._narrowing)
            tests[Fit.SEVERAL] = f"(select count(*) {partners} {conditions}) > 1"
        tests[Fit.ONE] = f"exists ({partners} {self._all(self._linking)})"
        for fit, conditions in self._loosened().items():
            tests[fit] = f"exists ({partners} {conditions})"
        cases = (f"when {test} then {sql_text(fit.name)}" for fit, test in tests.items())
        return f"case {' '.join(cases)} else {sql_text(Fit.NONE.name)} end"

    def _loosened(self) -> dict[Fit, str]:
        """By how keys may differ, the conditions that let them."""
        loosened: dict[Fit, list[str]] = {}
        others = []
        for condition in self._linking:
            if not (pair := self._pair(condition)):
                others.append(condition)
                continue
            ours, theirs = (looser_forms(self._sql(key)) for key in pair)
            for fit in ours:
                loosened.setdefault(fit, []).append(f"{ours[fit]} = {theirs[fit]}")
        rest = self._all(others)
        return {fit: " and ".join([*equal, rest]) for fit, equal in loosened.items()}

    def _is_kept(self) -> str:
        """Whether a row with no partner goes on. A `where` can undo a left join."""
        if not self._pairing.keeps_unmatched:
            return "false"
        if not self._afterwards:
            return "true"
        nulls = f'(select 1 as "{OURS}") left join {self._theirs} on false'
        return f"exists (from {nulls} where {self._all(self._afterwards)})"

    def _finding(self, fit: Fit, is_kept: bool, rows: int, key: Any) -> Finding:
        effect = Effect.NOTHING
        if fit is Fit.SEVERAL:
            effect = Effect.REPEATED
        elif not is_kept:
            effect = Effect.LOST
        return Finding(fit, effect, rows, json.loads(key))
