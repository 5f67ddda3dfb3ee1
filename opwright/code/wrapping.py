"""Makes a whole operator file of a model's code, which may be only a method."""

import ast
import builtins
import datetime
import keyword
import re
import sys
from collections.abc import Iterable
from typing import Any

from opwright.code import syntax
from opwright.operators.contract import METHODS

_FROM_OPWRIGHT = (*METHODS, "RejectRow", "Row")
_FILLER = frozenset(
    "a an the of on in to for and or from with that each every all by as is are it its into at "  # noqa: SIM905
    "create write make build operator please performing perform".split()
)


def complete(code: str, request: str, arguments: dict[str, Any], earlier: str = "") -> str:
    """Wrap a bare method in its class, describe the class, and add the imports it forgot.

    `arguments` are the constructor's, with their defaults. `earlier` is the draft under repair,
    whose imports and helpers a reply may take for granted.
    """
    tree = syntax.parse(code)
    if tree is None:
        return code
    if not syntax.operator_class(tree) and syntax.function(tree.body, *syntax.BASE_OF_METHOD):
        code = _wrap(code, tree, request, arguments)
    return _with_missing_names(_described(code, request), earlier)


def class_name(request: str) -> str:
    words = [w for w in re.findall(r"[a-z][a-z0-9]*", request.lower()) if w not in _FILLER]
    name = "".join(word.title() for word in words[:3])[:40]
    taken = keyword.iskeyword(name) or name in _FROM_OPWRIGHT or hasattr(builtins, name)
    return name if len(words) > 1 and not taken else f"{name}Rows" if name else "GeneratedOperator"


def docstring(text: str) -> str:
    text = " ".join(text.split())[:300].replace("\\", "\\\\").replace('"""', r"\"\"\"")
    text = "".join(character for character in text if character.isprintable())
    return f'"""{text} """' if text.endswith('"') else f'"""{text}"""'


def _wrap(code: str, tree: ast.Module, request: str, arguments: dict[str, Any]) -> str:
    lines = code.split("\n")
    main = syntax.function(tree.body, *syntax.BASE_OF_METHOD)
    assert main
    needed = {
        n.id for f in tree.body if _is_definition(f) for n in ast.walk(f) if isinstance(n, ast.Name)
    }
    head, methods, start = [], [], 0
    for node in tree.body:
        first, start = start, node.end_lineno or start
        if node is main or (isinstance(node, ast.FunctionDef) and _takes_self(node)):
            methods.append(_as_method(lines, first, node, keep_docstring=node is not main))
        # what follows the method and is not used by it is the model trying its code out
        elif node.lineno < main.lineno or _is_definition(node) or _bound_by(node) & needed:
            head += lines[first:start]
    if arguments and not syntax.function(tree.body, "__init__"):
        signature = "".join(f", {name}={value!r}" for name, value in arguments.items())
        stores = "".join(f"\n        self.{name} = {name}" for name in arguments)
        methods.insert(0, f"    def __init__(self{signature}):{stores}")
    name = class_name(request)
    name += "Rows" * (name in needed)
    header = f"class {name}({syntax.BASE_OF_METHOD[main.name]}):\n"
    header += f"    {docstring(ast.get_docstring(main) or request)}"
    parts = ["\n".join(head).strip("\n"), "\n\n".join([header, *methods])]
    return "\n\n\n".join(filter(None, parts)) + "\n"


