"""Calls and tokens."""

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
