"""Library operators as `match` and `library` print them. Light on imports."""

from typing import Any

from opwright.library.builtin import Reference
from opwright.text import printable


def summary(reference: Reference) -> dict[str, Any]:
    return {
        "name": reference.name,
        "description": reference.description,
        "description_zh": reference.description_zh,
        "base": reference.base,
        "categories": reference.categories,
        "built_in": reference.path is None,
    }


def print_lines(references: list[Reference], labels: list[str]) -> None:
    names = [f"{r.name} (yours)" if r.path else r.name for r in references]
    name_width, label_width = (max(map(len, texts), default=0) for texts in (names, labels))
    for name, label, reference in zip(names, labels, references, strict=True):
        print(printable(f"{name:<{name_width}}  {label:<{label_width}}  {reference.description}"))
