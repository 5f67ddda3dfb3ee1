"""Renders a built-in prompt, or the template that a user put in its place."""

from pathlib import Path
from typing import Any

from jinja2 import FileSystemLoader, StrictUndefined
from jinja2.sandbox import ImmutableSandboxedEnvironment

from opwright.errors import InputError
from opwright.helper_process import ExhaustedError, call_in_process
from opwright.text import cut, encodable

MAX_PROMPT_CHARACTERS = 100_000
_CPU_SECONDS, _MEMORY_BYTES = 2, 512 << 20
_TOO_LONG = f"it is over {MAX_PROMPT_CHARACTERS:,} characters long"
_TOO_COSTLY = "it takes too much time or memory"

_jinja = ImmutableSandboxedEnvironment(
    loader=FileSystemLoader(Path(__file__).parent / "prompts"),
    undefined=StrictUndefined,
    trim_blocks=True,
)


def render(custom: str, name: str, values: dict[str, Any]) -> str:
    if not custom.strip():
        return _jinja.get_template(f"{name}.j2").render(values).strip()
    if len(custom) > MAX_PROMPT_CHARACTERS:
        raise _refusal(_TOO_LONG, values)
    # jinja's sandbox guards attributes, but neither nested loops nor 9 ** 9 ** 9
    try:
        return call_in_process(
            _render_custom, custom, values, cpu_seconds=_CPU_SECONDS, memory_bytes=_MEMORY_BYTES
        )
    except ExhaustedError:
        raise _refusal(_TOO_COSTLY, values) from None


def _render_custom(custom: str, values: dict[str, Any]) -> str:
    try:
        text = _jinja.from_string(custom).render(values).strip()
    except MemoryError:
        raise _refusal(_TOO_COSTLY, values) from None
    # a template can make any filter or method raise whatever that one raises
    except Exception as error:
        raise _refusal(cut(str(error), 300), values) from None
    if len(text) > MAX_PROMPT_CHARACTERS:
        raise _refusal(_TOO_LONG, values)
    return encodable(text)


def _refusal(problem: str, values: dict[str, Any]) -> InputError:
    return InputError(
        f"The prompt option cannot be rendered: {problem}. It may use {', '.join(values)}. "
        "Clear it to use the built-in prompt."
    )
