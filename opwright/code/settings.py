"""Finds the field names and thresholds that a request states and its code has as literals.

One counts only if the part that it plays is clear wherever it stands. Otherwise a new value would
change too much of the code, or too little.
"""

import ast
import re
from collections import defaultdict
from dataclasses import dataclass

from opwright.code.flow import Flow

Value = str | int | float

_NUMBER = re.compile(r"(?<![\d.])(?:(?<!\w)-)?\d+(?:,\d{3})*(?:\.\d+)?", re.A)
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_ORDERINGS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)
_VAGUE = ("num", "number", "parsed", "raw", "text", "val", "value")
# beside 200, a 197 or a 199 was probably worked out from it
_NEAR = 3


@dataclass(frozen=True)
class Setting:
    # what to call its option
    name: str
    value: Value
    places: list[ast.expr]


def settings_in(flow: Flow, request: str) -> list[Setting]:
    if not flow.method or len(flow.method.args.args) < 2:
        return []
    literals = _literals(flow)
    return [*_fields(flow, flow.method, literals, request), *_thresholds(flow, literals, request)]


def _literals(flow: Flow) -> dict[Value, list[ast.expr]]:
    """Every text and number, in the order of the source."""
    found: dict[Value, list[ast.expr]] = defaultdict(list)
    constants = [node for node in flow.nodes if isinstance(node, ast.Constant)]
    for node in sorted(constants, key=lambda node: (node.lineno, node.col_offset)):
        value, parent = node.value, flow.parents[node]
        if isinstance(value, bool) or isinstance(parent, ast.Expr):
            continue
        if isinstance(parent, ast.UnaryOp) and isinstance(parent.op, ast.USub):
            if isinstance(value, int | float):
                found[-value].append(parent)
        elif isinstance(value, str | int | float):
            found[value].append(node)
    return found


def _fields(
    flow: Flow, method: ast.FunctionDef, literals: dict[Value, list[ast.expr]], request: str
) -> list[Setting]:
    naming = _field_names(flow, method)
    # as in `dict(row, total=5)`, where no option can stand
    keywords = {node.arg for node in flow.nodes if isinstance(node, ast.keyword)}
    settings = []
    for value, places in literals.items():
        if not isinstance(value, str) or value in keywords or not naming.issuperset(places):
            continue
        name = _snake(value)
        if name and re.search(rf"(?<![a-z0-9]){name}(?![a-z0-9])", _snake(request)):
            settings.append(Setting(f"{name}_field", value, places))
    return settings


def _field_names(flow: Flow, method: ast.FunctionDef) -> set[ast.AST | None]:
    """The expressions that name a field of a row that comes in or goes out."""
    rows = flow.rows(method)
    names: set[ast.AST | None] = set()
    for node in flow.nodes:
        if isinstance(node, ast.Dict) and _goes_out(flow, node, method):
            rows.add(node)
            if variable := flow.receiver(node):
                rows.update(flow.uses(variable))
    for node in flow.nodes:
        match node:
            case ast.Dict(keys) if node in rows:
                names.update(keys)
            case (
                ast.Subscript(row, name)
                | ast.Call(ast.Attribute(row, "get" | "pop" | "setdefault"), [name, *_])
                | ast.Compare(name, [ast.In() | ast.NotIn()], [row])
            ) if row in rows:
                names.add(name)
            case ast.comprehension(
                ast.Tuple([ast.Name() as key, _]), ast.Call(ast.Attribute(row, "items"))
            ) if row in rows:
                for use in flow.uses(key):
                    for other in getattr(flow.parents[use], "comparators", ()):
                        names.update(getattr(other, "elts", [other]))
    return names


def _goes_out(flow: Flow, value: ast.AST, method: ast.FunctionDef) -> bool:
    variable = flow.receiver(value)
    for use in flow.uses(variable) if variable else [value]:
        around = [node for node, _ in flow.ancestors(use)]
        function = next((node for node in around if isinstance(node, ast.FunctionDef)), None)
        holder = next(n for n in around if not isinstance(n, ast.List | ast.ListComp))
        if function is method and isinstance(holder, ast.Return | ast.Yield):
            return True
    return False


