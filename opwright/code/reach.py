"""All the fields that a row operator can see, where its source proves that there are no others.

`fields.py` makes good guesses. This must never be wrong, since the other fields are withheld.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from opwright.code import syntax
from opwright.operators.contract import METHODS

# with these, code can get at a variable or set an attribute without naming it
_REFLECTION = re.compile(
    r"\b(eval|exec|locals|globals|vars|setattr|inspect|f_locals|gc|import \*)(?!\w)"
    r"|__(dict|getattr|getattribute|setattr|class|new)__"
)


class _UnknownError(Exception):
    pass


def fields_in_reach(source: str, options: Mapping[str, Any]) -> set[str] | None:
    """None unless every other field is also sure to pass through it, in its place."""
    tree = syntax.parse(source)
    cls = syntax.operator_class(tree)
    if not (tree and cls and syntax.is_plain(cls)) or cls.keywords or _REFLECTION.search(source):
        return None
    name = METHODS.get(syntax.base_of(source), "transform")
    method = syntax.function(cls.body, name)
    if name == "transform" or not method or method.decorator_list or len(method.args.args) != 2:
        return None
    try:
        return _Reach(tree, cls, method, options).fields()
    except (_UnknownError, RecursionError):
        return None


class _Reach:
    def __init__(
        self,
        tree: ast.Module,
        cls: ast.ClassDef,
        method: ast.FunctionDef,
        options: Mapping[str, Any],
    ) -> None:
        self._cls, self._method, self._options = cls, method, options
        self._row = method.args.args[1].arg
        self._parents = {child: n for n in ast.walk(tree) for child in ast.iter_child_nodes(n)}
        self._defaults = dict(syntax.constructor_defaults(cls))
        # variables and attributes of one name count as one, whatever their scope
        self._bindings: dict[str, list[ast.AST]] = defaultdict(list)
        for node in self._parents:
            if name := _name_bound(node):
                self._bindings[name].append(node)

    def fields(self) -> set[str]:
        # another class may be its heir, and whoever calls the method gets the row back
        if self._bindings[self._method.name] != [self._method] or any(
            (isinstance(node, ast.ClassDef) and node is not self._cls and node.bases)
            or (isinstance(node, ast.Attribute) and node.attr == self._method.name)
            for node in self._parents
        ):
            raise _UnknownError
        if any(_name_bound(node) == self._row for node in self._body()):
            raise _UnknownError
        passed_on = self._passed_on()
        found: set[str] = set()
        for node in self._body():
            if self._is_row(node) and node not in passed_on:
                found |= self._seen_by(node)
        # the engine itself follows a path in this one
        for path in self._values_of("input_key", set()) if self._bindings["input_key"] else ():
            found |= {path, path.replace("[]", ".").partition(".")[0]}
        return found

    def _body(self) -> list[ast.AST]:
        return [node for statement in self._method.body for node in ast.walk(statement)]

    def _is_row(self, node: ast.AST) -> bool:
        return isinstance(node, ast.Name) and node.id == self._row

    def _passed_on(self) -> set[ast.AST]:
        """Where the row is given back. Each row that an expand gives must be made so."""
        if self._method.name == "keep":
            return set()
        given = [
            row
            for node in self._body()
            if isinstance(node, ast.Return | ast.Yield | ast.YieldFrom)
            and node.value
            and self._scope_of(node) is self._method
            for row in self._rows_given(node, node.value)
        ]
        starts = [_start_of(row) for row in given]
        if self._method.name == "expand" and not all(map(self._is_row, starts)):
            raise _UnknownError
        return set(starts)

    def _rows_given(self, by: ast.AST, value: ast.expr) -> list[ast.expr]:
        if self._method.name == "map" or isinstance(by, ast.Yield):
            return [value]
        match value:
            case ast.List(items) | ast.Tuple(items):
                return items
            case ast.ListComp(item) | ast.GeneratorExp(item):
                return [item]
        raise _UnknownError

    def _scope_of(self, node: ast.AST) -> ast.AST:
        while not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
            node = self._parents[node]
        return node

    def _seen_by(self, row: ast.AST) -> set[str]:
        parent = self._parents[row]
        match parent, self._parents[parent]:
            case ast.Subscript(value, _, ast.Store()), ast.Assign() if value is row:
                return set()
            case ast.Subscript(value, key, ast.Load() | ast.Store()), _ if value is row:
                return self._values(key, set())
            case ast.Compare(key, [ast.In() | ast.NotIn()]), _ if key is not row:
                return self._values(key, set())
            case ast.Attribute(attr="get"), ast.Call(function, [key, *_]) if function is parent:
                return self._values(key, set())
        raise _UnknownError

    def _values(self, node: ast.AST, seen: set[str]) -> set[str]:
        """All the texts that an expression can be."""
        match node:
            case ast.Constant(value):
                return {value} if isinstance(value, str) else set()
            case ast.BoolOp(values=choices):
                return {value for choice in choices for value in self._values(choice, seen)}
            case ast.IfExp(body=first, orelse=second):
                return self._values(first, seen) | self._values(second, seen)
            case ast.Name(name) | ast.Attribute(ast.Name("self"), name):
                return self._values_of(name, seen)
        raise _UnknownError

    def _values_of(self, name: str, seen: set[str]) -> set[str]:
        if name in seen:
            return set()
        if not self._bindings[name]:
            raise _UnknownError
        seen.add(name)
        found: set[str] = set()
        for node in self._bindings[name]:
            parent = self._parents[node]
            if isinstance(node, ast.arg) and node in self._defaults:
                is_given = name in self._options
                given = ast.Constant(self._options[name]) if is_given else self._defaults[node]
                found |= self._values(given, seen)
            elif isinstance(parent, ast.Assign | ast.AnnAssign) and parent.value:
                found |= self._values(parent.value, seen)
            else:
                raise _UnknownError
        return found


def _start_of(row: ast.expr) -> ast.expr:
    """Of `{**a, "b": 1}` and `a | {"b": 1}`, it is `a`."""
    match row:
        case ast.Dict([None, *_], [first, *_]) | ast.BinOp(first, ast.BitOr(), ast.Dict()):
            return first
    return row


def _name_bound(node: ast.AST) -> str:
    match node:
        case ast.Name(name, ast.Store() | ast.Del()) | ast.Attribute(_, name, ast.Store()):
            return name
        case ast.arg(name):
            return name
        case ast.alias(name, other):
            return other or name
    # functions, classes, caught exceptions and captures
    return str(getattr(node, "name", None) or getattr(node, "rest", None) or "")
