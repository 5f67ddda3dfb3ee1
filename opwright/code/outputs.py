"""Which fields of a row an operator may write."""

import ast
from collections.abc import Iterator
from typing import Any

from opwright.code.flow import Flow
from opwright.code.row_uses import RowUses
from opwright.operators.inputs import names_in


def fields_changed(source: str, options: dict[str, Any]) -> set[str] | None:
    """The fields and paths that it may add or replace. None when it may be any."""
    flow = Flow.of(source)
    if not (flow and flow.method and len(flow.method.args.args) > 1):
        return None
    if flow.method.name == "keep":
        return set()
    rows, settings = RowUses(flow, flow.method), flow.defaults | options
    if not rows.complete or rows.stored or rows.rebuilt:
        return None
    names: set[str] = set()
    for expression in _names_written(flow, flow.method, rows.copies):
        keys = flow.keys(expression)
        if keys is None or any(key.is_option and key.name not in settings for key in keys):
            return None
        for key in keys:
            names.update(names_in(settings[key.name]) if key.is_option else [key.name])
    return names


def _names_written(
    flow: Flow, method: ast.FunctionDef, copies: set[ast.AST]
) -> Iterator[ast.AST | None]:
    """An expression for each name, and None for those that the syntax does not show."""

    def names_of(value: ast.AST | None) -> Iterator[ast.AST | None]:
        match value:
            case ast.Dict(keys, values):
                for key, item in zip(keys, values, strict=True):
                    yield from [key] if key else names_of(item)
            case ast.DictComp(name):
                yield name
            case ast.IfExp(body=left, orelse=right) | ast.BinOp(left, _, right):
                yield from (*names_of(left), *names_of(right))
            case ast.ListComp(inner) | ast.GeneratorExp(inner):
                yield from names_of(inner)
            case ast.List(items):
                yield from (name for item in items for name in names_of(item))
            case ast.Call(ast.Name("dict") | ast.Attribute(attr="update"), items, named):
                yield from (name for item in items for name in names_of(item))
                yield from (ast.Constant(word.arg) if word.arg else None for word in named)
            case ast.expr() if value not in copies:
                yield None

    for node in ast.walk(method):
        if isinstance(node, ast.Return | ast.Yield | ast.YieldFrom):
            yield from names_of(node.value)
    for row in copies:
        yield from names_of(row)
        parent = flow.parents[row]
        match parent, flow.parents.get(parent):
            case ast.Subscript(slice=name, ctx=ast.Store()), _:
                yield name
            case ast.Attribute(attr="setdefault"), ast.Call(args=[name, *_]):
                yield name
            case ast.Attribute(attr="update"), call:
                yield from names_of(call)
