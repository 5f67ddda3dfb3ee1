"""Which fields of a row an operator reads."""

import ast
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from opwright.code import syntax

Parents = dict[ast.AST, ast.AST]

# giving the row back, or storing into it, reads nothing
_PASSING_ON = (ast.Return, ast.Yield, ast.Dict, ast.Subscript)


@dataclass(frozen=True)
class Reads:
    # in the order of the source
    names: list[str]
    # false when the code also uses the row in a way that may read any field
    complete: bool


class Lookup(NamedTuple):
    """`row[key]`, `row.get(key)`, `row.pop(key)` or `key in row`."""

    row: ast.AST
    value: ast.AST
    key: ast.expr


@dataclass
class RowUses:
    """What an operator's method does with its rows."""

    method: ast.FunctionDef
    parents: Parents
    constants: dict[str, Any]
    # the constants, the class's attributes and its arguments' defaults
    settings: dict[str, Any]
    lookups: list[Lookup] = field(default_factory=list)
    # where it does anything else with a row, or with a stream's rows than loop over them
    others: list[ast.Name] = field(default_factory=list)

    def follow(self, names: set[str], scope: ast.AST) -> None:
        """Take in the uses of these variables, which each hold a row."""
        known = {*self.others, *(lookup.row for lookup in self.lookups)}
        for use in _uses(names, scope):
            if use in known:
                continue
            if lookup := _lookup(use, self.parents):
                self.lookups.append(lookup)
            else:
                self.others.append(use)

    def function_around(self, node: ast.AST) -> ast.AST:
        while not isinstance(node, ast.FunctionDef):
            node = self.parents[node]
        return node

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
    parents = {child: node for node in ast.walk(tree) for child in ast.iter_child_nodes(node)}
    constants = _assigned_once(tree)
    uses = RowUses(method, parents, constants, constants | syntax.defaults(cls))
    argument = method.args.args[1].arg
    if method.name == "transform":
        loops = (ast.For, ast.comprehension)
        uses.others = [u for u in _uses({argument}, method) if not isinstance(parents[u], loops)]
        uses.follow(row_variables(method, argument), method)
    else:
        uses.follow({argument}, method)
    return uses


def fields_read(source: str, options: dict[str, Any]) -> Reads:
    if not (uses := row_uses(source)):
        return Reads([], complete=False)
    # asking whether a field is there reads no value, but the answer may decide anything
    reading = [lookup for lookup in uses.lookups if not isinstance(lookup.value, ast.Compare)]
    names = [uses.name_of(lookup.key, options) for lookup in reading]
    only_passed_on = all(isinstance(uses.parents[use], _PASSING_ON) for use in uses.others)
    complete = only_passed_on and None not in names and reading == uses.lookups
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


def _uses(names: set[str], scope: ast.AST) -> list[ast.Name]:
    nodes = (node for node in ast.walk(scope) if isinstance(node, ast.Name))
    uses = (node for node in nodes if node.id in names and isinstance(node.ctx, ast.Load))
    return sorted(uses, key=lambda node: (node.lineno, node.col_offset))


def row_variables(method: ast.FunctionDef, argument: str) -> set[str]:
    """The names that a stream gives to one of its rows."""
    series, names = {argument}, set()

    def are_rows(node: ast.expr) -> bool:
        match node:
            case ast.Call(ast.Name("list" | "sorted"), [inner]):
                return are_rows(inner)
        return getattr(node, "id", "") in series

    for node in ast.walk(method):
        match node:
            case ast.Assign([ast.Name(name)], items) if are_rows(items):
                series.add(name)
            case ast.For(target, items) | ast.comprehension(target, items):
                match target, items:
                    case ast.Tuple([_, second]), ast.Call(ast.Name("enumerate"), [inner, *_]):
                        target, items = second, inner
                if isinstance(target, ast.Name) and are_rows(items):
                    names.add(target.id)
            case ast.Call(_, [items], [ast.keyword("key", ast.Lambda(arguments)), *_]):
                if are_rows(items):
                    names.update(parameter.arg for parameter in arguments.args)
    return names


def _lookup(row: ast.AST, parents: Parents) -> Lookup | None:
    parent = parents[row]
    match parent, parents.get(parent):
        case ast.Subscript(slice=key, ctx=ast.Load()), _ if key is not row:
            return Lookup(row, parent, key)
        case ast.Compare(key, [ast.In() | ast.NotIn()]), _ if key is not row:
            return Lookup(row, parent, key)
        case ast.Attribute(attr="get" | "pop"), ast.Call(args=[key, *_]) as call:
            return Lookup(row, call, key)
    return None
