"""What code does with a field's value: the kinds that it can use, and whether it has a default."""

import ast
from collections.abc import Iterator

from opwright.code.fields import Lookup, Parents, RowUses

TEXT = frozenset({"text"})
NUMBER = frozenset({"numbers", "numbers as text"})
SCALAR = TEXT | NUMBER | {"booleans"}
VALUE = SCALAR | {"lists", "objects"}

_OF_TYPE = {"str": TEXT, "int": {"numbers"}, "float": {"numbers"}, "list": {"lists"}}
_OF_TYPE |= {"tuple": {"lists"}, "dict": {"objects"}, "bool": {"booleans"}}
_TEXT_METHODS = set(dir(str)) - set(dir(list)) - set(dir(dict))
_LITERALS = (ast.Constant, ast.List, ast.Dict)
_JUMPS = (ast.Return, ast.Raise, ast.Continue, ast.Break)


def kinds_used(lookup: Lookup, uses: RowUses) -> set[str]:
    """Empty when the value is only tested, or put back where it came from."""
    parents = uses.parents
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
                nodes = ast.walk(uses.function_around(value))
                values += [n for n in nodes if getattr(n, "id", "") == variable and n not in values]
            case ast.BoolOp() | ast.IfExp():
                values.append(parent)
            case ast.Attribute(attr=method) if method in _TEXT_METHODS:
                kinds |= TEXT
            case ast.Call(ast.Name("float" | "int" | "Decimal"), [_]):
                kinds |= NUMBER
            case ast.Call(ast.Name("str")) if ast.unparse(parents[parent]).startswith("float("):
                kinds |= NUMBER
            case _:
                kinds |= VALUE
    return kinds


def gives_default(lookup: Lookup, uses: RowUses) -> bool:
    """Whether a constant is put in the field when it is missing, so that no row need have it."""
    value, parents = lookup.value, uses.parents
    match value, parents[value]:
        case _, ast.BoolOp(ast.Or(), [_, default]) as choice if isinstance(default, _LITERALS):
            if _is_put_back(choice, parents[choice], lookup.key):
                return True
        case ast.Call(args=[_, _]), parent if _is_put_back(value, parent, lookup.key):
            return True
    for node in ast.walk(uses.function_around(value)):
        # null or empty text in a missing field's place is how most operators skip a row
        is_blank = getattr(node, "value", ...) in (None, "") and not isinstance(value, ast.Compare)
        if isinstance(node, _LITERALS) and not is_blank:
            stored = parents[node] if isinstance(parents[node], ast.IfExp) else node
            if _is_put_back(stored, parents[stored], lookup.key):
                return any(_means_missing(*test) for test in _conditions(node, parents))
    return False


def _means_missing(test: ast.expr, outcome: bool) -> bool:
    match test:
        case ast.UnaryOp(ast.Not(), inner):
            return _means_missing(inner, not outcome)
        case ast.BoolOp(values=parts):
            return any(_means_missing(part, outcome) for part in parts)
        case ast.Compare(ops=[operator]):
            is_negative = isinstance(operator, ast.IsNot | ast.NotIn | ast.NotEq)
            # `value is None` holds of a missing field, and `key in row` does not
            return outcome == (is_negative != ("None" in ast.unparse(test)))
    return not outcome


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
