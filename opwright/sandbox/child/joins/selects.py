"""Each SELECT of a query, and what the query goes on to do with its rows."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from functools import cached_property, partial

import duckdb

from opwright.operators.sql.database import Database
from opwright.operators.sql.plans import Node
from opwright.operators.sql.tables import sql_name
from opwright.sandbox.child.joins.syntax import Scope, Syntax, conjuncts, own_nodes, selects_in

# before the names that we give, so that they hide none of the query's
OURS = "opwright "
# the kinds of join that keep a row with no partner, if it is on the left, and if on the right
KEEPS_LEFT, KEEPS_RIGHT = ("LEFT", "FULL", "OUTER", "ANTI"), ("RIGHT", "FULL", "OUTER")
_PICK_ONE = ("min", "max", "arg_min", "arg_max", "min_by", "max_by", "first", "last", "any_value")


class Select:
    """One SELECT of a query, whose parts can be run by themselves."""

    def __init__(self, database: Database, syntax: Syntax, node: Node, scope: Scope) -> None:
        self.database, self.syntax, self.node, self.scope = database, syntax, node, scope
        self._clauses = list(map(syntax.with_sql, scope.clauses))
        # the selects that read this one, each with the source in its `from` that does so
        self.readers: list[tuple[Select, Node]] = []

    def in_scope(self, sql: str) -> str:
        for clause in reversed(self._clauses):
            sql = f"{clause} select * from ({sql})"
        return f"({sql})"

    def names_in(self, sql: str) -> list[str]:
        """The columns of a query. There are none if it names what is not there."""
        try:
            return list(self.database.types_of(self.in_scope(sql)))
        except (duckdb.ProgrammingError, duckdb.NotSupportedError):
            return []

    def has(self, source: str, expression: str) -> bool:
        """Whether it is a value of each row there, as an aggregate or a window is not."""
        return bool(self.names_in(f"select 1 from {source} where ({expression}) is null"))

    def is_of(self, source: Node, expression: Node) -> bool:
        return self.has(self.syntax.source_sql(source), self.syntax.expression_sql(expression))

    def side_tables_in(self, part: Node) -> list[str]:
        read = self.scope.tables_in(part)
        return [name for name in self.database.tables if name.lower() in read - {"rows"}]

    def has_rows(self, part: Node) -> bool:
        return "rows" in self.scope.tables_in(part)

    def is_whole_table(self, source: Node) -> bool:
        is_table = source["type"] == "BASE_TABLE"
        return is_table and source["table_name"].lower() not in self.scope.reads

    def qualified(self, side: Node, name: str) -> str:
        for node in own_nodes(side):
            if node.get("type") == "SUBQUERY" and "class" not in node and not node["alias"]:
                node["alias"] = f"{OURS}{id(node)}"
            if "sample" in node and (table := node["alias"] or node.get("table_name")):
                column = f"{sql_name(table)}.{sql_name(name)}"
                if self.has(self.syntax.source_sql(side), column):
                    return column
        return sql_name(name)

    @cached_property
    def where(self) -> list[Node]:
        """It may name a column of the result, which is spelled out here."""
        conditions = conjuncts(self.node["where_clause"])
        return [self._rewritten(one, self._unaliased) or one for one in conditions]

    @cached_property
    def filters(self) -> list[Node]:
        """Its `where`, and that of the selects that its rows go on to, in its own terms."""
        if len(self.readers) != 1:
            return self.where
        reader, source = self.readers[0]
        if not any(source is other for other in _unpadded(reader.node["from_table"])):
            return self.where
        later = (
            self._rewritten(condition, partial(self._read_as, source))
            for condition in reader.filters
            if reader.is_of(source, condition) and not reader.scope.tables_in(condition)
        )
        return self.where + list(filter(None, later))

    @cached_property
    def may_undo_repeats(self) -> bool:
        node = self.node
        if node["group_expressions"] or node["aggregate_handling"] == "FORCE_AGGREGATES":
            return all(
                item["class"] == "STAR"
                or item.get("function_name") in _PICK_ONE
                or self.is_of(node["from_table"], item)
                for item in node["select_list"]
            )
        if node["qualify"] or any(m["type"] == "DISTINCT_MODIFIER" for m in node["modifiers"]):
            return True
        if any(part.get("class") == "WINDOW" for part in own_nodes(self.filters)):
            return True
        return any(reader.may_undo_repeats for reader, _ in self.readers)

    def _rewritten(self, condition: Node, sql_for: Callable[[Node], str | None]) -> Node | None:
        condition = deepcopy(condition)
        for column in [n for n in own_nodes(condition) if n.get("class") == "COLUMN_REF"]:
            if not (sql := sql_for(column)):
                return None
            column.clear()
            column.update(self.syntax.expression(sql))
        return condition

    def _unaliased(self, column: Node) -> str | None:
        if self.is_of(self.node["from_table"], column):
            return self.syntax.expression_sql(column)
        return self._output(*column["column_names"])

    def _read_as(self, source: Node, column: Node) -> str | None:
        names, table = column["column_names"], source["alias"] or source.get("table_name", "")
        is_qualified = len(names) > 1 and names[0].lower() == table.lower()
        return self._output(*(names[1:] if is_qualified else names))

    def _output(self, name: str, *path: str) -> str | None:
        """What a column of the result is made of, or a field inside it."""
        for item in self.node["select_list"]:
            sql = None
            if item["class"] == "STAR":
                sql = self._from_star(item, name)
            elif (item["alias"] or item.get("column_names", [""])[-1]).lower() == name.lower():
                sql = self.syntax.expression_sql(item)
            if sql:
                return ".".join([f"({sql})", *map(sql_name, path)])
        return None

    def _from_star(self, star: Node, name: str) -> str | None:
        for replaced in star["replace_list"]:
            if replaced["key"].lower() == name.lower():
                return self.syntax.expression_sql(replaced["value"])
        source = self.node["from_table"]
        names = self.names_in(self.syntax.select_sql(select_list=[star], from_table=source))
        if name.lower() not in map(str.lower, names) or star.get("rename_list"):
            return None
        if star["relation_name"]:
            return f"{sql_name(star['relation_name'])}.{sql_name(name)}"
        if self.has(self.syntax.source_sql(source), sql_name(name)):
            return sql_name(name)
        return self.qualified(source, name)


def selects_of(database: Database, sql: str) -> list[Select]:
    syntax = Syntax(database)
    found = selects_in(syntax.query(sql), Scope())
    selects = {id(node): Select(database, syntax, node, scope) for node, scope in found}
    for reader in selects.values():
        for source in own_nodes(reader.node["from_table"]):
            if read := selects.get(id(reader.scope.query_of(source))):
                read.readers.append((reader, source))
    return list(selects.values())


def _unpadded(source: Node) -> Iterator[Node]:
    """The sources whose columns reach the `where` as they are, with no nulls put in their place."""
    if source["type"] != "JOIN":
        if not source.get("column_name_alias"):
            yield source
        return
    if source["join_type"] not in KEEPS_RIGHT:
        yield from _unpadded(source["left"])
    if source["join_type"] in ("INNER", "RIGHT"):
        yield from _unpadded(source["right"])
