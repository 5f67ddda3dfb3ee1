"""What a mend is, and how one brings its helper function into the code."""

import ast
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from opwright.code import syntax
from opwright.code.imports import with_missing_names

MENDED = "A step was added to the model's code, so that it passes its check"
# how the docstring of each added function starts
ADDED = "Added to match the examples: "


@dataclass(frozen=True)
class Mend:
    code: str
    # what each added step does
    steps: tuple[str, ...] = ()
    # the same step in fewer places, to be preferred if that passes too
    narrower: Callable[[], Iterable["Mend"]] = tuple
    # the same step with more guessing, for when this one misses an example
    looser: "Mend | None" = None

    @property
    def note(self) -> str:
        return f"{MENDED}: {'; '.join(self.steps)}. The examples may not show all that it changes."


def earlier_notes(code: str) -> list[str]:
    """For code that was mended in another run: the warning is gone, but its functions remain."""
    tree = syntax.parse(code)
    functions = [node for node in tree.body if isinstance(node, ast.FunctionDef)] if tree else []
    texts = [ast.get_docstring(node) or "" for node in functions]
    steps = [text.removeprefix(ADDED).rstrip(".") for text in texts if text.startswith(ADDED)]
    return [Mend(code, tuple(steps)).note] if steps else []


def free_name(tree: ast.Module, name: str) -> str:
    taken = {getattr(node, "id", None) or getattr(node, "name", "") for node in ast.walk(tree)}
    while name in taken:
        name += "_"
    return name


def edited(code: str, nodes: list[ast.expr], change: Callable[[str], str], helper: str) -> str:
    """No node may lie inside another."""
    for node in sorted(nodes, key=lambda node: (node.lineno, node.col_offset), reverse=True):
        code = syntax.replaced(code, node, change(ast.get_source_segment(code, node) or ""))
    return with_missing_names(code, helper)
