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
from opwright.sandbox.child.joins.pairings import Pairing, pairings_in
from opwright.sandbox.child.joins.selects import OURS, Select, selects_of
from opwright.sandbox.child.joins.syntax import own_nodes

_EQUALITIES = ("COMPARE_EQUAL", "COMPARE_NOT_DISTINCT_FROM")
# the side that is the less, and the one that is the greater
_INEQUALITIES = {
    "COMPARE_LESSTHAN": ("left", "<", "right"),
    "COMPARE_LESSTHANOREQUALTO": ("left", "<=", "right"),
    "COMPARE_GREATERTHAN": ("right", "<", "left"),
    "COMPARE_GREATERTHANOREQUALTO": ("right", "<=", "left"),
}


def query_joins(operator: TableOperator, rows: list[Row]) -> list[Join]:
    """Raises NoTreeError where the query cannot be taken apart."""
    joins: list[Join] = []

    def take_apart(sql: str, taker: object) -> Iterator[bytes]:
        database = operator._database
        selects = selects_of(database, sql)
        database.load(list(database.tables.values()))
        for select in selects:
            for pairing in pairings_in(select):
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
                (self._linking if self._is_link(condition) else self._narrowing).append(condition)
                self._afterwards.append(condition)

    def _is_link(self, condition: Node) -> bool:
        """Whether a condition of the `where` says what a partner is."""
        if self._pairing.keeps_unmatched or self._side(condition) != "both":
            return False
        if self._pair(condition):
            return True
        if any(self._side(other) == "both" for other in self._pairing.on):
            return False
        # a single row, such as a mean, is a threshold to filter by
        second_row = self._select.in_scope(f"select 1 from {self._theirs} limit 1 offset 1")
        return bool(self._select.database.run(second_row))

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
        tests = {}
        partners = f"from {self._theirs} where {self._all(self._linking + self._narrowing)}"
        if self._pairing.repeats:
            tests[Fit.SEVERAL] = f"(select count(*) {partners}) > 1"
        elif value := self._pairing.takes_any:
            tests[Fit.SEVERAL] = f"(select count(distinct [{self._sql(value)}]) {partners}) > 1"
        others = [condition for condition in self._linking if not self._pair(condition)]
        for fit, equalities in self._equalities().items():
            tests[fit] = self._has_partner(" and ".join(equalities) or "true", others)
        cases = (f"when {test} then {sql_text(fit.name)}" for fit, test in tests.items())
        return f"case {' '.join(cases)} else {sql_text(Fit.NONE.name)} end"

    def _equalities(self) -> dict[Fit, list[str]]:
        """As they are, and then for each way in which keys may differ, loosened to let them."""
        equalities: dict[Fit, list[str]] = {Fit.ONE: []}
        for condition in self._linking:
            if pair := self._pair(condition):
                equalities[Fit.ONE].append(self._sql(condition))
                ours, theirs = (looser_forms(self._sql(key)) for key in pair)
                for fit in ours:
                    equalities.setdefault(fit, []).append(f"{ours[fit]} = {theirs[fit]}")
        return equalities

    def _has_partner(self, equal: str, others: list[Node]) -> str:
        partners = f"from {self._theirs} where {equal}"
        # for one inequality the extreme partner is enough, where `exists` would make every pair
        if len(others) == 1 and others[0]["type"] in _INEQUALITIES:
            low, sign, high = _INEQUALITIES[others[0]["type"]]
            less, greater = others[0][low], others[0][high]
            sides = self._side(less), self._side(greater)
            if sides == ("theirs", "ours"):
                return f"(select min({self._sql(less)}) {partners}) {sign} {self._sql(greater)}"
            if sides == ("ours", "theirs"):
                return f"{self._sql(less)} {sign} (select max({self._sql(greater)}) {partners})"
        return f"exists ({partners} and {self._all(others)})"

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
            effect = Effect.REPEATED if self._pairing.repeats else Effect.ONE_USED
        elif not is_kept:
            effect = Effect.LOST
        return Finding(fit, effect, rows, json.loads(key))
