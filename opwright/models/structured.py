"""Has the service itself keep an answer to a schema, where it can. The worker still checks it."""

import json
from contextlib import suppress
from typing import Any

from opwright.models.prices import listing_of
from opwright.models.providers import LOCAL_PREFIX

_FIELD = "answer"
_SCALARS = ("string", "integer", "number", "boolean", "null")
# these change which values fit, and cannot simply be left out
_UNSUPPORTED = ("$ref", "allOf", "anyOf", "oneOf", "patternProperties", "prefixItems")
_MAX_DEPTH = 5


def response_format(schema: object, parameters: dict[str, Any]) -> dict[str, Any] | None:
    """None where the model is known to lack it, or the schema cannot be put in the strict form."""
    if "response_format" in parameters or str(parameters["model"]).startswith(LOCAL_PREFIX):
        return None
    listing = listing_of(parameters)
    # servers like llama.cpp, vLLM and Ollama have it for every model, and are in no list
    is_hosted = listing.get("input_cost_per_token") and not parameters.get("api_base")
    if is_hosted and not listing.get("supports_response_schema"):
        return None
    # the services take only an object
    whole = _strict({"type": "object", "properties": {_FIELD: schema}, "required": [_FIELD]}, 0)
    if not whole:
        return None
    return {"type": "json_schema", "json_schema": {"name": _FIELD, "strict": True, "schema": whole}}


def unwrapped(text: str, schema: dict[str, Any]) -> str:
    """A server that ignores the format answers as the prompt says, which needs no change."""
    with suppress(ValueError, RecursionError):
        value = json.loads(text)
        if isinstance(value, dict) and list(value) == [_FIELD]:
            # the schema's own one field may have that name too
            if schema.get("type") == "object" and not isinstance(value[_FIELD], dict):
                return text
            return json.dumps(value[_FIELD], ensure_ascii=False)
    return text


def _strict(schema: object, depth: int) -> dict[str, Any] | None:
    """Only the keywords that all services take. `schema` is generated code's, so it may be any."""
    if not isinstance(schema, dict) or depth > _MAX_DEPTH or any(k in schema for k in _UNSUPPORTED):
        return None
    kind, choices = schema.get("type"), schema.get("enum")
    if choices is not None:
        kinds = {type(choice) for choice in choices} if isinstance(choices, list) else set()
        name = "string" if kinds == {str} else "integer" if kinds == {int} else ""
        return {"type": name, "enum": choices} if name else None
    if kind == "array":
        items = _strict(schema.get("items"), depth + 1)
        return items and {"type": kind, "items": items}
    if kind == "object":
        fields, required = schema.get("properties"), schema.get("required")
        if not (fields and isinstance(fields, dict) and isinstance(required, list)):
            return None
        strict = {name: _strict(field, depth + 1) for name, field in fields.items()}
        if not all(strict.values()) or sorted(map(str, required)) != sorted(strict):
            return None
        closed = {"required": list(strict), "additionalProperties": False}
        return {"type": kind, "properties": strict, **closed}
    kinds_named = kind if isinstance(kind, list) else [kind]
    return {"type": kind} if all(name in _SCALARS for name in kinds_named) else None
