"""Which fields of a row an operator reads."""

import ast
from collections import Counter
from dataclasses import dataclass
from typing import Any

from opwright.code import syntax


@dataclass(frozen=True)
class Reads:
    # in the order of the source
    names: list[str]
    # false when the code also uses the row in a way that may read any field
    complete: bool


def fields_read(source: str, options: dict[str, Any]) -> Reads:
    tree = syntax.parse(source)
    cls = syntax.operator_class(tree)
    method = cls and syntax.function(cls.body, *syntax.BASE_OF_METHOD)
    if not tree or not cls or not method or len(method.args.args) < 2:
        return Reads([], complete=False)
    constants = _assigned_once(tree)
    settings = constants | syntax.defaults(cls) | options
    argument = method.args.args[1].arg
    rows = _loop_variables(method, argument) if method.name == "transform" else {argument}
    parents = {child: node for node in ast.walk(method) for child in ast.iter_child_nodes(node)}
    uses = [n for n in parents if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)]
    names, complete = [], True
    for use in sorted(uses, key=lambda node: (node.lineno, node.col_offset)):
        parent = parents[use]
        if use.id not in rows:
            complete &= use.id != argument or isinstance(parent, ast.For | ast.comprehension)
        elif (key := _key_read(parent, parents)) is not None:
            name = _text(key, settings, constants)
            names += [name] if name else []
            complete &= name is not None
        else:
            # passing the row on, or storing into it, reads nothing
            complete &= isinstance(parent, ast.Return | ast.Yield | ast.Dict | ast.Subscript)
    return Reads(list(dict.fromkeys(names)), complete)


def declared_key(source: str, options: dict[str, Any]) -> str | None:
    tree = syntax.parse(source)
    cls = syntax.operator_class(tree)
    settings = _assigned_once(tree) | syntax.defaults(cls) if tree and cls else {}
    declared = (settings | options).get("input_key")
    return declared if isinstance(declared, str) else None


def input_key(source: str, options: dict[str, Any], available: list[str]) -> str | None:
    """The field that the operator works on: its own `input_key`, else the first it names."""
    if declared := declared_key(source, options):
        return declared
    named = [*fields_read(source, options).names, *syntax.literals(source)]
    return next((name for name in named if name in available), None)


def _assigned_once(tree: ast.Module) -> dict[str, Any]:
    """Names and attributes that are set in one place only, to a constant."""

    def name(node: ast.AST) -> str:
        return getattr(node, "attr", None) or getattr(node, "id", "")

    nodes = list(ast.walk(tree))
    stores = Counter(name(n) for n in nodes if isinstance(getattr(n, "ctx", None), ast.Store))
    return {
        name(node.targets[0]): node.value.value
        for node in nodes
        if isinstance(node, ast.Assign)
        and isinstance(node.value, ast.Constant)
        and stores[name(node.targets[0])] == 1
    }


def _loop_variables(method: ast.FunctionDef, rows: str) -> set[str]:
    return {
        node.target.id
        for node in ast.walk(method)
        if isinstance(node, ast.For | ast.comprehension)
        and isinstance(node.target, ast.Name)
        and getattr(node.iter, "id", None) == rows
    }


def _key_read(parent: ast.AST, parents: dict[ast.AST, ast.AST]) -> ast.expr | None:
    if isinstance(parent, ast.Subscript) and isinstance(parent.ctx, ast.Load):
        return parent.slice
    call = parents.get(parent)
    if isinstance(parent, ast.Attribute) and parent.attr in ("get", "pop"):
        return call.args[0] if isinstance(call, ast.Call) and call.args else None
    return None


def _text(key: ast.expr, settings: dict[str, Any], constants: dict[str, Any]) -> str | None:
    value = None
    if isinstance(key, ast.Constant):
        value = key.value
    elif isinstance(key, ast.Attribute) and getattr(key.value, "id", "") == "self":
        value = settings.get(key.attr)
    elif isinstance(key, ast.Name):
        value = constants.get(key.id)
    return value if isinstance(value, str) else None
