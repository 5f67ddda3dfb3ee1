"""Tells code that fills a missing field in from code that needs the field."""

import ast

from opwright.code.flow import Flow


def gives_default(flow: Flow, access: ast.expr, name: ast.expr) -> bool:
    """Whether the code puts a value of its own in this same field, for rows that have none."""
    if isinstance(access, ast.Call) and getattr(access.func, "attr", "") == "setdefault":
        return True
    written: list[ast.expr] = []
    for node in flow.nodes:
        match node:
            case ast.Dict(keys, values):
                pairs = zip(keys, values, strict=True)
                written += [value for key, value in pairs if key and _same(key, name)]
            case ast.Assign([ast.Subscript(slice=key)], value) if _same(key, name):
                written.append(value)
    choices = [choice for value in written for choice in _choices(flow, value, name, ())]
    # what is worked out from a variable may come from the field itself
    own = [c for c in choices if _is_fallback(flow, c) and not _uses_variable(flow, c, name)]
    if len(own) == len(choices):
        return bool(own)
    return any(not _is_blank(choice) for choice in own)


def _choices(flow: Flow, value: ast.expr, name: ast.expr, seen: tuple[str, ...]) -> list[ast.expr]:
    """What the value can be, other than the field as it came."""
    parts: list[ast.expr]
    match value:
        case ast.IfExp(body=left, orelse=right):
            parts = [left, right]
        case ast.BoolOp(ast.Or(), values):
            parts = values
        case ast.Subscript(slice=key) if _same(key, name):
            parts = []
        case ast.Call(ast.Attribute(attr="get"), [key, *fallback]) if _same(key, name):
            parts = fallback
        case ast.Name(variable) if variable in seen:
            parts = []
        case ast.Name(variable) if statements := flow.assignments(value):
            seen = (*seen, variable)
            parts = [node.value for node in statements if isinstance(node, ast.Assign)]
            if len(parts) < len(statements) or any(isinstance(p, ast.List) for p in parts[:1]):
                return [value]
        case _:
            return [value]
    return [choice for part in parts for choice in _choices(flow, part, name, seen)]


def _is_fallback(flow: Flow, value: ast.expr) -> bool:
    conditions = list(flow.conditions(value))
    # the second argument of `get`, or a first value that a later line may replace
    if isinstance(flow.parents[value], ast.Call) or not conditions:
        return not isinstance(flow.parents[value], ast.Dict)
    return any(_says_missing(test, outcome) for test, outcome in conditions)


def _says_missing(test: ast.expr, outcome: bool) -> bool:
    match test:
        case ast.UnaryOp(ast.Not(), inner):
            return _says_missing(inner, not outcome)
        case ast.BoolOp(values=parts):
            return any(_says_missing(part, outcome) for part in parts)
        case ast.Compare(_, [operator], [other]):
            holds = isinstance(operator, ast.Is | ast.Eq | ast.In) == outcome
            if any(map(_is_blank, getattr(other, "elts", [other]))):
                return holds
            return isinstance(operator, ast.In | ast.NotIn) and not holds
    return not outcome


def _uses_variable(flow: Flow, value: ast.expr, name: ast.expr) -> bool:
    for node in ast.walk(value):
        if isinstance(node, ast.expr) and _same(node, name):
            return True
        if isinstance(node, ast.Name) and any(
            flow.parents[statement] is not flow.tree for statement in flow.assignments(node)
        ):
            return True
    return False


def _is_blank(value: ast.expr) -> bool:
    return ast.unparse(value) in ("None", "''", "[]", "{}")


def _same(one: ast.expr, other: ast.expr) -> bool:
    return ast.dump(one) == ast.dump(other)
