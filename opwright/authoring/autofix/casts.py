"""Edits code so that it reads a field as a number, or gives a value of another type."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from opwright.authoring.autofix.conversions import Conversion
from opwright.code import syntax
from opwright.code.imports import with_missing_names
from opwright.code.options import plain_options
from opwright.code.wrapping import docstring
from opwright.data.examples import Example
from opwright.text import show

_NUMBER = re.compile(r"\s*[+-]?\d+(\.\d+)?\s*")
_AS_NUMBER = '''
def {name}(value):
    """Read text as a number, as the examples need."""
    if not isinstance(value, str):
        return value
    return int(value) if value.strip().lstrip("+-").isdigit() else float(value)
'''


class Read(NamedTuple):
    """The places where code reads one field in one way."""

    key: str
    # the value is only copied, tested for a blank, or compared with text
    suits_text: bool


def numeric_reads(code: str, examples: list[Example]) -> list[Read]:
    """Of fields that every example gives as a number in text. The least likely casts come first."""
    texts = [(k, v) for e in examples for row in e.rows for k, v in row.items() if type(v) is str]
    numeric = {key for key, _ in texts} - {key for key, v in texts if not _NUMBER.fullmatch(v)}
    reads = dict.fromkeys(read for read, _ in _reads(syntax.parse(code)) if read.key in numeric)
    return sorted(reads, key=lambda read: not read.suits_text)


def with_numbers_read(code: str, reads: list[Read]) -> str:
    if not reads or not (tree := syntax.parse(code)):
        return code
    name = _free_name(tree, "as_number")
    nodes = [node for read, node in _reads(tree) if read in reads]
    return _passed_through(code, nodes, name, _AS_NUMBER.format(name=name))


def with_results_cast(code: str, casts: dict[str, Conversion]) -> str:
    tree = syntax.parse(code)
    cls = syntax.operator_class(tree)
    if not tree or not cls or not (method := syntax.function(cls.body, "map")):
        return code
    name = _free_name(tree, "with_types")
    purpose = docstring(f"Give {describe([], casts)}, as the examples need.")
    # the cast must follow a field that an option renames
    options = {
        value: option
        for option, value in (plain_options(cls) or {}).items()
        if isinstance(value, str) and value in casts
    }
    helper = [f"def {name}({', '.join(['fields', *options.values()])}):", f"    {purpose}"]
    for key, cast in casts.items():
        field = options.get(key, repr(key))
        helper.append(f"    if (value := fields.get({field})) is not None:")
        helper.append(f"        fields[{field}] = {cast.source}")
    helper.append("    return fields")
    further = "".join(f", self.{option}" for option in options.values())
    return _passed_through(code, list(_returned(method)), name, "\n".join(helper), further)


def describe(reads: list[Read], conversions: dict[str, Conversion]) -> str:
    parts = [f"{show(key, 80)} {conversion.words}" for key, conversion in conversions.items()]
    if keys := dict.fromkeys(show(read.key, 80) for read in reads):
        parts.insert(0, f"{', '.join(keys)} read as a number")
    return "; ".join(parts)


def _reads(tree: ast.Module | None) -> Iterator[tuple[Read, ast.expr]]:
    cls = syntax.operator_class(tree)
    options = syntax.defaults(cls) if cls else {}
    for parent in ast.walk(tree) if tree else ():
        for node in ast.iter_child_nodes(parent):
            key = _value_of(_field_read(node), options)
            if isinstance(node, ast.expr) and isinstance(key, str):
                yield Read(key, _suits_text(node, parent)), node


def _suits_text(read: ast.expr, parent: ast.AST) -> bool:
    match parent:
        case ast.Dict() | ast.FormattedValue(format_spec=None) | ast.UnaryOp(op=ast.Not()):
            return True
        case ast.If(test=test) | ast.IfExp(test=test):
            return test is read
        case ast.Call(func=ast.Name(id="str")) | ast.Compare(comparators=[ast.Constant(str())]):
            return True
    return False


def _value_of(key: ast.expr | None, options: dict[str, object]) -> object:
    match key:
        case ast.Constant(value):
            return value
        case ast.Attribute(ast.Name("self"), option):
            return options.get(option)
    return None


def _field_read(node: ast.AST) -> ast.expr | None:
    """The key of `row[key]`, or of a `row.get(key)` that holds no further read."""
    match node:
        case ast.Subscript(value=ast.Name(id="row"), slice=key, ctx=ast.Load()):
            return key
        case ast.Call(
            func=ast.Attribute(value=ast.Name(id="row"), attr="get"),
            args=[key] | [key, ast.Constant()],
        ):
            return key
    return None


def _returned(node: ast.AST) -> Iterator[ast.expr]:
    """Without what inner functions return."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Return) and child.value:
            yield child.value
        elif not isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield from _returned(child)


def _free_name(tree: ast.Module, name: str) -> str:
    taken = {getattr(node, "id", None) or getattr(node, "name", "") for node in ast.walk(tree)}
    while name in taken:
        name += "_"
    return name


def _passed_through(
    code: str, nodes: list[ast.expr], name: str, helper: str, further: str = ""
) -> str:
    """Wraps each node in a call of the helper. No node may lie inside another."""
    for node in sorted(nodes, key=lambda node: (node.lineno, node.col_offset), reverse=True):
        code = syntax.replaced(code, node, f"{name}({ast.get_source_segment(code, node)}{further})")
    return with_missing_names(code, helper)
