"""Puts probes into an operator's source, so that running it tells the path that each row takes."""

import ast
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from opwright.code import syntax
from opwright.operators.contract import METHODS
from opwright.sandbox.child.probes import GROUP, IN_WORD, NO, OUTCOMES, TIE
from opwright.sandbox.worker import Program
from opwright.text import printable

_IMPORT = "from opwright.sandbox.child import probes as _opwright_probes"
_WRAPPER = """\
from opwright import {outer}
from opwright.sandbox.child.tracing import traced

class Traced({outer}):
    def __init__(self, **options):
        self.{method} = traced({source!r}, {base!r}, options, self)

    def {method}(self, rows):
        raise NotImplementedError
"""
_SEARCHES = {"match", "search", "fullmatch", "findall"}
_CALLS = {"get": "look_up", "sub": "replace", "replace": "replace"}
_CALLS |= {"startswith": "affix", "endswith": "affix"}
_SAYINGS = {
    "reach": ("it reaches {}", ""),
    "handler": ("it ends up in {}", ""),
    "default": ("{} falls back on its default", ""),
    "test": ("{} is true", "{} is false"),
    "affix": ("{} is true", "{} is false"),
    "search": ("{} matches", "{} finds no match"),
    "look_up": ("{} finds an entry", "{} finds no entry"),
    "replace": ("{} changes it", "{} changes nothing"),
}


@dataclass(frozen=True)
class Step:
    """What one mark says of a row."""

    probe: str
    outcome: int
    code: str

    def __str__(self) -> str:
        if self.outcome == TIE:
            return f"it is exactly on the boundary of {self.code}"
        if self.outcome == IN_WORD:
            return f"{self.code} matches inside a longer word"
        if self.outcome >= GROUP:
            what = "matches its choice" if self.probe == "affix" else "fills group"
            return f"{self.code} {what} {self.outcome - GROUP + 1}"
        return _SAYINGS[self.probe][self.outcome].format(self.code)

    @property
    def is_close(self) -> bool:
        """A small change to the test would turn it."""
        return self.outcome in (TIE, IN_WORD)

    @property
    def is_ordinary(self) -> bool:
        return not self.is_close and not self.is_fallback

    @property
    def is_own_code(self) -> bool:
        """The code has looked for this case, and found it."""
        return self.outcome != NO and self.is_ordinary

    @property
    def is_fallback(self) -> bool:
        missed = self.outcome == NO and self.probe in ("search", "look_up")
        return missed or self.probe in ("handler", "default")


class Probed(ast.NodeTransformer):
    """`program` gives what came of each row, and the marks that the row left."""

    def __init__(self, program: Program, base: str, with_probes: bool = True) -> None:
        self._probes: list[tuple[str, str]] = []
        source, tree = program.source, syntax.parse(program.source)
        # code that is too deep or too odd to write out again runs as it is, and has one path
        with suppress(RecursionError, ValueError):
            if with_probes and tree and syntax.parse(probed := self._with_probes(tree)):
                source = probed
        self.has_probes = source != program.source
        outer = "MapOperator" if base == "FilterOperator" else base
        wrapper = _WRAPPER.format(base=base, outer=outer, method=METHODS[outer], source=source)
        self.program = Program(wrapper, program.options, program.files, program.source)

    def step(self, mark: int) -> Step:
        number, outcome = divmod(mark, OUTCOMES)
        probe, code = self._probes[number]
        return Step(probe, outcome, code)

    def _with_probes(self, tree: ast.Module) -> str:
        futures = [getattr(node, "module", "") == "__future__" for node in tree.body]
        start = int(ast.get_docstring(tree) is not None) + sum(futures)
        self.visit(tree).body.insert(start, syntax.parse_or_raise(_IMPORT).body[0])
        return ast.unparse(ast.fix_missing_locations(tree))

    def _new(self, probe: str, node: Any) -> ast.Constant:
        """Must come before the node's own parts get their probes."""
        code = printable(ast.unparse(node).partition("\n")[0].rstrip(":"))
        if len(code) > 60:
            code = f"{code[:35]}…{code[-24:]}"
        line = getattr(node, "pattern", node).lineno
        self._probes.append((probe, f"`{code}` (line {line} of the code)"))
        return ast.Constant((len(self._probes) - 1) * OUTCOMES)

    def _yes_and_no(self, test: ast.expr) -> tuple[ast.Constant, ast.Constant]:
        yes = self._new("test", test)
        return yes, ast.Constant((len(self._probes) - 1) * OUTCOMES + NO)

    def _reached(self, node: ast.expr, number: ast.Constant) -> ast.expr:
        # `reach` returns None
        return ast.BoolOp(ast.Or(), [_call("reach", number), self.visit(node)])

    def _branch(self, node: Any) -> Any:
        if isinstance(node, ast.ExceptHandler):
            blocks = [(node.body, self._new("handler", node))]
        else:
            bodies = filter(None, (node.body, getattr(node, "orelse", None)))
            blocks = [(body, self._new("reach", body[0])) for body in bodies]
        self.generic_visit(node)
        for body, number in blocks:
            body.insert(0, ast.Expr(_call("reach", number)))
        return node

    visit_If = visit_For = visit_While = visit_ExceptHandler = visit_match_case = _branch  # noqa: N815

    def visit_IfExp(self, node: ast.IfExp) -> ast.expr:
        yes, no = self._yes_and_no(node.test)
        body, orelse = self._reached(node.body, yes), self._reached(node.orelse, no)
        return ast.IfExp(self.visit(node.test), body, orelse)

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        first, *rest = node.values
        numbers = [self._new("reach", value) for value in rest]
        if isinstance(node.op, ast.Or) and isinstance(rest[-1], ast.Constant | ast.List | ast.Dict):
            numbers[-1] = self._new("default", node)
        return ast.BoolOp(node.op, [self.visit(first), *map(self._reached, rest, numbers)])

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        marks = [self._yes_and_no(test) for test in node.ifs]
        self.generic_visit(node)
        # `reach` returns None, so the condition stays as true or as false as it was
        node.ifs = [
            ast.IfExp(test, ast.UnaryOp(ast.Not(), _call("reach", yes)), _call("reach", no))
            for (yes, no), test in zip(marks, node.ifs, strict=True)
        ]
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        numbers = [self._new("test", node) for _ in node.ops]
        self.generic_visit(node)
        operands = [node.left, *node.comparators]
        for at, (number, operator) in enumerate(zip(numbers, node.ops, strict=True)):
            if isinstance(operator, ast.Lt | ast.LtE | ast.Gt | ast.GtE):
                operands[at] = _call("left", number, operands[at])
                operands[at + 1] = _call("right", number, operands[at + 1])
            elif isinstance(operator, ast.In | ast.NotIn):
                operands[at] = _call("left", number, operands[at])
                operands[at + 1] = _call("within", number, operands[at + 1])
        node.left, *node.comparators = operands
        return _call("test", numbers[0], node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        name = node.func.attr if isinstance(node.func, ast.Attribute) else ""
        if name in _SEARCHES:
            return _call("search", self._new("search", node), self.generic_visit(node))
        if name not in _CALLS:
            return self.generic_visit(node)
        number = self._new(_CALLS[name], node)
        self.generic_visit(node)
        call = _call(_CALLS[name], number, node.func, *node.args)
        call.keywords = node.keywords
        return call


def _call(probe: str, *arguments: Any) -> ast.Call:
    # `reach` only leaves its mark, so it is a set's own `add`
    name = "thread.reach" if probe == "reach" else probe
    return ast.Call(ast.parse(f"_opwright_probes.{name}", mode="eval").body, list(arguments), [])
