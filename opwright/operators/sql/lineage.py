"""Reads from a query's syntax which columns of its tables it passes on, and under what names."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from opwright.operators.sql.database import Database
from opwright.operators.sql.plans import Node
from opwright.operators.sql.tables import sql_text

# each gives one of its first argument's values, as it is
_PICKING = {
    *("any_value", "arbitrary", "first", "last", "min", "max", "mode", "nullif"),
    *("arg_min", "arg_max", "argmin", "argmax", "min_by", "max_by"),
    *("lag", "lead", "first_value", "last_value", "nth_value"),
}


class Stage(NamedTuple):
    """A SELECT that a column passes through."""

    select: Node
    # its name for the table or the subquery that the column comes from
    called: str


class Source(NamedTuple):
    # both in lower case. The table need not have such a column
    table: str
    column: str
    # from the outermost
    route: tuple[Stage, ...] = ()


# the queries of `with` by name, each with those that it can refer to
_Named = dict[str, tuple[Node, "_Named"]]


def syntax_of(database: Database, sql: str) -> Node:
    """It has no "statements" if that is a pivot that finds its own columns."""
    ((text,),) = database.run(f"select json_serialize_sql({sql_text(sql)})")
    syntax: Node = json.loads(text)
    return syntax


def sources_of(syntax: Node, column: str) -> list[Source]:
    """What a column of the result may be a copy of. There is nothing if the query computes it."""
    return list(_in_query(syntax["statements"][0]["node"], column.lower(), {}))


def _in_query(query: Node, column: str, named: _Named) -> Iterator[Source]:
    for entry in query["cte_map"]["map"]:
        named = named | {entry["key"].lower(): (next(_queries_in(entry)), named)}
    if query["type"] != "SELECT_NODE":
        for part in _queries_in([value for key, value in query.items() if key != "cte_map"]):
            yield from _in_query(part, column, named)
    for item in query.get("select_list", ()):
        if item["class"] == "STAR":
            yield from _in_star(item, column, query, named)
        elif _name_of(item) == column:
            yield from _in_expression(item, query, named)


def _in_star(star: Node, column: str, select: Node, named: _Named) -> Iterator[Source]:
    replaced = {entry["key"].lower(): entry["value"] for entry in star["replace_list"]}
    renamed = {entry["value"].lower(): entry["key"]["column"] for entry in star["rename_list"]}
    if column in replaced:
        yield from _in_expression(replaced[column], select, named)
    elif column in renamed or column not in map(str.lower, star["exclude_list"]):
        yield from _in_tables(star["relation_name"], renamed.get(column, column), select, named)


def _in_expression(expression: Node, select: Node, named: _Named) -> Iterator[Source]:
    if expression["class"] == "COLUMN_REF":
        called, column = ["", *expression["column_names"]][-2:]
        yield from _in_tables(called, column, select, named)
    elif expression.get("subquery_type") == "SCALAR":
        inner = expression["subquery"]["node"]
        for item in inner.get("select_list", ()):
            yield from _in_expression(item, inner, named)
    for choice in _choices(expression):
        yield from _in_expression(choice, select, named)


def _choices(expression: Node) -> list[Node]:
    """The expressions from whose values it only picks."""
    if expression["class"] == "CASE":
        return [*(case["then_expr"] for case in expression["case_checks"]), expression["else_expr"]]
    # DuckDB 1 has them as children
    arguments = [argument["expression"] for argument in expression.get("arguments", ())]
    arguments += expression.get("children", ())
    function = expression.get("function_name", "").lower()
    if expression["type"] == "OPERATOR_COALESCE":
        return arguments
    if function == "if":
        return arguments[1:]
    return arguments[:1] if function in _PICKING else []


def _in_tables(wanted: str, column: str, select: Node, named: _Named) -> Iterator[Source]:
    column = column.lower()
    for table in _joined(select["from_table"]):
        name = table.get("table_name", "").lower()
        called = table["alias"].lower() or name
        if wanted and wanted.lower() != called:
            continue
        if table["type"] == "SUBQUERY":
            sources = list(_in_query(table["subquery"]["node"], column, named))
        elif name in named:
            query, earlier = named[name]
            sources = list(_in_query(query, column, earlier))
        else:
            sources = [Source(name, column)]
        for source in sources:
            yield source._replace(route=(Stage(select, called), *source.route))


def _joined(table: Node) -> list[Node]:
    if table["type"] == "JOIN":
        return _joined(table["left"]) + _joined(table["right"])
    if table["type"] == "PIVOT":
        return [inner | {"alias": table["alias"]} for inner in _joined(table["source"])]
    return [table]


def _name_of(item: Node) -> str:
    return str(item["alias"] or item.get("column_names", [""])[-1]).lower()


def _queries_in(value: Any) -> Iterator[Node]:
    """The outermost ones."""
    if isinstance(value, dict) and "cte_map" in value:
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _queries_in(item)
