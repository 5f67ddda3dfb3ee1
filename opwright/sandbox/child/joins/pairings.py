"""The places where a query pairs its rows with those of a side table."""

from collections.abc import Iterator
from dataclasses import dataclass

from opwright.operators.sql.plans import Node
from opwright.operators.sql.tables import sql_name
from opwright.sandbox.child.joins.cross_joins import in_linked_order
from opwright.sandbox.child.joins.selects import KEEPS_LEFT, KEEPS_RIGHT, OURS, Select
from opwright.sandbox.child.joins.subqueries import subqueries_in
from opwright.sandbox.child.joins.syntax import arguments, conjuncts, row_items


@dataclass(frozen=True)
class Pairing:
    # the side that comes from `rows`, and the other
    ours: Node
    theirs: Node
    # what a pair must meet, and what the query then asks of the result
    on: list[Node]
    where: list[Node]
    keeps_unmatched: bool
    repeats: bool = False
    # the `where` sees the other side's columns
    is_join: bool = True
    # what it takes from whichever partner comes first
    takes_any: Node | None = None


def pairings_in(select: Select) -> Iterator[Pairing]:
    source = select.node["from_table"]
    if not select.has_rows(source) or not select.side_tables_in(select.node):
        return
    yield from _joins(select, source, select.filters)
    for node, guards in subqueries_in(select.syntax, [select.node["select_list"], select.where]):
        if _are_sides(select, source, node):
            yield from _look_up(select, node, select.filters + guards)


def _are_sides(select: Select, ours: Node, theirs: Node) -> bool:
    if not select.has_rows(ours) or select.has_rows(theirs):
        return False
    return bool(select.side_tables_in(theirs))


def _joins(select: Select, node: Node, where: list[Node]) -> Iterator[Pairing]:
    if node["type"] == "PIVOT":
        yield from _joins(select, node["source"], [])
    if node["type"] != "JOIN":
        return
    node, where = in_linked_order(select, node, where)
    if _wants_only_strangers(select, node, where):
        return
    left, right, kind = node["left"], node["right"], node["join_type"]
    yield from _joins(select, left, where)
    yield from _joins(select, right, where)
    if node["ref_type"] == "POSITIONAL":
        return
    only_tests = kind in ("SEMI", "ANTI")
    takes_all = not only_tests and node["ref_type"] != "ASOF"
    repeats = takes_all and not select.may_undo_repeats
    if _are_sides(select, left, right):
        on = _conditions(select, node)
        yield Pairing(left, right, on, where, kind in KEEPS_LEFT, repeats, not only_tests)
    elif _are_sides(select, right, left) and takes_all:
        yield Pairing(right, left, _conditions(select, node), where, kind in KEEPS_RIGHT, repeats)


def _wants_only_strangers(select: Select, join: Node, where: list[Node]) -> bool:
    """Whether it asks for the side table's rows that none of ours pairs with."""
    return any(
        condition["type"] == "OPERATOR_IS_NULL" and select.is_of(join[side], condition)
        for side, pads in (("left", KEEPS_RIGHT), ("right", KEEPS_LEFT))
        if join["join_type"] in pads and select.has_rows(join[side])
        if not select.has_rows(join["right" if side == "left" else "left"])
        for condition in where
    )


def _conditions(select: Select, join: Node) -> list[Node]:
    sides, names = [join["left"], join["right"]], join["using_columns"]
    if join["ref_type"] == "NATURAL":
        left, right = (select.names_in(f"from {select.syntax.source_sql(s)}") for s in sides)
        names = [name for name in left if name.lower() in map(str.lower, right)]
    signs = ["="] * len(names)
    if names and join["ref_type"] == "ASOF":
        signs[-1] = ">="
    shared = [
        f" {sign} ".join(select.qualified(side, name) for side in sides)
        for name, sign in zip(names, signs, strict=True)
    ]
    return conjuncts(join["condition"]) + list(map(select.syntax.expression, shared))


def _look_up(select: Select, node: Node, where: list[Node]) -> Iterator[Pairing]:
    """`in`, `exists`, or a subquery for one value."""
    syntax, inner, kind = select.syntax, node["subquery"]["node"], node["subquery_type"]
    if kind == "ANY" and node["comparison_type"] == "COMPARE_EQUAL":
        sql = syntax.query_sql(inner)
        names = [sql_name(OURS + name) for name in select.names_in(sql)]
        keys = list(map(syntax.expression_sql, row_items(node["child"])))
        if len(names) != len(keys):
            return
        theirs = syntax.source(f"({sql}) {sql_name(OURS)}({', '.join(names)})")
        on = [syntax.expression(f"{a} = {b}") for a, b in zip(keys, names, strict=True)]
    elif kind != "ANY" and inner["type"] == "SELECT_NODE":
        theirs, on = inner["from_table"], conjuncts(inner["where_clause"])
    else:
        return
    is_required = kind != "SCALAR" and any(node is condition for condition in where)
    value = _value_of_any(select, inner) if kind == "SCALAR" else None
    ours = select.node["from_table"]
    yield Pairing(ours, theirs, on, where, not is_required, is_join=False, takes_any=value)


def _value_of_any(select: Select, inner: Node) -> Node | None:
    """What a subquery takes from one of its rows, if no order says from which."""
    modifiers = {modifier["type"] for modifier in inner["modifiers"]}
    if "ORDER_MODIFIER" in modifiers or inner["qualify"] or inner["group_expressions"]:
        return None
    value: Node = inner["select_list"][0]
    if value.get("function_name") in ("first", "last", "any_value", "arbitrary"):
        if value["order_bys"]["orders"] or value["filter"]:
            return None
        value = arguments(value)[0]
    elif "LIMIT_MODIFIER" not in modifiers:
        return None
    theirs, ours = map(select.syntax.source_sql, (inner["from_table"], select.node["from_table"]))
    per_partner = f"exists (from {theirs} where {select.syntax.expression_sql(value)} is null)"
    return value if select.has(ours, per_partner) else None
