"""Which fields of a row an operator reads."""

import ast
from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

from opwright.code import syntax

Parents = dict[ast.AST, ast.AST]


@dataclass(frozen=True)
class Reads:
    # in the order of the source
    names: list[str]
    # false when the code also uses the row in a way that may read any field
    complete: bool


class Lookup(NamedTuple):
    """`row[key]`, `row.get(key)`, `row.pop(key)` or `key in row`."""

    value: ast.AST
    key: ast.expr


@dataclass(frozen=True)
class RowUses:
    method: ast.FunctionDef
    parents: Parents
    constants: dict[str, Any]
    # the constants, the class's attributes and its arguments' defaults
    settings: dict[str, Any]
    lookups: list[Lookup]
    # where it does anything else with the row than look a field up or pass the row on
    others: list[ast.Name]

    def name_of(self, key: ast.AST, options: dict[str, Any]) -> str | None:
        value = None
        match key:
            case ast.Constant(constant):
                value = constant
            case ast.Attribute(ast.Name("self"), attribute):
                value = (self.settings | options).get(attribute)
            case ast.Name(variable):
                value = self.constants.get(variable)
        return value if isinstance(value, str) else None


def row_uses(source: str) -> RowUses | None:
    tree = syntax.parse(source)
    cls = syntax.operator_class(tree)
    method = cls and syntax.function(cls.body, *syntax.BASE_OF_METHOD)
    if not tree or not cls or not method or len(method.args.args) < 2:
        return None
    argument = method.args.args[1].arg
    rows = _row_variables(method, argument) if method.name == "transform" else {argument}
    parents = {child: node for node in ast.walk(method) for child in ast.iter_child_nodes(node)}
    constants = _assigned_once(tree)
    found = RowUses(method, parents, constants, constants | syntax.defaults(cls), [], [])
    uses = [n for n in parents if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)]
    for use in sorted(uses, key=lambda node: (node.lineno, node.col_offset)):
        parent = parents[use]
        if use.id in rows and (lookup := _lookup(use, parents)):
            found.lookups.append(lookup)
        elif use.id in rows:
            if not isinstance(parent, ast.Return | ast.Yield | ast.Dict | ast.Subscript):
                found.others.append(use)
        elif use.id == argument and not isinstance(parent, ast.For | ast.comprehension):
            found.others.append(use)
    return found


def fields_read(source: str, options: dict[str, Any]) -> Reads:
    if not (uses := row_uses(source)):
        return Reads([], complete=False)
    # asking whether a field is there reads no value, but the answer may decide anything
    reading = [lookup for lookup in uses.lookups if not isinstance(lookup.value, ast.Compare)]
    names = [uses.name_of(lookup.key, options) for lookup in reading]
    complete = not uses.others and None not in names and reading == uses.lookups
    return Reads(list(dict.fromkeys(filter(None, names))), complete)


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


def _row_variables(method: ast.FunctionDef, rows: str) -> set[str]:
    """The names that a stream gives to one of its rows."""
    names = set()
    for node in ast.walk(method):
        match node:
            case ast.For(target, items) | ast.comprehension(target, items):
                match target, items:
                    case ast.Name(name), ast.Name(source) if source == rows:
                        names.add(name)
                    case ast.Tuple([_, ast.Name(name)]), ast.Call(
                        ast.Name("enumerate"), [ast.Name(source), *_]
                    ) if source == rows:
                        names.add(name)
            case ast.Call(_, [ast.Name(source)], [ast.keyword("key", ast.Lambda(arguments)), *_]):
                if source == rows:
                    names.update(argument.arg for argument in arguments.args)
    return names


def _lookup(row: ast.Name, parents: Parents) -> Lookup | None:
    parent = parents[row]
    match parent, parents.get(parent):
        case ast.Subscript(slice=key, ctx=ast.Load()), _:
            return Lookup(parent, key)
        case ast.Compare(key, [ast.In() | ast.NotIn()]), _ if key is not row:
            return Lookup(parent, key)
        case ast.Attribute(attr="get" | "pop"), ast.Call(args=[key, *_]) as call:
            return Lookup(call, key)
    return None
