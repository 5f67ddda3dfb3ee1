"""The subqueries in an expression, and for which rows the result depends on each."""

from collections.abc import Iterator
from typing import Any

from opwright.operators.sql.plans import Node
from opwright.sandbox.child.joins.syntax import Syntax, arguments

# what the other operands must be, for one of them to matter
_LEAVES_OPEN = {
    "CONJUNCTION_OR": "is not true",
    "CONJUNCTION_AND": "is not false",
    "OPERATOR_COALESCE": "is null",
}


def subqueries_in(syntax: Syntax, part: Any) -> Iterator[tuple[Node, list[Node]]]:
    if isinstance(part, dict) and part.get("class") == "SUBQUERY":
        yield part, []
    for branch, others, test in _branches(part):
        for node, guards in subqueries_in(syntax, branch):
            tests = (f"{syntax.expression_sql(other)} {test}" for other in others)
            yield node, guards + list(map(syntax.expression, tests))


def _branches(part: Any) -> Iterator[tuple[Any, list[Node], str]]:
    """Each with the expressions that must pass a test for it to matter, and that test."""
    if isinstance(part, list):
        yield from ((item, [], "") for item in part)
    if not isinstance(part, dict):
        return
    kind = str(part.get("type"))
    if kind in _LEAVES_OPEN:
        operands = part["children"]
        for at, operand in enumerate(operands):
            later = [] if kind == "OPERATOR_COALESCE" else operands[at + 1 :]
            yield operand, operands[:at] + later, _LEAVES_OPEN[kind]
    elif kind == "CASE_EXPR":
        for at, branch in enumerate([*part["case_checks"], part["else_expr"]]):
            yield branch, [check["when_expr"] for check in part["case_checks"][:at]], "is not true"
    elif part.get("function_name") == "if":
        # DuckDB 1 parses it as a `case`
        test, then, otherwise = arguments(part)
        yield from ((test, [], ""), (then, [test], "is true"), (otherwise, [test], "is not true"))
    elif "when_expr" in part:
        yield part["when_expr"], [], ""
        yield part["then_expr"], [part["when_expr"]], "is true"
    else:
        yield [value for key, value in part.items() if key != "subquery"], [], ""
