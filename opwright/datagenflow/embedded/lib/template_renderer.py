import json
from typing import Any

from jinja2 import StrictUndefined
from jinja2.sandbox import SandboxedEnvironment


def _truncate(text: str, length: int = 100) -> str:
    return f"{text[:length]}..." if len(text) > length else text


_jinja = SandboxedEnvironment(undefined=StrictUndefined)
_jinja.filters["tojson"] = lambda value: json.dumps(value, indent=2)
_jinja.filters["truncate"] = _truncate


def render_template(template_str: str, context: dict[str, Any]) -> str:
    try:
        return _jinja.from_string(template_str).render(context)
    except Exception as error:
        raise ValueError(f"the template cannot be rendered: {error}") from error
