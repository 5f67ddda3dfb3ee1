"""Reads the plan that DuckDB makes of a query, before it is optimised. That takes DuckDB 2."""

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


def plan_of(database: Database, sql: str) -> list[Node]:
    """All its steps and expressions. There are none unless it is one query that DuckDB takes."""
    options = "skip_null := true, skip_empty := true, optimize := false"
    ((text,),) = database.run(f"select json_serialize_plan({sql_text(sql)}, {options})")
    try:
        plans = json.loads(text).get("plans", [])
    except ValueError:
        # not every constant can be shown
        return []
    return list(nodes_in(plans)) if len(plans) == 1 else []


def nodes_in(value: Any) -> Iterator[Node]:
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    for item in value if isinstance(value, list) else ():
        yield from nodes_in(item)


def step_of(node: Node) -> str:
    """Empty for an expression."""
    return str(node.get("type")).partition("LOGICAL_")[2]
