"""Where the values in an operator's source come from, and where they are handed on to."""

import ast
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from opwright.code import syntax

JUMPS = (ast.Return, ast.Raise, ast.Continue, ast.Break)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_SCOPES = (ast.FunctionDef, ast.Lambda, ast.Module)


class Key(NamedTuple):
    """A field's name, or the constructor argument that holds one or several."""

    name: str
    is_option: bool = False


class Flow:
    def __init__(self, tree: ast.Module, cls: ast.ClassDef) -> None:
        self.tree = tree
        self.nodes = list(ast.walk(tree))
        self.parents = {child: node for node in self.nodes for child in ast.iter_child_nodes(node)}
        # the operator's class may take its method or its constructor from another in the file
        classes = [node for node in tree.body[: tree.body.index(cls)] if _is_parent(node, cls)]
        members = [node for c in (cls, *classes[::-1]) for node in getattr(c, "body", ())]
        self.method = syntax.function(members, *syntax.BASE_OF_METHOD)
        self._constructor = syntax.function(members, "__init__")
        self._attributes = {
            target.id
            for node in members
            if isinstance(node, ast.Assign | ast.AnnAssign)
            for target in ast.walk(node)
            if isinstance(target, ast.Name) and isinstance(target.ctx, ast.Store)
        }
        self.defaults: dict[str, Any] = {}
        for owner in (*classes, cls):
            if isinstance(owner, ast.ClassDef):
                self.defaults |= syntax.defaults(owner)
        functions = [node for node in self.nodes if isinstance(node, ast.FunctionDef)]
        counts = Counter(function.name for function in functions)
        self._functions = {f.name: f for f in functions if counts[f.name] == 1}

    @classmethod
    def of(cls, source: str) -> "Flow | None":
        tree = syntax.parse(source)
        operator = syntax.operator_class(tree)
        return cls(tree, operator) if tree and operator else None

    def ancestors(self, node: ast.AST) -> Iterator[tuple[ast.AST, ast.AST]]:
        """Each node around this one, with its child on the way there."""
        while node in self.parents:
            yield self.parents[node], node
            node = self.parents[node]

    def conditions(self, reached: ast.AST) -> Iterator[tuple[ast.expr, bool]]:
        """Each test on the way to a node, and how it must have come out."""
        for node, child in self.ancestors(reached):
            if isinstance(node, ast.If) and child is not node.test:
                yield node.test, child in node.body
            elif isinstance(node, ast.IfExp) and child is not node.test:
                yield node.test, child is node.body
            elif isinstance(node, ast.BoolOp) and isinstance(child, ast.expr):
                for test in node.values[: node.values.index(child)]:
                    yield test, isinstance(node.op, ast.And)
            block = getattr(node, "body", None)
            if isinstance(block, list) and child in block:
                for earlier in block[: block.index(child)]:
                    if isinstance(earlier, ast.If) and isinstance(earlier.body[-1], JUMPS):
                        yield earlier.test, False

    def uses(self, variable: ast.Name | ast.arg) -> list[ast.Name]:
        """Where an argument, a loop's variable or an assigned name is read, in order."""
        name = variable.arg if isinstance(variable, ast.arg) else variable.id
        found = _named(name, self._scope(variable), ast.Load)
        return sorted(found, key=lambda use: (use.lineno, use.col_offset))

    def assignments(self, variable: ast.Name | ast.arg) -> list[ast.AST]:
        """The statements that give the variable a value, wherever `uses` looks."""
        name = variable.arg if isinstance(variable, ast.arg) else variable.id
        return [self.parents[store] for store in _named(name, self._scope(variable), ast.Store)]

    def receiver(self, value: ast.AST) -> ast.Name | ast.arg | None:
        """The variable that gets this value, or the argument of one of the file's functions."""
        match self.parents[value]:
            case (
                ast.Assign(targets=[ast.Name() as target])
                | ast.AnnAssign(target=ast.Name() as target)
                | ast.NamedExpr(target=target)
            ):
                return target
            case ast.Call(ast.Name(name) | ast.Attribute(ast.Name("self"), name), given) if (
                value in given and name in self._functions
            ):
                arguments = [a for a in self._functions[name].args.args if a.arg != "self"]
                return next((a for a, v in zip(arguments, given, strict=False) if v is value), None)
        return None

    def keys(self, node: ast.AST | None, seen: tuple[ast.AST, ...] = ()) -> list[Key] | None:
        """The names that an expression can be, or holds. None when the syntax does not tell."""
        if node is None or node in seen:
            return None if node is None else []
        parts: list[ast.AST | None] = [None]
        found: list[Key] = []
        match node:
            case ast.Constant(value):
                return [Key(value)] if isinstance(value, str) else []
            case ast.Tuple(items) | ast.List(items) | ast.Set(items) | ast.BoolOp(values=items):
                parts = [*items]
            case ast.Dict(names):
                parts = [*names]
            case ast.Starred(inner) | ast.Call(
                ast.Name("list" | "tuple" | "set" | "frozenset"), [inner]
            ):
                parts = [inner]
            case ast.IfExp(body=left, orelse=right) | ast.BinOp(ast.List() as left, _, right):
                parts = [left, right]
            case ast.Attribute(ast.Name("self"), name):
                parts = [self._stored(store) for store in self._stores_of(name)]
                if name in self._attributes:
                    found = [Key(name, is_option=True)]
            case ast.Name(name):
                scope = self._scope(node)
                parts = [self._stored(store) for store in _named(name, scope, ast.Store)]
                if scope is self._constructor and name in _arguments(scope):
                    found = [Key(name, is_option=True)]
                elif name in _arguments(scope):
                    return None
        if not (parts or found) and isinstance(node, ast.Name | ast.Attribute):
            return None
        for part in parts:
            if (more := self.keys(part, (*seen, node))) is None:
                return None
            found += more
        return list(dict.fromkeys(found))

    def _stores_of(self, attribute: str) -> list[ast.Attribute]:
        return [
            node
            for node in self.nodes
            if isinstance(node, ast.Attribute)
            and node.attr == attribute
            and isinstance(node.ctx, ast.Store)
        ]

    def _stored(self, target: ast.AST) -> ast.AST | None:
        """What is assigned to the target, or what it loops over."""
        match parent := self.parents[target]:
            case ast.Assign(value=value) | ast.AnnAssign(value=value):
                return value
            case ast.For(iter=items) | ast.comprehension(iter=items):
                return items
            case ast.Tuple([first, _]) if first is target:
                match self._stored(parent):
                    case ast.Call(ast.Attribute(mapping, "items")):
                        return mapping
        return None

    def _scope(self, variable: ast.Name | ast.arg) -> ast.AST:
        """The innermost loop or function that binds the name."""
        name = variable.arg if isinstance(variable, ast.arg) else variable.id
        for node, _ in self.ancestors(variable):
            loops = node.generators if isinstance(node, _COMPREHENSIONS) else [node]
            targets = [n.target for n in loops if isinstance(n, ast.For | ast.comprehension)]
            if any(_named(name, target, ast.Store) for target in targets):
                return node
            if isinstance(node, _SCOPES) and (
                name in _arguments(node) or _named(name, node, ast.Store)
            ):
                return node
        return self.tree


def _is_parent(node: ast.stmt, cls: ast.ClassDef) -> bool:
    return isinstance(node, ast.ClassDef) and node.name in syntax.base_names(cls)


def _named(name: str, within: ast.AST, context: type[ast.AST]) -> list[ast.Name]:
    return [
        node
        for node in ast.walk(within)
        if isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, context)
    ]


def _arguments(scope: ast.AST) -> list[str]:
    if not isinstance(scope, ast.FunctionDef | ast.Lambda):
        return []
    return [node.arg for node in ast.walk(scope.args) if isinstance(node, ast.arg)]
