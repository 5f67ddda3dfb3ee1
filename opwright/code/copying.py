"""Edits a copy of an operator's source: its defaults and its description, and nothing else."""

import ast
import json
from dataclasses import dataclass
from typing import Any

from opwright.code import syntax
from opwright.code.imports import bound_by
from opwright.code.wrapping import docstring
from opwright.operators.contract import WRITTEN_METHODS
from opwright.text import printable


@dataclass(frozen=True)
class Parameter:
    default: ast.expr
    annotation: str


def parameters(source: str) -> dict[str, Parameter]:
    """The constructor's arguments that have a default, in order."""
    cls = syntax.operator_in(source)
    return {
        arg.arg: Parameter(default, ast.unparse(arg.annotation) if arg.annotation else "")
        for arg, default in (syntax.constructor_defaults(cls) if cls else ())
        if arg.arg != "llm_serving"
    }


def literal(value: Any) -> str:
    """A JSON value as Python source, on one line."""
    if isinstance(value, str):
        text = json.dumps(value, ensure_ascii=False)
        return text if text == printable(text) else repr(value)
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, tuple):
        items = ", ".join(map(literal, value))
        return f"({items},)" if len(value) == 1 else f"({items})"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{literal(k)}: {literal(v)}" for k, v in value.items()) + "}"
    return repr(value)


def with_defaults(source: str, values: dict[str, Any]) -> str:
    # from the end, so that an edit moves nothing that is still to be edited
    for name, parameter in reversed(parameters(source).items()):
        if name in values:
            value = values[name]
            if isinstance(value, list) and isinstance(parameter.default, ast.Tuple):
                value = tuple(value)
            source = syntax.replaced(source, parameter.default, literal(value))
    return source


def with_description(source: str, *paragraphs: str) -> str:
    """Replaces the class's docstring. A class without one is left as it is."""
    cls = syntax.operator_in(source)
    if not cls or ast.get_docstring(cls) is None:
        return source
    indent = " " * cls.body[0].col_offset
    text = f"\n\n{indent}".join(docstring(paragraph)[3:-3] for paragraph in paragraphs)
    return syntax.replaced(source, cls.body[0], f'"""{text}\n{indent}"""')


def with_members_of(earlier: str, code: str, supplied: list[str]) -> str:
    """A repair of a copy may give only the method, and count on the constructor that it saw.

    `supplied` names the attributes that wrapping will set anyway.
    """
    cls, tree = syntax.operator_in(earlier), syntax.parse(code)
    if not cls or not tree or syntax.operator_class(tree):
        return code
    given = {node.name for node in tree.body if isinstance(node, ast.FunctionDef)}
    members = [
        node
        for node in cls.body
        if isinstance(node, ast.FunctionDef)
        and node.name not in {*given, *WRITTEN_METHODS.values()}
    ]
    constants = [
        node
        for node in cls.body
        if isinstance(node, ast.Assign | ast.AnnAssign)
        and bound_by(node) & syntax.self_attributes(tree) - bound_by(tree)
    ]
    code = "\n\n".join([*map(ast.unparse, constants), code])
    defined = {member.name for member in members}.union(*map(syntax.self_attributes, members))
    if not (syntax.self_attributes(tree) & defined) - {*supplied, "llm_serving"}:
        return code
    return "\n\n".join([*map(ast.unparse, members), code])
