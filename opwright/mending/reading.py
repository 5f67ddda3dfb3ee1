"""Adds a first step to code that misreads its input: numbers in text, or guessed date formats."""

import ast
import re
from collections.abc import Iterator

from opwright.code import syntax
from opwright.data.examples import Example
from opwright.mending.edits import Mend, edited, free_name
from opwright.text import show

_NUMBER = re.compile(r"\s*[+-]?\d+(\.\d+)?\s*")
_AS_NUMBER = '''
def {name}(value):
    """Added to match the examples: text is read as a number."""
    if not isinstance(value, str):
        return value
    return int(value) if value.strip().lstrip("+-").isdigit() else float(value)
'''
# dateutil would take missing parts from today, and read 2020-03-04 as April if the day came first
_AS_DATE = '''
import dateutil.parser

def {name}(text, layout):
    """Added to match the examples: a date in another layout is read by dateutil."""
    try:
        return {strptime}(text, layout)
    except ValueError:
        day_first = {day_first}
        return dateutil.parser.parse(text, dayfirst=day_first, default={strptime}("1900", "%Y"))
'''


def first_steps(code: str, examples: list[Example]) -> Iterator[Mend]:
    if tree := syntax.parse(code):
        yield from _numbers(code, tree, examples)
        yield from _dates(code, tree)


def _numbers(code: str, tree: ast.Module, examples: list[Example]) -> Iterator[Mend]:
    texts = [(k, v) for e in examples for row in e.rows for k, v in row.items() if type(v) is str]
    numeric = {key for key, _ in texts} - {key for key, v in texts if not _NUMBER.fullmatch(v)}
    reads = [(node, key) for node in ast.walk(tree) if (key := _field_read(node)) in numeric]
    if nodes := [node for node, _ in reads if isinstance(node, ast.expr)]:
        name = free_name(tree, "as_number")
        fields = ", ".join(show(key, 80) for key in dict.fromkeys(key for _, key in reads))
        mended = edited(code, nodes, lambda read: f"{name}({read})", _AS_NUMBER.format(name=name))
        yield Mend(mended, (f"{fields} read as a number",))


def _field_read(node: ast.AST) -> object:
    """The key of `row[key]`, or of a `row.get(key)` that holds no further read."""
    match node:
        case ast.Subscript(value=ast.Name(id="row"), slice=ast.Constant(key), ctx=ast.Load()):
            return key
        case ast.Call(
            func=ast.Attribute(value=ast.Name(id="row"), attr="get"),
            args=[ast.Constant(key)] | [ast.Constant(key), ast.Constant()],
        ):
            return key
    return None


def _dates(code: str, tree: ast.Module) -> Iterator[Mend]:
    calls = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("datetime.strptime")
    ]
    layouts = [getattr(call.args[-1], "value", None) if call.args else None for call in calls]
    # only the last layout tried may fall back, and in a loop over layouts there is no telling it
    if not calls or not all(isinstance(layout, str) for layout in layouts):
        return
    last = max(calls, key=lambda call: (call.lineno, call.col_offset))
    day_first = any(re.match(r"%-?d\W*%-?m", str(layout)) for layout in layouts)
    name = free_name(tree, "as_date")
    helper = _AS_DATE.format(
        name=name,
        strptime=ast.unparse(last.func),
        day_first=day_first and "not text.strip()[:4].isdigit()",
    )
    order = "day" if day_first else "month"
    step = f"dates in other layouts read by dateutil, the {order} first"
    yield Mend(edited(code, [last.func], lambda _: name, helper), (step,))
