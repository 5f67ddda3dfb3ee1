"""The kinds of value that code can do something with, told from how it uses one."""

import ast

from opwright.code.flow import Flow

TEXT = frozenset({"text"})
NUMBER = frozenset({"numbers", "numbers as text"})
SCALAR = TEXT | NUMBER | {"booleans"}
VALUE = SCALAR | {"lists", "objects"}

_OF_TYPE = {
    "str": TEXT,
    "int": frozenset({"numbers"}),
    "float": frozenset({"numbers"}),
    "bool": frozenset({"booleans"}),
    "list": frozenset({"lists"}),
    "tuple": frozenset({"lists"}),
    "dict": frozenset({"objects"}),
}
_TEXT_METHODS = set(dir(str)) - set(dir(list)) - set(dir(dict))


def kinds_used(flow: Flow, read: ast.expr, key: ast.expr) -> set[str]:
    """Empty when the value of `key` is only tested, or put back where it came from."""
    kinds: set[str] = set()
    todo, done = [read], set[ast.AST]()
    while todo:
        if (value := todo.pop()) in done:
            continue
        done.add(value)
        parent = flow.parents[value]
        if _is_only_tested(value, parent) or _is_put_back(value, parent, key):
            continue
        if guarded := _guard(flow, value):
            kinds |= guarded
        elif variable := flow.receiver(value):
            todo += flow.uses(variable)
            if isinstance(parent, ast.NamedExpr):
                todo.append(parent)
        elif isinstance(parent, ast.BoolOp | ast.IfExp):
            todo.append(parent)
        else:
            kinds |= _taken_by(flow, value)
    return kinds


def _is_only_tested(value: ast.expr, parent: ast.AST) -> bool:
    match parent:
        case ast.If(test=test) | ast.IfExp(test=test):
            return value is test
        case ast.BoolOp(ast.And(), [*tests, _]):
            return value in tests
        case (
            ast.Expr()
            | ast.Delete()
            | ast.UnaryOp(ast.Not())
            | ast.Compare(ops=[ast.Is() | ast.IsNot()])
            | ast.Call(ast.Name("isinstance" | "bool"))
        ):
            return True
    return False


def _is_put_back(value: ast.expr, parent: ast.AST, key: ast.expr) -> bool:
    match parent:
        case ast.Dict(keys, values) if value in values:
            target = keys[values.index(value)]
            return target is not None and ast.dump(target) == ast.dump(key)
        case ast.Assign(targets=[ast.Subscript(slice=target)]):
            return ast.dump(target) == ast.dump(key)
    return False


def _taken_by(flow: Flow, value: ast.expr) -> frozenset[str]:
    match parent := flow.parents[value]:
        case ast.Attribute(attr=name) if name in _TEXT_METHODS:
            return TEXT
        case ast.Call(ast.Name("float" | "int" | "Decimal"), [_]):
            return NUMBER
        case ast.Call(ast.Name("str"), [_]) if _taken_by(flow, parent) == NUMBER:
            return NUMBER
    return VALUE


def _guard(flow: Flow, value: ast.expr) -> frozenset[str] | None:
    """The kinds that an `isinstance` test lets through to this use of the value."""
    found = (_tested(test, outcome, value) for test, outcome in flow.conditions(value))
    return next(filter(None, found), None)


def _tested(test: ast.expr, outcome: bool, value: ast.expr) -> frozenset[str] | None:
    match test:
        case ast.UnaryOp(ast.Not(), inner):
            return _tested(inner, not outcome, value)
        case ast.BoolOp(operator, parts) if isinstance(operator, ast.And) == outcome:
            return next(filter(None, (_tested(part, outcome, value) for part in parts)), None)
        case ast.Call(ast.Name("isinstance"), [subject, types]) if outcome:
            if ast.unparse(getattr(subject, "target", subject)) == ast.unparse(value):
                names = [node.id for node in ast.walk(types) if isinstance(node, ast.Name)]
                return frozenset().union(*(_OF_TYPE.get(name, VALUE) for name in names))
    return None
