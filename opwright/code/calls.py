"""Finds a reply that only names an operator, as in `KeepByLength(min_length=50)`."""

import ast
import json
import re
from itertools import islice
from typing import Any

from opwright.code import syntax
from opwright.code.replies import without_reasoning
from opwright.text import cut

_START = re.compile(r"(?:^|[:：`])[ \t]*(?:- |return |\w+ = )?([A-Za-z]\w*\()", re.M)
_END = re.compile(r"\)(?=[ \t`.。]*(?:#.*)?$)", re.M)
_LONGEST_REPLY, _TRIED = 8000, 20
_JSON_WORDS = {"true": True, "false": False, "null": None}


class CallError(Exception):
    """A call that cannot be followed. The message is for the model to act on."""


def calls_in(reply: str) -> tuple[list[ast.Call], str]:
    """The distinct calls that stand by themselves, fenced or not, and the prose around them."""
    text = (without_reasoning(reply) or "").replace("\r\n", "\n")[-_LONGEST_REPLY:]
    calls: dict[str, ast.Call] = {}
    prose, position = "", 0
    for start in islice(_START.finditer(text), _TRIED):
        if start.start(1) < position:
            continue
        for end in islice(_END.finditer(text, start.end()), _TRIED):
            tree = syntax.parse(text[start.start(1) : end.end()])
            if tree and len(tree.body) == 1 and (call := _call(tree.body[0])):
                calls[ast.dump(call)] = call
                prose, position = prose + text[position : start.start(1)], end.end()
                break
    return list(calls.values()), re.sub(r"`{3,}\w*|``", "", prose + text[position:]).strip()


def delegated_call(code: str) -> ast.Call | None:
    """The call in a method that does nothing but hand its row to another operator."""
    tree = syntax.parse(code)
    body = [n for n in (tree.body if tree else ()) if not isinstance(n, syntax.IMPORTS)]
    method = syntax.function(body, *syntax.BASE_OF_METHOD)
    if not method or len(body) > 1:
        return None
    statements = method.body if ast.get_docstring(method) is None else method.body[1:]
    match statements:
        case [only]:
            return _call(only)
        case [ast.Assign(targets=[ast.Name(name)], value=made), ast.Return(ast.expr() as use)]:
            # `op = Name(...)` and then `return op(row)`: read as if it were one line
            text = re.sub(rf"\b{name}\b", lambda _: ast.unparse(made), ast.unparse(use), count=1)
            return _call(line.body[0]) if (line := syntax.parse(text)) else None
    return None


def undefined_callees(code: str) -> list[str]:
    """The names that it calls with no class or function of its own behind them."""
    nodes = list(ast.walk(tree)) if (tree := syntax.parse(code)) else []
    own = {node.name for node in nodes if isinstance(node, ast.ClassDef | ast.FunctionDef)}
    return [name_of(n) for n in nodes if isinstance(n, ast.Call) and name_of(n) not in own]


def name_of(call: ast.Call) -> str:
    return getattr(call.func, "id", "")


def arguments_of(call: ast.Call, names: list[str]) -> dict[str, Any]:
    """The call's values by name. Nothing is evaluated, so they must be literals."""
    takes = f"Its arguments are: {', '.join(names) or 'none'}."
    positional = call.args[1:] if call.args and _is_row(call.args[0]) else call.args
    if len(positional) > len(names):
        raise CallError(f"{name_of(call)} was given too many values. {takes}")
    given = dict(zip(names, positional, strict=False))
    for keyword in call.keywords:
        if keyword.arg not in names:
            raise CallError(f"{name_of(call)} takes no {cut(keyword.arg or '**', 40)}. {takes}")
        given[keyword.arg] = keyword.value
    # the offer shows a long default as three dots, and a model may hand those back
    return {
        name: _literal(name, node)
        for name, node in given.items()
        if not (isinstance(node, ast.Constant) and node.value is ...)
    }


def _call(statement: ast.stmt) -> ast.Call | None:
    node = statement.value if isinstance(statement, ast.Expr | ast.Return) else None
    match node:
        # called by itself, a `Drop...` reads as "is it to be dropped?"
        case ast.UnaryOp(ast.Not(), ast.Call(func=ast.Call(func=ast.Name(name))) as asked):
            node = asked if name.startswith("Drop") else None
    # `Name(...).keep(row)` and `Name(...)(row)` mean the same as `Name(...)`
    if isinstance(node, ast.Call) and len(node.args) == 1 and _is_row(node.args[0]):
        inner = node.func
        if isinstance(inner, ast.Attribute) and inner.attr in syntax.BASE_OF_METHOD:
            inner = inner.value
        node = inner if isinstance(inner, ast.Call) else node
    return node if isinstance(node, ast.Call) and name_of(node) else None


def _is_row(node: ast.expr) -> bool:
    return getattr(node, "id", "") in ("row", "rows")


def _literal(name: str, node: ast.expr) -> Any:
    if isinstance(node, ast.Name) and node.id in _JSON_WORDS:
        return _JSON_WORDS[node.id]
    try:
        value = ast.literal_eval(node)
        json.dumps(value, allow_nan=False)
    except (ValueError, TypeError, RecursionError):
        raise CallError(
            f"{name} must be a plain value: a quoted text, a number, True, False, None, "
            "a list or a dict."
        ) from None
    return value
