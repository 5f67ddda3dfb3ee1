"""Adds a first step to code that misreads its input: numbers in text, or guessed date formats."""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace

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
_AS_DATE = '''
import dateutil.parser

def {name}(text, layout):
    """Added to match the examples: a date in another layout is read by dateutil."""
    try:
        return {strptime}(text, layout)
    except ValueError:
        {order}
        when = dateutil.parser.parse(text, dayfirst=day_first, default={strptime}("1900", "%Y"))
        {guard}
        return when
'''
# dateutil would read 2020-03-04 as April if the day came first
_DAY_FIRST = """starts = [text.strip(), *(word for word in text.split() if len(word) > 7)]
        day_first = not any(start[:4].isdigit() for start in starts)"""
# dateutil fills in what is missing, so that "12" is a date. with other defaults, that shows
_WHOLE = """other = {strptime}("1904-03", "%Y-%m")
        again = dateutil.parser.parse(text, dayfirst=day_first, default=other)
        if (when.year, when.month) != (again.year, again.month):
            raise"""
# a field, and whether these reads of it would also work on text
_Use = tuple[object, bool]


def first_steps(code: str, examples: list[Example]) -> Iterator[Mend]:
    if tree := syntax.parse(code):
        yield from _numbers(code, tree, examples)
        yield from _dates(code, tree)


def _numbers(code: str, tree: ast.Module, examples: list[Example]) -> Iterator[Mend]:
    texts = [(k, v) for e in examples for row in e.rows for k, v in row.items() if type(v) is str]
    numeric = {key for key, _ in texts} - {key for key, v in texts if not _NUMBER.fullmatch(v)}
    uses: dict[_Use, list[ast.expr]] = {}
    for parent in ast.walk(tree):
        for node in ast.iter_child_nodes(parent):
            if isinstance(node, ast.expr) and (key := _field_read(node)) in numeric:
                uses.setdefault((key, _suits_text(node, parent)), []).append(node)
    name = free_name(tree, "as_number")

    def reading(kept: list[_Use], needed: int) -> Mend:
        """The first `needed` of the uses have been tried without."""
        nodes = [node for use in kept for node in uses[use]]
        fields = ", ".join(show(key, 80) for key in dict.fromkeys(key for key, _ in kept))
        mended = edited(code, nodes, lambda read: f"{name}({read})", _AS_NUMBER.format(name=name))
        # a postcode looks like a number too, and would lose its zeros on other rows
        spare = range(needed, len(kept) if len(kept) > 1 else 0)
        return Mend(
            mended,
            (f"{fields} read as a number",),
            narrower=lambda: (reading(kept[:at] + kept[at + 1 :], at) for at in spare),
        )

    if uses:
        yield reading(sorted(uses, key=lambda use: not use[1]), 0)


def _suits_text(read: ast.expr, parent: ast.AST) -> bool:
    """Whether the value is only copied, tested for a blank, or compared with text."""
    match parent:
        case ast.Dict() | ast.FormattedValue(format_spec=None) | ast.UnaryOp(op=ast.Not()):
            return True
        case ast.If(test=test) | ast.IfExp(test=test):
            return test is read
        case ast.Call(func=ast.Name(id="str")) | ast.Compare(comparators=[ast.Constant(str())]):
            return True
    return False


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
    strptime = ast.unparse(last.func)
    order = _DAY_FIRST if day_first else "day_first = False"
    step = f"dates in other layouts read by dateutil, the {'day' if day_first else 'month'} first"

    def falling_back(guard: str, words: str) -> Mend:
        helper = _AS_DATE.format(name=name, strptime=strptime, order=order, guard=guard)
        return Mend(edited(code, [last.func], lambda _: name, helper), (words,))

    loose = falling_back("", f"{step}, and a missing year or month taken as 1900 or January")
    yield replace(falling_back(_WHOLE.format(strptime=strptime), step), looser=loose)