def _as_method(lines: list[str], first: int, node: ast.FunctionDef, keep_docstring: bool) -> str:
    # indenting the inside of a string would change its value
    in_strings = {
        number
        for part in ast.walk(node)
        if isinstance(part, ast.Constant | ast.JoinedStr)
        for number in range(part.lineno + 1, (part.end_lineno or 0) + 1)
    }
    dropped = range(0)
    if not keep_docstring and ast.get_docstring(node) and len(node.body) > 1:
        text, following = node.body[:2]
        if node.lineno < text.lineno and (text.end_lineno or 0) < following.lineno:
            dropped = range(text.lineno, (text.end_lineno or 0) + 1)
    result = []
    for number in range(first + 1, (node.end_lineno or 0) + 1):
        line = lines[number - 1]
        if number == node.lineno and not _takes_self(node):
            line = line.replace("(", "(self, ", 1)
        if number not in dropped:
            result.append(line if number in in_strings or not line.strip() else f"    {line}")
    return "\n".join(result).strip("\n")


def _takes_self(node: ast.FunctionDef) -> bool:
    return bool(node.args.args) and node.args.args[0].arg == "self"


def _is_definition(node: ast.stmt) -> bool:
    return isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Import | ast.ImportFrom)


def _described(code: str, request: str) -> str:
    cls = syntax.operator_class(syntax.parse(code))
    if not cls or ast.get_docstring(cls) is not None:
        return code
    lines = code.split("\n")
    first = cls.body[0]
    number = min(node.lineno for node in (first, *getattr(first, "decorator_list", ())))
    indent = lines[number - 1][: first.col_offset]
    if not indent.isspace():
        return code
    lines.insert(number - 1, f"{indent}{docstring(request)}\n")
    return "\n".join(lines)


def _bound_by(tree: ast.AST) -> set[str]:
    names: set[str] = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.add(node.id)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.arg):
            names.add(node.arg)
        elif isinstance(node, ast.FunctionDef | ast.ClassDef | ast.ExceptHandler) and node.name:
            names.add(node.name)
    return names


def _unbound(trees: Iterable[ast.AST]) -> set[str]:
    trees = list(trees)
    used = {node.id for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Name)}
    return used.difference(dir(builtins), *map(_bound_by, trees))


def _with_missing_names(code: str, earlier: str) -> str:
    tree = syntax.parse(code)
    if tree is None:
        return code
    borrowed: list[ast.stmt] = []
    before = syntax.parse(earlier) or ast.Module([], [])
    for node in reversed(before.body):
        defines = (
            {node.name} if isinstance(node, ast.FunctionDef | ast.ClassDef) else _bound_by(node)
        )
        ours = getattr(node, "module", "") == "opwright" or node is syntax.operator_class(before)
        if not ours and defines & _unbound([tree, *borrowed]):
            borrowed.insert(0, node)
    missing = _unbound([tree, *borrowed])
    imports = [f"import {name}" for name in sorted(missing & _modules_used(tree))]
    imports += [ast.unparse(n) for n in borrowed if isinstance(n, ast.Import | ast.ImportFrom)]
    own = ", ".join(sorted(missing.intersection(_FROM_OPWRIGHT)))
    helpers = [ast.unparse(n) for n in borrowed if not isinstance(n, ast.Import | ast.ImportFrom)]
    if not (imports or own or helpers):
        return code
    # new lines go below the leading imports, where `from __future__` still comes first
    split = 0
    for node in tree.body:
        if not isinstance(node, ast.Import | ast.ImportFrom) and (
            split or not isinstance(node, ast.Expr)
        ):
            break
        split = node.end_lineno or split
    lines = code.split("\n")
    top = ["\n".join(lines[:split] + imports), own and f"from opwright import {own}"]
    parts = ["\n\n".join(filter(None, top)), *helpers, "\n".join(lines[split:]).lstrip("\n")]
    return "\n\n\n".join(filter(None, parts))


def _modules_used(tree: ast.Module) -> set[str]:
    """Standard modules used as in `re.sub`. `datetime.strptime` means the class, so not that."""
    return {
        node.value.id
        for node in ast.walk(tree)
        if isinstance(node, ast.Attribute)
        and isinstance(node.value, ast.Name)
        and node.value.id in sys.stdlib_module_names
        and (node.value.id != "datetime" or hasattr(datetime, node.attr))
    }
