"""Lifts a request's field names and thresholds out of an operator's methods, into its constructor.

With its defaults written back in, the result is always the very syntax tree that it came from.
"""

import ast
import keyword
import re
import unicodedata
from dataclasses import dataclass, field
from typing import Any

from opwright.code import syntax
from opwright.code.copying import literal
from opwright.code.flow import Flow
from opwright.code.settings import settings_in
from opwright.operators.bases import BASES

MAX_OPTIONS = 12
_LINE = 100
# what means something to whoever runs an operator
_RESERVED = {"self", "input_key", "output_key", "llm_serving", "uses_llm", "reads"}


@dataclass(frozen=True)
class Inlined:
    code: str
    values: dict[str, Any] = field(default_factory=dict)

    def reworded(self, text: str) -> str:
        """A text that quotes the code with its options, as if it quoted this code."""

        def value(found: re.Match[str]) -> str:
            return literal(self.values[found[1]]) if found[1] in self.values else found[0]

        return re.sub(r"\bself\.(\w+)", value, text)


def with_options(code: str, request: str, given: list[str], earlier: str = "") -> str:
    """`given` are the user's own arguments. A constructor with any others is left alone.

    `earlier` is the code under repair, whose options keep their names.
    """
    cls = syntax.operator_in(code)
    options = plain_options(cls) if cls else None
    if options is None or options.keys() - {*given, "llm_serving"}:
        return code
    if earlier and with_options(earlier, request, given) != earlier:
        # someone chose to leave its values in, and a repair should change only what is broken
        return code
    earlier_names = {value: n for n, value in inlined(earlier, request, given).values.items()}
    edited, lifted = code, dict[str, Any]()
    flow = Flow.of(code)
    assert flow and cls
    taken = {*_RESERVED, *options, *syntax.self_attributes(cls), *syntax.defaults(cls)}
    taken.update(getattr(node, "name", "") for node in cls.body)
    taken.update(name for base in BASES for name in dir(base))
    edits: list[tuple[ast.expr, str]] = []
    for setting in settings_in(flow, request)[:MAX_OPTIONS]:
        name = earlier_names.get(setting.value, setting.name)
        spellings = {ast.dump(place) for place in setting.places}
        can_stand = len(spellings) == 1 and all(_sees_self(flow, p) for p in setting.places)
        if can_stand and _is_a_name(name) and name not in {*taken, *lifted}:
            lifted[name] = ast.literal_eval(setting.places[0])
            edits += [(place, name) for place in setting.places]
    for place, name in sorted(edits, key=lambda edit: _position(edit[0]), reverse=True):
        edited = syntax.replaced(edited, place, f"self.{name}")
    if not lifted:
        return code
    edited = _with_constructor(edited, options | lifted)
    return edited if _meaning(edited, lifted) == _meaning(code, {}) else code


def inlined(code: str, request: str, given: list[str]) -> Inlined:
    """Undoes `with_options`. Code that it would not give again stays as it is."""
    cls = syntax.operator_in(code)
    options = (plain_options(cls) if cls else None) or {}
    values = {n: v for n, v in options.items() if n not in (*given, "llm_serving")}
    if not cls or not values:
        return Inlined(code)
    edited = code
    uses = [node for node in ast.walk(cls) if _option_read(node) in values]
    for use in sorted(uses, key=_position, reverse=True):
        assert isinstance(use, ast.Attribute)
        changed = syntax.replaced(edited, use, literal(values[use.attr]))
        if not syntax.parse(changed):
            # inside an f-string, Python before 3.12 needs the other quotes
            changed = syntax.replaced(edited, use, repr(values[use.attr]))
        edited = changed
    edited = _with_constructor(edited, {n: v for n, v in options.items() if n not in values})
    if _meaning(with_options(edited, request, given), {}) != _meaning(code, {}):
        return Inlined(code)
    # an option that nothing reads would not come back
    return (
        Inlined(edited, values) if values.keys() == set(map(_option_read, uses)) else Inlined(code)
    )


