"""Values and prose as Python source, so that they stay data."""

import ast
import json
import textwrap
from typing import Any

from opwright.text import printable


def literal(value: Any) -> str:
    if isinstance(value, str):
        text = repr(value)
        return f'"{text[1:-1]}"' if text[0] == "'" and '"' not in value else text
    if isinstance(value, dict):
        return "{" + ", ".join(f"{literal(k)}: {literal(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, tuple):
        items = ", ".join(map(literal, value))
        return f"({items},)" if len(value) == 1 else f"({items})"
    if isinstance(value, set):
        return "{" + ", ".join(sorted(map(literal, value))) + "}" if value else "set()"
    # unlike repr, this can spell an infinity
    return ast.unparse(ast.Constant(value))


def prose(text: str) -> str:
    """Text for the inside of a docstring."""
    lines = "\n".join(textwrap.wrap(printable(" ".join(text.split())), 96))
    return lines.replace("\\", "\\\\").replace('"""', r"\"\"\"")


def as_json(value: Any) -> Any:
    """The value as a form holds it. Raises for one that JSON would change."""
    stored = json.loads(json.dumps(value, allow_nan=False, ensure_ascii=False).encode())
    if isinstance(value, dict) and list(stored) != list(value):
        raise ValueError("its keys are not text")
    return stored


def fits_json(value: Any) -> bool:
    try:
        as_json(value)
    except (TypeError, ValueError):
        return False
    return True
