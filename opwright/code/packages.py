"""The packages that an operator's source needs, told from its imports."""

import ast
import sys
from collections.abc import Iterator
from importlib.metadata import packages_distributions
from pathlib import Path

from opwright.code import syntax
from opwright.operators.packages import DISTRIBUTIONS

_SHARED = "opwright.operators.text."


def packages_needed(source: str) -> list[str]:
    """By the names that install them, with those of the library's shared code that it imports."""
    return distributions_of({name.partition(".")[0] for name in _imported(source)} - {"opwright"})


def distributions_of(modules: set[str]) -> list[str]:
    outside = modules - sys.stdlib_module_names
    # looking through what is installed takes a third of a second
    installed = packages_distributions() if outside - DISTRIBUTIONS.keys() else {}
    return sorted({DISTRIBUTIONS.get(name) or installed.get(name, [name])[0] for name in outside})


def _imported(source: str) -> Iterator[str]:
    for node in ast.walk(syntax.parse(source) or ast.Pass()):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module
            if node.module.startswith(_SHARED):
                file = (
                    Path(__file__).parents[2].joinpath(*node.module.split(".")).with_suffix(".py")
                )
                yield from _imported(file.read_text(encoding="utf-8")) if file.is_file() else ()
