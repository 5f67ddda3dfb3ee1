"""Makes a whole operator file of a model's code, which may be only a method."""

import ast
import re
from typing import Any

from opwright.code import naming, syntax
from opwright.code.imports import bound_by, with_missing_names


def complete(
    code: str, request: str, arguments: dict[str, Any], earlier: str = "", support: str = ""
) -> str:
    """Wrap a bare method in its class, describe the class, and add the imports it forgot.

    `arguments` are the constructor's, with their defaults. `earlier` is the draft under repair,
    and `support` the reply's other code: this code may take their imports and helpers for granted.
    """
    suggested, code = naming.split_off_name(code)
    tree = syntax.parse(code)
    if tree is None:
        return code
    if cls := syntax.operator_class(tree):
        code = _without_usage(code, tree, cls)
    elif method := syntax.main_method(tree.body):
        name = naming.name_of(earlier) or naming.choose_name(suggested, method, request)
        # with no request, the user's own docstring is what the code is held to
        summary = (ast.get_docstring(method) or request) if request else summary_of(earlier)
        code = _wrap(code, tree, method, name, summary, arguments)
    else:
        code = _with_base(code, tree)
    return with_missing_names(_described(code, request or summary_of(earlier)), earlier, support)


def is_wrapped_method(code: str) -> bool:
    """Whether wrapping the class's one method would give that class again."""
    cls = syntax.operator_in(code)
    if not cls or not syntax.is_plain(cls):
        return False
    return len(cls.body) == 2 and ast.get_docstring(cls) is not None


def summary_of(code: str) -> str:
    cls = syntax.operator_in(code)
    return (ast.get_docstring(cls) or "")[:1000] if cls else ""


def described_in(code: str) -> str:
    """An operator written by hand has no request, but may describe itself."""
    return summary_of(code) or "Do what this operator's code sets out to do."


def docstring(text: str) -> str:
    text = " ".join(text.split())[:300].replace("\\", "\\\\").replace('"""', r"\"\"\"")
    text = "".join(character for character in text if character.isprintable())
    return f'"""{text} """' if text.endswith('"') else f'"""{text}"""'


def _wrap(
    code: str,
    tree: ast.Module,
    main: ast.FunctionDef,
    name: str,
    summary: str,
    arguments: dict[str, Any],
) -> str:
    lines = code.split("\n")
    needed, on_self = _needed(tree), syntax.self_attributes(tree)
    head, methods, start = [], [], 0
    for node in tree.body:
        first, start = start, node.end_lineno or start
        if isinstance(node, ast.FunctionDef) and (
            node is main or _takes_self(node) or node.name in on_self
        ):
            methods.append(_as_method(lines, first, node, keep_docstring=node is not main))
        elif isinstance(node, ast.Assign | ast.AnnAssign) and bound_by(node) & on_self - needed:
            methods.append(f"    {ast.unparse(node)}")
        elif node.lineno < main.lineno or not _is_usage(node, needed):
            head += lines[first:start]
    if arguments and not syntax.function(tree.body, "__init__"):
        signature = "".join(f", {key}={value!r}" for key, value in arguments.items())
        stores = "".join(f"\n        self.{key} = {key}" for key in arguments)
        methods.insert(0, f"    def __init__(self{signature}):{stores}")
    if name in needed:
        name += "Rows"
    header = f"class {name}({syntax.base_with(main)}):"
    if summary:
        header += f"\n    {docstring(summary)}"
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
        if number == node.lineno and not _takes_self(node) and not node.decorator_list:
            line = line.replace("(", "(self, ", 1)
        if number not in dropped:
            result.append(line if number in in_strings or not line.strip() else f"    {line}")
    return "\n".join(result).strip("\n")


def _takes_self(node: ast.FunctionDef) -> bool:
    return bool(node.args.args) and node.args.args[0].arg == "self"


def _is_definition(node: ast.stmt) -> bool:
    return isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Import | ast.ImportFrom)


def _needed(tree: ast.Module) -> set[str]:
    definitions = filter(_is_definition, tree.body)
    return {n.id for node in definitions for n in ast.walk(node) if isinstance(n, ast.Name)}


def _is_usage(node: ast.stmt, needed: set[str]) -> bool:
    """What follows an operator and is not used by it is the model trying its code out."""
    return not _is_definition(node) and not bound_by(node) & needed


def _without_usage(code: str, tree: ast.Module, cls: ast.ClassDef) -> str:
    """Cuts off from the first line that builds the operator, if no definition comes later."""
    after = tree.body[tree.body.index(cls) + 1 :]
    for index, node in enumerate(after):
        if any(getattr(getattr(n, "func", 0), "id", "") == cls.name for n in ast.walk(node)):
            if any(map(_is_definition, after[index:])):
                break
            return "\n".join(code.split("\n")[: [cls, *after][index].end_lineno]) + "\n"
    return code


def _with_base(code: str, tree: ast.Module) -> str:
    """A class that has an operator's method but names no base gets the one that fits."""
    for cls in reversed(tree.body):
        if not isinstance(cls, ast.ClassDef) or cls.bases:
            continue
        if method := syntax.main_method(cls.body):
            header = f"class {cls.name}({syntax.base_with(method)}):"
            return re.sub(rf"^class {cls.name} ?(\(\))?:", header, code, count=1, flags=re.M)
    return code


def _described(code: str, request: str) -> str:
    cls = syntax.operator_in(code)
    if not cls or not request or ast.get_docstring(cls) is not None:
        return code
    lines, first = code.split("\n"), cls.body[0]
    indent = syntax.indent_of(first, lines)
    if not indent.isspace():
        return code
    lines.insert(syntax.first_line_index(first), f"{indent}{docstring(request)}\n")
    return "\n".join(lines)
