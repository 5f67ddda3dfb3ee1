"""The kinds of value that code can do something with, told from how it uses one."""

import ast
from collections.abc import Iterator

from opwright.code.fields import Lookup, Parents

TEXT = frozenset({"text"})
NUMBER = frozenset({"numbers", "numbers as text"})
SCALAR = TEXT | NUMBER | {"booleans"}
VALUE = SCALAR | {"lists", "objects"}

_OF_TYPE = {"str": TEXT, "int": {"numbers"}, "float": {"numbers"}, "list": {"lists"}}
_TEXT_METHODS = set(dir(str)) - set(dir(list)) - set(dir(dict))
_JUMPS = (ast.Return, ast.Raise, ast.Continue, ast.Break)


def kinds_used(lookup: Lookup, parents: Parents) -> set[str]:
    """Empty when the value is only tested, or put back where it came from."""
    kinds: set[str] = set()
    values = [] if isinstance(lookup.value, ast.Compare) else [lookup.value]
    for value in values:
        parent = parents[value]
        if _is_only_tested(value, parent) or _is_put_back(value, parent, lookup.key):
            continue
        if guarded := _let_through(value, parents):
            kinds |= guarded
            continue
        match parent:
            case ast.Assign([ast.Name(variable)]):
                uses = [node for node in parents if getattr(node, "id", "") == variable]
                values += [use for use in uses if use not in (*values, *parent.targets)]
            case ast.BoolOp() | ast.IfExp():
                values.append(parent)
            case ast.Attribute(attr=method) if method in _TEXT_METHODS:
                kinds |= TEXT
            case ast.Call(ast.Name("float" | "int" | "Decimal"), [_]):
                kinds |= NUMBER
            case _:
                kinds |= VALUE
    return kinds


def _is_only_tested(value: ast.AST, parent: ast.AST) -> bool:
    match parent:
        case ast.If(test=test) | ast.IfExp(test=test):
            return value is test
        case ast.BoolOp(ast.And(), [*tests, _]):
            return value in tests
        case ast.Expr() | ast.UnaryOp(ast.Not()) | ast.Compare(ops=[ast.Is() | ast.IsNot()]):
            return True
        case ast.Call(ast.Name("isinstance" | "bool")):
            return True
    return isinstance(getattr(value, "ctx", None), ast.Store)


def _is_put_back(value: ast.AST, parent: ast.AST, key: ast.expr) -> bool:
    match parent:
        case ast.Dict(keys, values):
            places = [place for place, item in zip(keys, values, strict=True) if item is value]
            return any(place and ast.dump(place) == ast.dump(key) for place in places)
        case ast.Assign([ast.Subscript(slice=place)]):
            return ast.dump(place) == ast.dump(key)
    return False


def _let_through(value: ast.AST, parents: Parents) -> set[str]:
    """The kinds that get past an `isinstance` test on the way to this use of the value."""
    conditions = list(_conditions(value, parents))
    for test, outcome in conditions:
        match test:
            case ast.UnaryOp(ast.Not(), inner):
                conditions.append((inner, not outcome))
            case ast.BoolOp(operator, parts) if isinstance(operator, ast.And) == outcome:
                conditions += [(part, outcome) for part in parts]
            case ast.Call(ast.Name("isinstance"), [subject, types]) if outcome:
                if ast.unparse(subject) == ast.unparse(value):
                    names = [node.id for node in ast.walk(types) if isinstance(node, ast.Name)]
                    return {kind for name in names for kind in _OF_TYPE.get(name, VALUE)}
    return set()


def _conditions(child: ast.AST, parents: Parents) -> Iterator[tuple[ast.expr, bool]]:
    """Each test on the way to a node, and how it must have come out."""
    while node := parents.get(child):
        body = getattr(node, "body", [])
        block = body if isinstance(body, list) else [body]
        if isinstance(node, ast.If | ast.IfExp) and child is not node.test:
            yield node.test, child in block
        if isinstance(node, ast.BoolOp) and isinstance(child, ast.expr):
            for test in node.values[: node.values.index(child)]:
                yield test, isinstance(node.op, ast.And)
        for earlier in block[: block.index(child)] if child in block else ():
            if isinstance(earlier, ast.If) and isinstance(earlier.body[-1], _JUMPS):
                yield earlier.test, False
        child = node