def _thresholds(flow: Flow, literals: dict[Value, list[ast.expr]], request: str) -> list[Setting]:
    numbers = _NUMBER.findall(_DATE.sub("", request))
    stated: set[Value] = {*_DATE.findall(request), *(float(n.replace(",", "")) for n in numbers)}
    by_name: dict[str, list[Setting]] = defaultdict(list)
    for value, everywhere in literals.items():
        if value not in stated or _has_an_echo(value, literals.keys() - stated):
            continue
        places = [place for place in everywhere if not _is_beside_the_point(flow, place)]
        names = {_part_played(flow, place) for place in places}
        # a text may be cut at the length that it was tested for
        if len(names) > 1:
            names.discard("limit")
        if len(names) == 1 and (name := names.pop()):
            by_name[name].append(Setting(name, value, places))
    return [setting for alike in by_name.values() for setting in _told_apart(alike)]


def _has_an_echo(value: Value, others: set[Value]) -> bool:
    """Whether another literal would have to change with it, as "under 18" and 17 do with 18."""
    for other in others:
        if isinstance(other, str):
            if str(value).removesuffix(".0") in re.findall(r"[\d-]*\d(?:\.\d+)?", other):
                return True
        elif abs(other) > 1 and not isinstance(value, str) and _is_near(value, other):
            return True
    return False


def _is_near(number: float, other: float) -> bool:
    return number - _NEAR <= other <= number + _NEAR


def _is_beside_the_point(flow: Flow, place: ast.expr) -> bool:
    """An index, the digits to round to, or the 0 that stands in for a missing number."""
    match flow.parents[place]:
        case ast.Subscript(slice=other) | ast.Call(ast.Name("round"), [_, other]):
            return other is place
        case ast.BoolOp(ast.Or()) | ast.Call(ast.Attribute(attr="get")):
            return isinstance(place, ast.Constant) and place.value == 0
    return False


def _part_played(flow: Flow, place: ast.expr) -> str:
    """A name for the threshold at this place; empty if it is something else."""
    match flow.parents[place]:
        case ast.Compare(left, operators, rest) if isinstance(operators[0], _ORDERINGS):
            sides = [left, *rest]
            at = sides.index(place)
            subject = _subject(flow, sides[at - 1 if at else 1])
            return f"{subject}_threshold" if subject else "threshold"
        case ast.Slice(lower=None, upper=upper) if upper is place:
            return "limit"
        case ast.Assign([ast.Name() as variable]) if len(flow.assignments(variable)) == 1:
            return _snake(variable.id)
        case ast.Call() if isinstance(ast.literal_eval(place), str):
            return "date_threshold"
    return ""


def _subject(flow: Flow, compared: ast.AST) -> str:
    """A word for what is compared; empty if the code has none."""
    match compared:
        case ast.Call(ast.Name("len"), [ast.Call(ast.Attribute(attr="split"), [])]):
            return "words"
        case ast.Call(ast.Name("len")):
            return "length"
        case ast.Name(name) if name in _VAGUE or len(name) == 1:
            # `value = float(row["total"])` is better known as the total
            sources = [
                node.value for node in flow.assignments(compared) if type(node) is ast.Assign
            ]
            keys = {key for source in sources for key in _keys_read(source)}
            keys = keys or _keys_read(flow.tree)
            return _snake(keys.pop()) if len(keys) == 1 else ""
        case ast.Subscript(slice=ast.Constant(str(name))) | ast.Name(name):
            return _snake(name)
        case ast.Call(ast.Attribute(attr="get"), [ast.Constant(str(name)), *_]):
            return _snake(name)
        case ast.Call(ast.Name(), [inner, *_]) | ast.BoolOp(values=[inner, *_]):
            return _subject(flow, inner)
    return ""


def _keys_read(within: ast.AST) -> set[str]:
    keys = set()
    for node in ast.walk(within):
        match node:
            case ast.Subscript(slice=ast.Constant(str(key)), ctx=ast.Load()) | ast.Call(
                ast.Attribute(attr="get"), [ast.Constant(str(key)), *_]
            ):
                keys.add(key)
    return keys


def _told_apart(alike: list[Setting]) -> list[Setting]:
    """Several thresholds of one subject are named in rising order."""
    if len(alike) == 1:
        return alike
    alike = sorted(alike, key=lambda setting: (isinstance(setting.value, str), setting.value))
    names = [f"{alike[0].name}_{number}" for number in range(1, len(alike) + 1)]
    if len(alike) == 2:
        names = [f"lower_{alike[0].name}", f"upper_{alike[0].name}"]
    return [Setting(name, s.value, s.places) for name, s in zip(names, alike, strict=True)]


def _snake(text: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower()))
