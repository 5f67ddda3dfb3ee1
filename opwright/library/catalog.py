"""Reads the reference operators as text. Listing and matching never run their code."""

import ast
import difflib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from opwright.code import syntax
from opwright.errors import InputError

CATEGORIES = (
    *("Default", "filter", "mapper", "aggregator"),
    *("reasoning", "agentic_rag", "knowledge_cleaning"),
)


@dataclass(frozen=True)
class Reference:
    """All but the first four fields come from the file's ABOUT."""

    name: str
    base: str
    description: str
    # without ABOUT, so that the sandbox never sees the expected outputs
    source: str
    description_zh: str
    categories: list[str]
    # how users ask for it; the first in each language fits its defaults, and is shown to the model
    requests: list[str]
    requests_zh: list[str]
    # {"input", "output"}, with "options" for the constructor and "answers" from a model
    examples: list[dict[str, Any]]


@cache
def references() -> dict[str, Reference]:
    files = sorted((Path(__file__).parent / "operators").glob("[a-z]*.py"))
    return {file.stem: _read(file) for file in files}


def category_named(name: str) -> str:
    for category in CATEGORIES:
        if category.casefold() == name.strip().casefold():
            return category
    raise InputError(f"There is no category {name[:60]!r}. Choose from: {', '.join(CATEGORIES)}.")


def suggest_names(name: str) -> str:
    near = difflib.get_close_matches(name, references(), 3)
    return f"The library has {', '.join(near)}." if near else "Check the path."


def _read(file: Path) -> Reference:
    text = file.read_text(encoding="utf-8")
    tree = ast.parse(text)
    cls, about = syntax.operator_class(tree), tree.body[-1]
    assert cls and isinstance(about, ast.Assign), f"{file.name} must end with ABOUT"
    source = "\n".join(text.split("\n")[: about.lineno - 1]).rstrip() + "\n"
    description = (ast.get_docstring(cls) or "").partition("\n\n")[0].replace("\n", " ")
    base = syntax.base_names(cls)[0]
    return Reference(file.stem, base, description, source, **ast.literal_eval(about.value))
