"""The fields that an operator reads and writes, which DataFlow and DataGenFlow want declared."""

import ast
import re
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass

from opwright.code import syntax
from opwright.code.fields import fields_read
from opwright.code.options import plain_options, write_in
from opwright.export.reading import Shape
from opwright.operators.paths import path_steps


@dataclass(frozen=True)
class Column:
    # starts with input_ or output_
    parameter: str
    default: str | None
    # the constructor argument that names it; None when the code does
    option: str | None
    written: bool
    # where `input_key` is a path, what follows the field: ".src", "[].content"
    inside: str = ""
    # a `_field` option of a written operator, which stays an argument of the constructor
    setting: str | None = None


@dataclass(frozen=True)
class Columns:
    known: list[Column]
    # false when the operator may write others
    complete: bool


def columns_of(source: str, shape: Shape) -> Columns:
    cls = syntax.operator_in(source)
    plain = (plain_options(cls) if cls else None) or {}
    # these count as fields that the code names
    lifted = {
        option.name: option.default
        for option in shape.options
        if option.name in plain and option.name.endswith("_field") and type(option.default) is str
    }
    settings = {field: name for name, field in lifted.items()}
    method = deepcopy(shape.method)
    write_in(method, lifted)
    keys = list(_keys_written(method)) if shape.base != "FilterOperator" else []
    unset = dict.fromkeys(option.name for option in shape.options) | lifted
    constants = (syntax.defaults(cls) if cls else {}) | unset
    attributes = {key.attr for key in keys if isinstance(key, ast.Attribute)}
    texts = [_text(key, constants) for key in keys]

    columns: list[Column] = []

    def add(stem: str, default: str | None, option: str | None, written: bool) -> None:
        prefix, inside = "output_" if written else "input_", ""
        parameter = prefix + re.sub(r"[^A-Za-z0-9]+", "_", stem.removeprefix(prefix)).strip("_")
        while parameter in (column.parameter for column in columns):
            parameter += "_"
        if option == "input_key" and default:
            field = path_steps(default)[0]
            default, inside = field, default[len(field) :]
        setting = settings.get(default) if default else None
        columns.append(Column(parameter, default, option, written, inside, setting))

    for option in shape.options:
        named = isinstance(option.default, str) or option.default is None and option.kind != "list"
        if option.name.endswith("_key") and named:
            written = option.name.startswith("output_") or (
                option.name in attributes and not _reads(shape.method, option.name)
            )
            add(option.name, option.default, option.name, written)

    path = constants.get("input_key")
    # a field that the method stores before it reads it back is no input
    stored = _stored_first(method)
    reads = [
        name
        for name in fields_read(source, unset).names
        if name not in stored and not (name == path and len(path_steps(name)) > 1)
    ]
    writes = [name for name in dict.fromkeys(texts) if name and name not in reads]
    for names, written in ((reads, False), (writes, True)):
        alone = len(names) == 1 and all(column.written != written for column in columns)
        for name in names:
            add("key" if alone else name, name, None, written)

    options = {column.option for column in columns}
    complete = all(
        text or (isinstance(key, ast.Attribute) and key.attr in options)
        for key, text in zip(keys, texts, strict=True)
    )
    return Columns(columns, complete)


def _text(key: ast.expr | None, constants: dict[str, object]) -> str | None:
    value = key.value if isinstance(key, ast.Constant) else constants.get(getattr(key, "attr", ""))
    return value if isinstance(value, str) else None


def _reads(method: ast.FunctionDef, attribute: str) -> bool:
    return bool(re.search(rf"(\.get\(|\.pop\(|\[)self\.{attribute}\b(?!\] =)", ast.unparse(method)))


def _stored_first(method: ast.FunctionDef) -> set[object]:
    """The constants under which the first line that names them only stores."""
    stored = {
        node.slice
        for node in ast.walk(method)
        if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store)
    }
    constants = [node for node in ast.walk(method) if isinstance(node, ast.Constant)]
    constants.sort(key=lambda node: (node.lineno, node in stored), reverse=True)
    first_uses = {node.value: node for node in constants}
    return {value for value, node in first_uses.items() if node in stored}


def _keys_written(method: ast.FunctionDef) -> Iterator[ast.expr | None]:
    """The keys of what the method gives back; None for keys that the syntax does not show."""
    nodes, seen = list(ast.walk(method)), set()

    def keys(value: ast.expr | None) -> Iterator[ast.expr | None]:
        match value:
            case ast.Dict():
                for key, item in zip(value.keys, value.values, strict=True):
                    yield from [key] if key else keys(item)
            case ast.IfExp(body=left, orelse=right) | ast.BinOp(left=left, right=right):
                yield from (*keys(left), *keys(right))
            case ast.ListComp(elt=item) | ast.GeneratorExp(elt=item):
                yield from keys(item)
            case ast.List(elts=items):
                yield from (key for item in items for key in keys(item))
            case ast.Name(id=name):
                if name not in seen:
                    seen.add(name)
                    yield from (key for node in nodes for key in put_into(name, node))
            case ast.Call(func=ast.Name(id="dict"), args=items, keywords=named):
                yield from (key for item in items for key in keys(item))
                yield from (ast.Constant(keyword.arg) for keyword in named)
            case ast.Call(func=ast.Attribute(attr="fromkeys"), args=[ast.List(elts=items), *_]):
                yield from items
            case ast.expr():
                yield None

    def put_into(name: str, node: ast.AST) -> Iterator[ast.expr | None]:
        match node:
            case ast.Assign([ast.Name(target)], value) | ast.AnnAssign(ast.Name(target), _, value):
                if target == name:
                    yield from keys(value)
            case ast.Subscript(value=ast.Name(id=target), ctx=ast.Store()) if target == name:
                yield node.slice
            case ast.Call(func=ast.Attribute(ast.Name(target), "update" | "append"), args=items):
                if target == name:
                    yield from keys(items[0]) if items else [None]

    for node in nodes:
        if isinstance(node, ast.Return | ast.Yield | ast.YieldFrom):
            yield from keys(node.value)
    if method.name == "map" and len(method.args.args) > 1:
        yield from keys(ast.Name(method.args.args[1].arg))
