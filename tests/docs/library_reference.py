"""Writes docs/library-reference.md from the library's operators."""

from opwright.authoring.steps.reuse import signature
from opwright.library.builtin import built_in
from opwright.operators.contract import METHODS

OPENING = """# Library reference

<!-- Generated from the operators. Change those, and run `make docs`. -->

These are the built-in operators, with their arguments and defaults (`...` is a long one).
`opwright library show NAME` prints an operator's source, and [The library](library.md) says how to
use them. A new one is [one file](architecture.md#an-operator).

| Name | What it does | Method | Categories | Arguments |
|---|---|---|---|---|"""


def row_of(operator):
    method = "query" if operator.is_table else METHODS[operator.base]
    arguments = signature(operator).replace("|", "\\|")
    cells = [f"`{operator.name}`", operator.description, method, ", ".join(operator.categories)]
    return f"| {' | '.join(cells)} | {arguments and f'`{arguments}`'} |"


def render():
    return "\n".join([OPENING, *map(row_of, built_in().values())]) + "\n"
