"""A value as a person types it: JSON where it can be read as JSON, and otherwise text."""

import json
from contextlib import suppress
from typing import Any

from opwright.errors import InputError
from opwright.text import printable, show


def typed_value(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text, parse_constant=int)
    if text.startswith(('"', "[", "{")):
        raise InputError(
            f"{show(text, 80)} starts like JSON but is not. Put text in double quotes."
        )
    return text


def as_typed(value: Any) -> str:
    """Text has no quotes, unless it would be misread or have unseen ends without them."""
    if isinstance(value, str) and value and printable(value.strip()) == value:
        with suppress(InputError):
            if typed_value(value) == value:
                return value
    return printable(json.dumps(value, ensure_ascii=False))
