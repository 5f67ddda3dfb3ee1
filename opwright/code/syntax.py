"""What can be told about an operator from its syntax."""

import ast
import re
import threading
import warnings
from contextlib import suppress
from typing import Any

from opwright.operators.contract import METHODS, WRITTEN_METHODS

MAX_SOURCE_CHARACTERS = 200_000
BASE_OF_METHOD = {method: base for base, method in METHODS.items()}
IMPORTS = (ast.Import, ast.ImportFrom)
_DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef)
_PARSING = threading.RLock()

# an invalid escape is the operator's business, not something to print at the user
warnings.filterwarnings("ignore", module="<draft>")


def parse(source: str) -> ast.Module | None:
    if len(source) > MAX_SOURCE_CHARACTERS:
        return None
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        return parse_or_raise(source)
    return None


def parse_or_raise(source: str) -> ast.Module:
    # in early Python 3.11, a parse that another thread's parse interrupts ends in a SystemError
    with _PARSING:
        return ast.parse(source, "<draft>")


def base_names(cls: ast.ClassDef) -> list[str]:
    return [getattr(base, "id", None) or getattr(base, "attr", "") for base in cls.bases]


def operator_class(tree: ast.Module | None) -> ast.ClassDef | None:
    """The last class that descends from a base."""
    known, found = set(WRITTEN_METHODS), None
    for node in tree.body if tree else ():
        if isinstance(node, ast.ClassDef) and known.intersection(base_names(node)):
            known.add(node.name)
            found = node
    return found


def operator_in(source: str) -> ast.ClassDef | None:
    return operator_class(parse(source))


def is_plain(cls: ast.ClassDef) -> bool:
    """Whether it gets no constructor from elsewhere: from a decorator, or a parent of its own."""
    return not cls.decorator_list and set(base_names(cls)) <= set(WRITTEN_METHODS)


def base_of(source: str) -> str:
    """The base that the operator's class names, where a table counts as a stream; or empty."""
    cls = operator_in(source)
    names = base_names(cls) if cls else []
    if "TableOperator" in names:
        return "StreamOperator"
    return next((name for name in names if name in METHODS), "")


def is_table_operator(source: str) -> bool:
    tree = parse(source) if "TableOperator" in source else None
    classes = (node for node in (tree.body if tree else ()) if isinstance(node, ast.ClassDef))
    return any("TableOperator" in base_names(cls) for cls in classes)


def reads_tables(source: str) -> bool:
    """Whether it wants its data files as tables. One that sets `self.tables` means its own."""
    if is_table_operator(source):
        return True
    if "self.tables" not in source:
        return False
    tree = parse(source) or ast.Module([], [])
    members = [node for cls in tree.body if isinstance(cls, ast.ClassDef) for node in cls.body]
    if any(re.match(r"(@.*\n)*(def )?tables\b", ast.unparse(member)) for member in members):
        return False
    uses = {
        type(node.ctx)
        for node in ast.walk(tree)
        if isinstance(node, ast.Attribute) and node.attr == "tables"
        if getattr(node.value, "id", "") == "self"
    }
    return uses == {ast.Load}


def main_method(body: list[ast.stmt]) -> ast.FunctionDef | None:
    """The one that a base runs."""
    return function(body, *BASE_OF_METHOD) or function(body, "query")


def base_with(method: ast.FunctionDef) -> str:
    return next(base for base, name in WRITTEN_METHODS.items() if name == method.name)


def function(body: list[ast.stmt], *names: str) -> ast.FunctionDef | None:
    return next((n for n in body if isinstance(n, ast.FunctionDef) and n.name in names), None)


def constructor_defaults(cls: ast.ClassDef) -> list[tuple[ast.arg, ast.expr]]:
    """The constructor's arguments that have a default, in order, each with it."""
    constructor = function(cls.body, "__init__")
    if not constructor:
        return []
    args = constructor.args
    positional = args.posonlyargs + args.args
    optional = positional[len(positional) - len(args.defaults) :] + args.kwonlyargs
    pairs = zip(optional, [*args.defaults, *args.kw_defaults], strict=True)
    return [(arg, default) for arg, default in pairs if default]


