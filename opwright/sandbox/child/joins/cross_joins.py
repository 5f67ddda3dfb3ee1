"""Puts the tables of `from a, b, c` in the order in which the conditions link them to the rows."""

from opwright.operators.sql.plans import Node
from opwright.sandbox.child.joins.selects import Select
from opwright.sandbox.child.joins.syntax import conjuncts


def in_linked_order(select: Select, join: Node, where: list[Node]) -> tuple[Node, list[Node]]:
    """The join and its `where`. In another order, a product would count as the rows."""
    tables, on = _taken_apart(join)
    ours = next(filter(select.has_rows, tables), None)
    if len(tables) < 3 or ours is None or not _has_product(join):
        return join, where
    conditions, order = where + on, [ours]
    waiting = [table for table in tables if table is not ours]
    while waiting:
        linked = (table for table in waiting if _is_linked(select, ours, table, conditions))
        order.append(following := next(linked, waiting[0]))
        waiting.remove(following)
        ours = _product(select, ours, following)
    return (join, where) if order == tables else (ours, conditions)


def _is_plain_join(source: Node) -> bool:
    if source["type"] != "JOIN" or source["join_type"] != "INNER":
        return False
    return source["ref_type"] in ("CROSS", "REGULAR") and not source["using_columns"]


def _has_product(source: Node) -> bool:
    if not _is_plain_join(source):
        return False
    return not source["condition"] or any(map(_has_product, (source["left"], source["right"])))


def _taken_apart(source: Node) -> tuple[list[Node], list[Node]]:
    """Its tables, and their conditions."""
    if not _is_plain_join(source):
        return [source], []
    (left, left_on), (right, right_on) = _taken_apart(source["left"]), _taken_apart(source["right"])
    return left + right, left_on + right_on + conjuncts(source["condition"])


def _is_linked(select: Select, ours: Node, table: Node, conditions: list[Node]) -> bool:
    both = _product(select, ours, table)
    if not select.side_tables_in(table):
        # such as an `unnest` of a field
        return bool(select.names_in(f"from {select.syntax.source_sql(both)}"))
    return any(
        select.is_of(both, one) and not select.is_of(ours, one) and not select.is_of(table, one)
        for one in conditions
    )


def _product(select: Select, left: Node, right: Node) -> Node:
    return select.syntax.source("a cross join b") | {"left": left, "right": right}
