"""Finds out whether a query gives the same rows in the same order on any number of threads.

Its plan may hold only steps whose rows do not depend on the order in which they meet their input.
And it must either keep the input's order or end in ORDER BY, whose ties the columns then break.
"""

import json
import re

from opwright.operators.sql.database import Database
from opwright.operators.sql.plans import Node, empty_tables, nodes_in, plan_of, step_of, syntax_of
from opwright.operators.sql.tables import sql_name

_KEEP_ORDER = {"GET", "PROJECTION", "FILTER", "WINDOW"}
_KEEP_ROWS = _KEEP_ORDER | {"COMPARISON_JOIN", "AGGREGATE_AND_GROUP_BY", "ORDER_BY"}
# on the exact types below. A sum of floats depends on their order
_AGGREGATES = {"count", "count_star", "count_if", "sum", "min", "max", "bool_and", "bool_or"}
_CONDITIONS = {"BOUND_BETWEEN", "BOUND_COMPARISON", "BOUND_CONJUNCTION"}
_BY_CHANCE = {"random", "setseed", "nextval", "uuid", "uuidv4", "uuidv7", "gen_random_uuid"}
# whose equal values are the same, unlike 0.0 and -0.0, or a day and 24 hours
_EXACT = re.compile(
    r'(VARCHAR|JSON|BOOLEAN|DATE|TIMESTAMP[A-Z_ ]*|"?NULL"?|DECIMAL(\([\d, ]+\))?'
    r"|U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER)(\[\])*"
)


def repeatable(database: Database, sql: str) -> str | None:
    """The query in such a form, or None. On several threads, it fails at a -0.0 in its result."""
    import duckdb

    if not database.knows_plans:
        return None
    try:
        with empty_tables(database):
            found = _with_ties_broken(database, sql)
        if found == sql:
            # DuckDB may bring in a join of its own, as for a long IN, and that keeps no order
            ((_, final),) = database.run(f"explain (format json) select * from (\n{sql}\n)")
            steps = [str(node.get("name")) for node in nodes_in(json.loads(final))]
            if "ORDER_BY" not in steps and any("JOIN" in step for step in steps):
                return None
    except (duckdb.Error, RecursionError):
        return None
    return found


def _with_ties_broken(database: Database, sql: str) -> str | None:
    nodes = plan_of(database, sql)
    if not nodes or any("collation" in node for node in nodes):
        return None
    steps = {step_of(node) for node in nodes} - {""}
    if not (steps <= _KEEP_ROWS and all(map(_is_order_free, nodes))):
        return None
    if steps <= _KEEP_ORDER:
        return sql
    modifiers = (syntax_of(database, sql) or {}).get("modifiers", [])
    if [modifier["type"] for modifier in modifiers] != ["ORDER_MODIFIER"]:
        return None
    types = database.types_of(f"(\n{sql}\n)")
    floats = [sql_name(column) for column, kind in types.items() if kind == "DOUBLE"]
    if not all(kind == "DOUBLE" or _EXACT.fullmatch(kind) for kind in types.values()):
        return None
    if modifiers[0]["orders"][-1]["expression"]["class"] != "STAR":
        sql += "\n" + "".join(f", {number}" for number in range(1, len(types) + 1))
    elif not re.search(r"(?i)\border\s+by\s+all(\s+\w+)*$", sql):
        return None
    if floats and database.threads > 1:
        checked = (f"if({x} = 0 and signbit({x}), error('-0.0'), {x}) as {x}" for x in floats)
        sql = f"select * replace ({', '.join(checked)}) from (\n{sql}\n)"
    # not so if the whole of it was in brackets
    return sql if plan_of(database, sql) else None


def _name(node: Node) -> str:
    return str(node.get("qname", {}).get("path", [""])[-1])


def _type_of(expression: Node) -> str:
    """Empty if the plan does not say."""
    if expression["expression_class"] in _CONDITIONS:
        return "BOOLEAN"
    constant = expression.get("value", {})
    return str((expression.get("return_type") or constant.get("type", {})).get("id", ""))


def _is_order_free(node: Node) -> bool:
    if step_of(node) == "GET":
        return _name(node) == "seq_scan"
    if step_of(node) == "COMPARISON_JOIN":
        return node.get("join_type") != "SINGLE"
    if step_of(node) == "WINDOW":
        # only to number a table's rows as they come
        below = {step_of(other) for other in nodes_in(node["children"])}
        return below <= {"", *_KEEP_ORDER} and all(
            window["type"] == "WINDOW_ROW_NUMBER"
            and not any(map(window.get, ("partitions", "orders", "arg_orders")))
            for window in node["expressions"]
        )
    if step_of(node) == "AGGREGATE_AND_GROUP_BY":
        aggregates = node.get("expressions", [])
        inputs = [*node.get("groups", []), *(c for a in aggregates for c in a.get("children", []))]
        is_exact = all(_EXACT.fullmatch(_type_of(value)) for value in inputs)
        return is_exact and {*map(_name, aggregates)} <= _AGGREGATES
    return _name(node) not in _BY_CHANCE