def defaults(cls: ast.ClassDef) -> dict[str, Any]:
    """The literal values of the class's attributes and of its constructor's defaults."""
    pairs: list[tuple[str, ast.expr | None]] = []
    for node in cls.body:
        if isinstance(node, ast.Assign | ast.AnnAssign):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            pairs.append((getattr(target, "id", ""), node.value))
    pairs += [(arg.arg, default) for arg, default in constructor_defaults(cls)]
    values = {}
    for name, value in pairs:
        with suppress(ValueError, TypeError):
            if value is not None:
                values[name] = ast.literal_eval(value)
    return values


def self_attributes(tree: ast.AST) -> set[str]:
    return {
        node.attr
        for node in ast.walk(tree)
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "self"
    }


def calls_model(source: str) -> bool:
    """True when code reads `llm_serving`; a comment, or merely storing it, does not count."""
    tree = parse(source)
    return tree is not None and any(
        (isinstance(node, ast.Attribute) and _reads_serving(node))
        or (isinstance(node, ast.Constant) and node.value == "llm_serving")
        or (isinstance(node, ast.Assign) and _renames_serving(node))
        for node in ast.walk(tree)
    )


def wants_threads(source: str) -> bool:
    """Rows that wait for a model run side by side, unless the operator has threads of its own:
    a call from one of those can be put down to its row only while one row runs at a time."""
    own = re.search(r"^[ \t]*(?:import|from) .*\b(?:threading|concurrent|asyncio)\b", source, re.M)
    return calls_model(source) and not own


def _renames_serving(node: ast.Assign) -> bool:
    given = getattr(node.value, "id", "") == "llm_serving"
    return given and getattr(node.targets[0], "attr", "") != "llm_serving"


def _reads_serving(node: ast.Attribute) -> bool:
    if node.attr == "llm_serving":
        return isinstance(node.ctx, ast.Load)
    return node.attr in ("generate_from_input", "generate_json") or (
        getattr(node.value, "id", "") == "llm_serving"
    )


def literals(source: str) -> list[Any]:
    """Every constant in the code, docstrings aside."""
    nodes = list(ast.walk(parse(source) or ast.Pass()))
    prose = {id(node.value) for node in nodes if isinstance(node, ast.Expr)}
    return [n.value for n in nodes if isinstance(n, ast.Constant) and id(n) not in prose]


def fingerprint(source: str) -> str:
    """The same for two drafts that differ only in layout, comments, docstrings or class name."""
    tree = parse(source)
    if tree is None:
        return source.strip()
    if cls := operator_class(tree):
        cls.name = ""
    for node in ast.walk(tree):
        if isinstance(node, _DOCUMENTED) and ast.get_docstring(node):
            del node.body[0]
    with suppress(RecursionError):
        return ast.dump(tree)
    return source


def first_line_index(node: ast.stmt) -> int:
    """Where a statement starts among the source's lines, decorators included."""
    return min(part.lineno for part in (node, *getattr(node, "decorator_list", ()))) - 1


def indent_of(node: ast.stmt, lines: list[str]) -> str:
    """What precedes a statement on its line, which is not blank if it shares the line."""
    return lines[first_line_index(node)][: node.col_offset]


def replaced(source: str, node: ast.expr | ast.stmt, text: str) -> str:
    # the syntax tree counts columns in bytes
    lines = source.encode().split(b"\n")
    first, last = node.lineno - 1, (node.end_lineno or 0) - 1
    before, after = lines[first][: node.col_offset], lines[last][node.end_col_offset :]
    lines[first : last + 1] = [before + text.encode() + after]
    return b"\n".join(lines).decode()
