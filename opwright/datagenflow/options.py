"""Block options as the host's form sends them: unchecked, and null or "" once cleared.

A block reads them in its constructor, so that a bad one stops a job before any token is spent.
"""

import math
from typing import Any

from opwright.errors import InputError

MODEL_HELP = {
    "model": "The model that writes the code; empty uses the default",
    "temperature": "Sampling temperature; empty leaves it to the model",
    "max_tokens": "Most tokens in a reply; empty leaves it to the model",
    "system_prompt": "Jinja2 template for the rules of an operator; empty uses the built-in one",
}
PRIVATE_HELP = "Show the models no value of the data, in this block and all that follow"
SEND_ROWS_HELP = "With private data, let the operator send rows to a model on another machine"


def text(value: Any) -> str:
    return "" if value is None else str(value)


def number(name: str, value: Any) -> float | None:
    if value is None or value == "":
        return None
    try:
        result = float(value)
    except (TypeError, ValueError, OverflowError):
        result = math.nan
    if not 0 <= result < math.inf:
        raise InputError(f"The option {name} must be a number from 0 up. Correct it, or clear it.")
    return result


def switch(name: str, value: Any, default: bool) -> bool:
    if value is None or value == "":
        return default
    if str(value).lower() not in ("true", "false"):
        raise InputError(f"The option {name} must be true or false. Correct it, or clear it.")
    return str(value).lower() == "true"


def sampling(temperature: Any, max_tokens: Any) -> dict[str, Any]:
    """Only what the user set, since some servers reject these altogether."""
    most = int(number("max_tokens", max_tokens) or 0)
    given = {"temperature": number("temperature", temperature), "max_tokens": most or None}
    chosen = {name: value for name, value in given.items() if value is not None}
    # litellm then leaves out what it knows a model to refuse, as gpt-5 does a temperature
    return chosen | {"drop_params": True} if chosen else {}
