"""Calls and tokens."""

from typing import Any

from pydantic import BaseModel


class Usage(BaseModel):
    calls: int = 0
    # cached tokens are not part of input_tokens, so the three add up to the total
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{name: value + getattr(other, name) for name, value in self})

    def __sub__(self, other: "Usage") -> "Usage":
        return Usage(**{name: value - getattr(other, name) for name, value in self})


def usage_of(response: Any) -> Usage:
    def number(holder: Any, name: str) -> int:
        value = getattr(holder, name, 0)
        return max(value, 0) if isinstance(value, int) else 0

    usage = getattr(response, "usage", None)
    prompt, output = number(usage, "prompt_tokens"), number(usage, "completion_tokens")
    # litellm counts cached tokens within prompt_tokens, and DataGenFlow adds the two up
    cached = min(number(getattr(usage, "prompt_tokens_details", None), "cached_tokens"), prompt)
    return Usage(calls=1, input_tokens=prompt - cached, output_tokens=output, cached_tokens=cached)