def plain_options(cls: ast.ClassDef) -> dict[str, Any] | None:
    """The defaults of a constructor that only stores its arguments. None if it does more."""
    if not syntax.is_plain(cls):
        return None
    constructor = syntax.function(cls.body, "__init__")
    if not constructor:
        return {}
    defaults = syntax.defaults(cls)
    names = [arg.arg for arg in ast.walk(constructor.args) if isinstance(arg, ast.arg)][1:]
    stores = sorted(map(ast.unparse, constructor.body))
    annotated = any(arg.annotation for arg in constructor.args.args)
    if annotated or stores != sorted(f"self.{n} = {n}" for n in names) or names - defaults.keys():
        return None
    return {name: defaults[name] for name in names}


def tree_with_values(code: str, given: dict[str, Any]) -> ast.Module:
    """The syntax tree, with each plain option that is a text or a number read as its value."""
    tree = syntax.parse(code) or ast.Module([], [])
    cls = syntax.operator_class(tree)
    options = (plain_options(cls) if cls else None) or {}
    values = {name: given.get(name, default) for name, default in options.items()}
    write_in(tree, {n: v for n, v in values.items() if isinstance(v, str | int | float)})
    return tree


def write_in(tree: ast.AST, values: dict[str, Any]) -> None:
    """Changes the tree, so that it has these values where it reads the options."""

    def written(node: Any) -> Any:
        if (name := _option_read(node)) not in values:
            return node
        [statement] = syntax.parse_or_raise(repr(values[name])).body
        assert isinstance(statement, ast.Expr)
        return ast.copy_location(statement.value, node)

    for node in list(ast.walk(tree)):
        for name, child in ast.iter_fields(node):
            setattr(node, name, [*map(written, child)] if type(child) is list else written(child))


def _meaning(code: str, values: dict[str, Any]) -> str | None:
    """Equal for code that differs only in its constructor, or in reading these as options."""
    tree = syntax.parse(code)
    if not tree or not (cls := syntax.operator_class(tree)):
        return None
    cls.body = [node for node in cls.body if getattr(node, "name", "") != "__init__"]
    write_in(tree, values)
    try:
        return ast.dump(tree)
    except RecursionError:
        return code


def _with_constructor(code: str, options: dict[str, Any]) -> str:
    """In place of the one that it has. With no options it gets none."""
    cls = syntax.operator_in(code)
    functions = [node for node in cls.body if isinstance(node, ast.FunctionDef)] if cls else []
    if not functions:
        return code
    lines = code.split("\n")
    old = syntax.function(list(functions), "__init__")
    indent = syntax.indent_of(functions[0], lines)
    start = end = syntax.first_line_index(old or functions[0])
    if old:
        end = old.end_lineno or end
        if end < len(lines) and not lines[end].strip():
            end += 1
    else:
        while lines[start - 1].lstrip().startswith("#"):
            start = end = start - 1
    arguments = ["self", *(f"{name}={literal(value)}" for name, value in options.items())]
    new = [f"def __init__({', '.join(arguments)}):"]
    if len(indent + new[0]) > _LINE:
        new = ["def __init__(", *(f"{indent}{argument}," for argument in arguments), "):"]
    new += [f"{indent}self.{name} = {name}" for name in options]
    lines[start:end] = [*(indent + line for line in new), ""] if options else []
    return "\n".join(lines)


def _sees_self(flow: Flow, place: ast.expr) -> bool:
    """Whether it is in the body of one of the operator's methods, and `self` is the operator."""
    scopes = []
    for node, child in flow.ancestors(place):
        if isinstance(node, ast.pattern):
            return False
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            scopes.append((node, child))
    if len(scopes) < 2 or scopes[-1][0] is not syntax.operator_class(flow.tree):
        return False
    method, child = scopes[-2]
    if not isinstance(method, ast.FunctionDef) or method.decorator_list or child not in method.body:
        return False
    selves = [n for n in ast.walk(method) if isinstance(n, ast.arg) and n.arg == "self"]
    return method.name != "__init__" and bool(selves) and selves == method.args.args[:1]


def _option_read(node: object) -> str:
    match node:
        case ast.Attribute(ast.Name("self"), name, ast.Load()):
            return name
    return ""


def _is_a_name(name: str) -> bool:
    # Python reads a name in this normal form, and `--set` would not
    is_normal = name == unicodedata.normalize("NFKC", name)
    return name.isidentifier() and is_normal and not keyword.iskeyword(name)


def _position(node: Any) -> tuple[int, int]:
    return node.lineno, node.col_offset
