"""Reads a query's syntax, and its plan before it is optimised. The plan takes DuckDB 2."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from opwright.operators.sql.database import Database
from opwright.operators.sql.tables import sql_name, sql_text

Node = dict[str, Any]


@contextmanager
def empty_tables(database: Database) -> Iterator[None]:
    """In the place of the real ones, which may lack a rowid, or a plan that can be shown."""
    names = list(map(sql_name, database.tables))
    database.run(";".join(f"create temp table {n} as from memory.main.{n} limit 0" for n in names))
    try:
        yield
    finally:
        database.run(";".join(f"drop table temp.main.{name}" for name in names))


def syntax_of(database: Database, sql: str) -> Node | None:
    """None for a pivot that finds its own columns, and for what is nested too deep for Python."""
    ((text,),) = database.run(f"select json_serialize_sql({sql_text(sql)})")
    try:
        statements = json.loads(text).get("statements")
    except RecursionError:
        return None
    return statements[0]["node"] if statements else None


def plan_of(database: Database, sql: str) -> list[Node]:
    """All its steps and expressions. There are none unless it is one query that DuckDB takes."""
    options = "skip_null := true, skip_empty := true, optimize := false"
    ((text,),) = database.run(f"select json_serialize_plan({sql_text(sql)}, {options})")
    try:
        plans = json.loads(text).get("plans", [])
    except (ValueError, RecursionError):
        # not every constant can be shown
        return []
    return list(nodes_in(plans)) if len(plans) == 1 else []


def nodes_in(value: Any) -> Iterator[Node]:
    waiting = [value]
    while waiting:
        if isinstance(item := waiting.pop(), dict):
            yield item
            waiting += reversed(item.values())
        elif isinstance(item, list):
            waiting += reversed(item)


def step_of(node: Node) -> str:
    """Empty for an expression."""
    return str(node.get("type")).partition("LOGICAL_")[2]
