"""Calls, tokens and dollars."""

from typing import Any

from pydantic import BaseModel, Field

from opwright.models.prices import Price


class Usage(BaseModel):
    calls: int = 0
    # cached tokens are not part of input_tokens, so the three add up to the total
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    # what is known of the cost, and of how many calls. Results give it beside their usage
    dollars: float = Field(default=0.0, exclude=True, repr=False)
    priced_calls: int = Field(default=0, exclude=True, repr=False)

    @property
    def cost(self) -> float | None:
        """In US dollars. None if that of any call is not known."""
        return round(self.dollars, 9) if self.priced_calls == self.calls else None

    def costing(self, cost: float | None) -> "Usage":
        """For one that was stored, and so has lost its cost."""
        known = {"dollars": cost, "priced_calls": self.calls}
        return self if cost is None else self.model_copy(update=known)

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{name: value + getattr(other, name) for name, value in self})

    def __sub__(self, other: "Usage") -> "Usage":
        return Usage(**{name: value - getattr(other, name) for name, value in self})


def usage_of(response: Any, price: Price | None) -> Usage:
    def number(holder: Any, name: str) -> int:
        value = getattr(holder, name, 0)
        return max(value, 0) if isinstance(value, int) else 0

    usage = getattr(response, "usage", None)
    prompt, output = number(usage, "prompt_tokens"), number(usage, "completion_tokens")
    # litellm counts cached tokens within prompt_tokens, and DataGenFlow adds the two up
    cached = min(number(getattr(usage, "prompt_tokens_details", None), "cached_tokens"), prompt)
    tokens = Usage(
        calls=1, input_tokens=prompt - cached, output_tokens=output, cached_tokens=cached
    )
    # a reply with no counts was not free, unless the model is
    if price and (prompt or not price.of(1, 1)):
        written = min(number(usage, "cache_creation_input_tokens"), prompt - cached)
        tokens.dollars, tokens.priced_calls = price.of(prompt - cached, output, cached, written), 1
    return tokens
