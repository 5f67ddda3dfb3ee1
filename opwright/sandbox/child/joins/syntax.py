"""A query's syntax tree as DuckDB parses it, and its parts as SQL again."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from opwright.operators.sql.database import Database
from opwright.operators.sql.plans import Node, nodes_in


class NoTreeError(Exception):
    """DuckDB shows none for a pivot that finds its own columns."""


class Syntax:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._blank = self._parsed("select 1")

    def query(self, sql: str) -> Node:
        node: Node = self._parsed(sql)["statements"][0]["node"]
        return node

    def expression(self, sql: str) -> Node:
        node: Node = self.query(f"select {sql}")["select_list"][0]
        return node

    def source(self, sql: str) -> Node:
        node: Node = self.query(f"from {sql}")["from_table"]
        return node

    def query_sql(self, node: Node) -> str:
        tree = self._blank | {"statements": [{"node": node}]}
        return str(self._database.run("select json_deserialize_sql(?)", json.dumps(tree))[0][0])

    def expression_sql(self, node: Node) -> str:
        sql = self.select_sql(select_list=[node | {"alias": ""}])
        return f"({sql.removeprefix('SELECT ')})"

    def source_sql(self, node: Node) -> str:
        return self.select_sql(from_table=node).removeprefix("SELECT 1 FROM ")

    def with_sql(self, definitions: list[Node]) -> str:
        return self.select_sql(cte_map={"map": definitions}).removesuffix("SELECT 1")

    def select_sql(self, **parts: Any) -> str:
        return self.query_sql(self._blank["statements"][0]["node"] | parts)

    def _parsed(self, sql: str) -> Node:
        tree: Node = json.loads(self._database.run("select json_serialize_sql(?)", sql)[0][0])
        if tree["error"]:
            raise NoTreeError
        return tree


@dataclass(frozen=True)
class Scope:
    """The `with` clauses around a part of the query."""

    # the outermost first
    clauses: tuple[list[Node], ...] = ()
    # by each name that they define, the real tables that it reads
    reads: dict[str, set[str]] = field(default_factory=dict)

    def inside(self, definitions: list[Node]) -> "Scope":
        scope = Scope((*self.clauses, definitions), dict(self.reads))
        for definition in definitions:
            scope.reads[definition["key"].lower()] = scope.tables_in(definition["value"])
        return scope if definitions else self

    def query_of(self, source: Node) -> Node | None:
        """What a subquery or a name in a `from` stands for, unless its columns get other names."""
        query: Node | None = source.get("subquery")
        name = source["table_name"].lower() if source.get("type") == "BASE_TABLE" else None
        for clause in self.clauses:
            for value in (one["value"] for one in clause if one["key"].lower() == name):
                # DuckDB 1 has it one level down
                query = None if value["aliases"] else value.get("query", value)
        return query and query.get("query_node", query.get("node"))

    def tables_in(self, part: Node) -> set[str]:
        names = [n["table_name"].lower() for n in nodes_in(part) if n.get("type") == "BASE_TABLE"]
        return {table for name in names for table in self.reads.get(name, [name])}


def selects_in(part: Any, scope: Scope) -> Iterator[tuple[Node, Scope]]:
    if isinstance(part, list):
        for item in part:
            yield from selects_in(item, scope)
    if not isinstance(part, dict):
        return
    definitions = part.get("cte_map", {}).get("map", [])
    for at, definition in enumerate(definitions):
        yield from selects_in(definition, scope.inside(definitions[:at]))
    scope = scope.inside(definitions)
    yield from selects_in([value for key, value in part.items() if key != "cte_map"], scope)
    if part.get("type") == "SELECT_NODE":
        yield part, scope


def own_nodes(part: Any) -> Iterator[Node]:
    """Those that are in no subquery."""
    if isinstance(part, dict):
        yield part
        part = [value for key, value in part.items() if key not in ("subquery", "cte_map")]
    for item in part if isinstance(part, list) else ():
        yield from own_nodes(item)


def conjuncts(condition: Node | None) -> list[Node]:
    if not condition:
        return []
    if condition["type"] == "CONJUNCTION_AND":
        return [part for child in condition["children"] for part in conjuncts(child)]
    return [condition]


def row_items(node: Node) -> list[Node]:
    """Of `(a, b)`. Any other expression is its own only item."""
    return arguments(node) if node.get("function_name") == "row" else [node]


def arguments(node: Node) -> list[Node]:
    # DuckDB 1 calls them children
    return node.get("children") or [argument["expression"] for argument in node["arguments"]]
