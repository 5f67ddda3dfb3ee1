"""The places where a query pairs its rows with those of a side table."""

from collections.abc import Iterator
from dataclasses import dataclass

import duckdb

from opwright.operators.sql.database import Database
from opwright.operators.sql.plans import Node
from opwright.operators.sql.tables import sql_name
from opwright.sandbox.child.joins.syntax import Scope, Syntax, conjuncts, own_nodes, row_items

# before the names that we give, so that they hide none of the query's
OURS = "opwright "
# the kinds of join that keep a row with no partner, if it is on the left, and if on the right
_KEEPS_LEFT, _KEEPS_RIGHT = ("LEFT", "FULL", "OUTER", "ANTI"), ("RIGHT", "FULL", "OUTER")


@dataclass(frozen=True)
class Pairing:
    # the side that comes from `rows`, and the other
    ours: Node
    theirs: Node
    # what a pair must meet, and what the `where` then asks of the result
    on: list[Node]
    where: list[Node]
    keeps_unmatched: bool
    repeats: bool
    # the `where` sees the other side's columns
    is_join: bool = True


class Select:
    """One SELECT of a query, whose parts can be run by themselves."""

    def __init__(self, database: Database, syntax: Syntax, node: Node, scope: Scope) -> None:
        self.database, self.syntax = database, syntax
        self._node, self._scope = node, scope
        self._clauses = list(map(syntax.with_sql, scope.clauses))

    def in_scope(self, sql: str) -> str:
        for clause in reversed(self._clauses):
            sql = f"{clause} select * from ({sql})"
        return f"({sql})"

    def names_in(self, sql: str) -> list[str]:
        """The columns of a query. There are none if it names what is not there."""
        try:
            return list(self.database.types_of(self.in_scope(sql)))
        except (duckdb.BinderException, duckdb.CatalogException):
            return []

    def has(self, source: str, expression: str) -> bool:
        return bool(self.names_in(f"select {expression} from {source}"))

    def side_tables_in(self, part: Node) -> list[str]:
        read = self._scope.tables_in(part)
        return [name for name in self.database.tables if name.lower() in read - {"rows"}]

    def is_whole_table(self, source: Node) -> bool:
        is_table = source["type"] == "BASE_TABLE"
        return is_table and source["table_name"].lower() not in self._scope.reads

    def pairings(self) -> Iterator[Pairing]:
        where = conjuncts(self._node["where_clause"])
        yield from self._joins(self._node["from_table"], where)
        for node in own_nodes([self._node["select_list"], where]):
            if node.get("class") == "SUBQUERY" and self._are_sides(self._node["from_table"], node):
                yield from self._look_up(node, where)

    def _are_sides(self, ours: Node, theirs: Node) -> bool:
        has_rows = ["rows" in self._scope.tables_in(side) for side in (ours, theirs)]
        return has_rows == [True, False] and bool(self.side_tables_in(theirs))

    def _joins(self, node: Node, where: list[Node]) -> Iterator[Pairing]:
        if node["type"] == "PIVOT":
            yield from self._joins(node["source"], [])
        if node["type"] != "JOIN":
            return
        left, right, kind = node["left"], node["right"], node["join_type"]
        yield from self._joins(left, where)
        yield from self._joins(right, where)
        only_tests = kind in ("SEMI", "ANTI")
        is_nearest = node["ref_type"] == "ASOF"
        if self._are_sides(left, right):
            keeps, repeats = kind in _KEEPS_LEFT, not only_tests and not is_nearest
            on = self._conditions(node)
            yield Pairing(left, right, on, where, keeps, repeats, not only_tests)
        elif self._are_sides(right, left) and not only_tests and not is_nearest:
            yield Pairing(right, left, self._conditions(node), where, kind in _KEEPS_RIGHT, True)

    def _conditions(self, join: Node) -> list[Node]:
        sides, names = [join["left"], join["right"]], join["using_columns"]
        if join["ref_type"] == "NATURAL":
            left, right = (self.names_in(f"from {self.syntax.source_sql(s)}") for s in sides)
            names = [name for name in left if name.lower() in map(str.lower, right)]
        signs = ["="] * len(names)
        if names and join["ref_type"] == "ASOF":
            signs[-1] = ">="
        shared = [
            f" {sign} ".join(self._qualified(side, name) for side in sides)
            for name, sign in zip(names, signs, strict=True)
        ]
        return conjuncts(join["condition"]) + list(map(self.syntax.expression, shared))

    def _qualified(self, side: Node, name: str) -> str:
        for node in own_nodes(side):
            if node.get("type") == "SUBQUERY" and "class" not in node and not node["alias"]:
                node["alias"] = f"{OURS}{id(node)}"
            if "sample" in node and (table := node["alias"] or node.get("table_name")):
                column = f"{sql_name(table)}.{sql_name(name)}"
                if self.has(self.syntax.source_sql(side), column):
                    return column
        return sql_name(name)

    def _look_up(self, node: Node, where: list[Node]) -> Iterator[Pairing]:
        """`in`, `exists`, or a subquery for one value."""
        ours, inner, kind = (
            self._node["from_table"],
            node["subquery"]["node"],
            node["subquery_type"],
        )
        if kind == "ANY" and node["comparison_type"] == "COMPARE_EQUAL":
            sql = self.syntax.query_sql(inner)
            names = [sql_name(OURS + name) for name in self.names_in(sql)]
            keys = list(map(self.syntax.expression_sql, row_items(node["child"])))
            if len(names) != len(keys):
                return
            theirs = self.syntax.source(f"({sql}) {sql_name(OURS)}({', '.join(names)})")
            on = [self.syntax.expression(f"{a} = {b}") for a, b in zip(keys, names, strict=True)]
        elif kind != "ANY" and inner["type"] == "SELECT_NODE":
            theirs, on = inner["from_table"], conjuncts(inner["where_clause"])
        else:
            return
        is_required = kind != "SCALAR" and any(node is condition for condition in where)
        yield Pairing(ours, theirs, on, where, not is_required, repeats=False, is_join=False)
