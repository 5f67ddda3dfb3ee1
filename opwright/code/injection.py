"""Declares, in an operator's source, that it needs a model and that its runner supplies one."""

import ast
import copy

from opwright.code import syntax
from opwright.operators.contract import WRITTEN_METHODS

_STORE = "self.llm_serving = llm_serving"


def inject_serving(source: str) -> str:
    """Add `uses_llm = True` and `llm_serving=None`, leaving all else as it is written."""
    tree = syntax.parse(source)
    cls = syntax.operator_class(tree)
    if not tree or not cls or not syntax.calls_model(source):
        return source
    edited = source
    constructor = syntax.function(cls.body, "__init__")
    statements, lines = cls.body + (constructor.body if constructor else []), source.split("\n")
    # the edits go by lines, so each statement needs its own
    if not all(syntax.indent_of(node, lines).isspace() for node in statements):
        edited = ast.unparse(tree) + "\n"
    # each edit parses the text afresh, so that none relies on another's line numbers
    for edit in (_store_serving, _accept_serving, _add_constructor, _declare_use):
        current = syntax.operator_in(edited)
        if current is None:
            return source
        edited = "\n".join(edit(edited.split("\n"), current))
    return edited if syntax.parse(edited) else source


def _store_serving(lines: list[str], cls: ast.ClassDef) -> list[str]:
    constructor = syntax.function(cls.body, "__init__")
    if constructor is None or any(
        isinstance(node, ast.Assign) and ast.unparse(node) == _STORE for node in constructor.body
    ):
        return lines
    # `self.llm_serving = None` would undo the line that is added here
    for node in constructor.body:
        if isinstance(node, ast.Assign) and ast.unparse(node) == "self.llm_serving = None":
            lines[node.lineno - 1 : node.end_lineno] = [_indent(lines, constructor) + _STORE]
            return lines
    lines.insert(_top(constructor), _indent(lines, constructor) + _STORE)
    return lines


def _accept_serving(lines: list[str], cls: ast.ClassDef) -> list[str]:
    constructor = syntax.function(cls.body, "__init__")
    if constructor is None:
        return lines
    names = [arg.arg for arg in constructor.args.args + constructor.args.kwonlyargs]
    if "llm_serving" in names and syntax.defaults(cls).get("llm_serving", ...) is None:
        return lines
    args = copy.deepcopy(constructor.args)
    defaults: list[ast.expr | None] = [None] * (len(args.args) - len(args.defaults))
    positional = zip(args.args, [*defaults, *args.defaults][-len(args.args) :], strict=False)
    others = [(arg, value) for arg, value in positional if arg.arg != "llm_serving"]
    keyword_only = zip(args.kwonlyargs, args.kw_defaults, strict=True)
    named = [(arg, value) for arg, value in keyword_only if arg.arg != "llm_serving"]
    (named if args.vararg or named else others).append((ast.arg("llm_serving"), ast.Constant(None)))
    args.args, args.defaults = [a for a, _ in others], [v for _, v in others if v is not None]
    args.kwonlyargs, args.kw_defaults = [a for a, _ in named], [v for _, v in named]
    header = copy.copy(constructor)
    header.args, header.body, header.decorator_list = args, [ast.Pass()], []
    end = syntax.first_line_index(constructor.body[0])
    while lines[end - 1].strip()[:1] in ("", "#"):
        end -= 1
    lines[constructor.lineno - 1 : end] = [_indent(lines, cls) + ast.unparse(header).split("\n")[0]]
    return lines


def _add_constructor(lines: list[str], cls: ast.ClassDef) -> list[str]:
    if syntax.function(cls.body, "__init__"):
        return lines
    indent = _indent(lines, cls)
    if any("dataclass" in ast.unparse(decorator) for decorator in cls.decorator_list):
        if "llm_serving" in syntax.defaults(cls):
            return lines
        new = ["llm_serving: object = None"]
    elif set(syntax.base_names(cls)) <= set(WRITTEN_METHODS):
        new = ["def __init__(self, llm_serving=None):", indent + _STORE]
    else:
        new = [
            "def __init__(self, *args, llm_serving=None, **kwargs):",
            indent + "super().__init__(*args, **kwargs)",
            indent + _STORE,
        ]
    attributes = [node for node in cls.body if not isinstance(node, ast.FunctionDef)]
    at = (attributes[-1].end_lineno or 0) if attributes else _top(cls)
    return _with_paragraph(lines, at, [indent + line for line in new])


def _declare_use(lines: list[str], cls: ast.ClassDef) -> list[str]:
    if syntax.defaults(cls).get("uses_llm") is True:
        return lines
    declaration = _indent(lines, cls) + "uses_llm = True"
    for node in reversed(cls.body):
        assigns = isinstance(node, ast.Assign | ast.AnnAssign)
        if assigns and ast.unparse(node).startswith(("uses_llm =", "uses_llm:")):
            lines[node.lineno - 1 : node.end_lineno] = [declaration]
            return lines
    return _with_paragraph(lines, _top(cls), [declaration])


def _with_paragraph(lines: list[str], at: int, new: list[str]) -> list[str]:
    above = [""] if lines[at - 1].strip() and not lines[at - 1].endswith(":") else []
    below = [""] if at < len(lines) and lines[at].strip() else []
    return lines[:at] + above + new + below + lines[at:]


def _top(block: ast.ClassDef | ast.FunctionDef) -> int:
    """The index at which a line becomes the block's first, below any docstring."""
    first = block.body[0]
    if ast.get_docstring(block) is None:
        return syntax.first_line_index(first)
    return first.end_lineno or 0


def _indent(lines: list[str], block: ast.ClassDef | ast.FunctionDef) -> str:
    return syntax.indent_of(block.body[0], lines)
