"""Reads the built-in operators as text. Listing and matching never run their code."""

import ast
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from opwright.code import syntax
from opwright.code.copying import with_defaults
from opwright.errors import InputError

CATEGORIES = (
    *("Default", "filter", "mapper", "aggregator"),
    *("reasoning", "agentic_rag", "knowledge_cleaning"),
)


@dataclass(frozen=True)
class Reference:
    """For a built-in, the fields from `description_zh` to `examples` come from its ABOUT."""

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
    # {"input", "output"}, with the constructor's "options", side "tables" and a model's "answers"
    examples: list[dict[str, Any]]
    # the user's own only: its file, and the arguments that it was given as --file
    path: Path | None = None
    files: tuple[str, ...] = ()

    @property
    def is_table(self) -> bool:
        return syntax.is_table_operator(self.source)

    @property
    def needed_files(self) -> tuple[str, ...]:
        return self.files or tuple(self.examples[0].get("tables", ()) if self.examples else ())

    @property
    def sample_options(self) -> dict[str, Any]:
        """Its first example's. Only one that needs a list or the like of its user has any."""
        return dict(self.examples[0].get("options", {})) if self.examples else {}

    def ready_to_run(self) -> "Reference":
        """With those as its defaults, which is how its first request describes it."""
        if not (options := self.sample_options):
            return self
        examples = [
            {key: value for key, value in e.items() if (key, value) != ("options", options)}
            for e in self.examples
        ]
        return replace(self, source=with_defaults(self.source, options), examples=examples)


class _BuiltIn(Mapping[str, Reference]):
    """Parses an operator when it is first asked for: `apply` needs one of them, or none."""

    def __init__(self) -> None:
        files = sorted((Path(__file__).parent / "operators").glob("[a-z]*.py"))
        self._files = {file.stem: file for file in files}

    def __getitem__(self, name: str) -> Reference:
        return _read(self._files[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)


@cache
def built_in() -> Mapping[str, Reference]:
    return _BuiltIn()


def recipes() -> dict[str, Path]:
    """Job files to copy and adapt, by name."""
    return {file.stem: file for file in sorted((Path(__file__).parent / "recipes").glob("*.yaml"))}


def category_named(name: str) -> str:
    for category in CATEGORIES:
        if category.casefold() == name.strip().casefold():
            return category
    raise InputError(f"There is no category {name[:60]!r}. Choose from: {', '.join(CATEGORIES)}.")


@cache
def _read(file: Path) -> Reference:
    text = file.read_text(encoding="utf-8")
    tree = syntax.parse_or_raise(text)
    cls, about = syntax.operator_class(tree), tree.body[-1]
    assert cls and isinstance(about, ast.Assign), f"{file.name} must end with ABOUT"
    source = "\n".join(text.split("\n")[: about.lineno - 1]).rstrip() + "\n"
    description = (ast.get_docstring(cls) or "").partition("\n\n")[0].replace("\n", " ")
    base = syntax.base_of(source)
    return Reference(file.stem, base, description, source, **ast.literal_eval(about.value))
