"""Renders a built-in prompt, or the template that a user put in its place."""

from pathlib import Path
from typing import Any

from jinja2 import FileSystemLoader, StrictUndefined, TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from opwright.errors import InputError

_jinja = ImmutableSandboxedEnvironment(
    loader=FileSystemLoader(Path(__file__).parent / "prompts"),
    undefined=StrictUndefined,
    trim_blocks=True,
)


def render(custom: str, name: str, values: dict[str, Any]) -> str:
    if not custom.strip():
        return _jinja.get_template(f"{name}.j2").render(values).strip()
    try:
        return _jinja.from_string(custom).render(values).strip()
    except (TemplateError, ArithmeticError, TypeError, ValueError) as error:
        raise InputError(
            f"The prompt option cannot be rendered: {error}. It may use {', '.join(values)}. "
            "Clear it to use the built-in prompt."
        ) from None
