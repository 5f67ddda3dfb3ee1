"""What a model's tokens cost: as the user says, or else by the table that litellm ships."""

import math
import re
from dataclasses import dataclass
from typing import Any

from opwright.errors import InputError
from opwright.models.importing import load_litellm
from opwright.models.providers import LOCAL_PREFIX, OLLAMA, provider_at
from opwright.models.services import is_ollamas_cloud, options_in, provider_in

# litellm's own names for them. Passed on, they would enter a table that the whole process shares
PRICE_OPTIONS = _INPUT, _OUTPUT = ("input_cost_per_token", "output_cost_per_token")
_CACHE_READ, _CACHE_WRITE = "cache_read_input_token_cost", "cache_creation_input_token_cost"
_REASONING = "output_cost_per_reasoning_token"
_USUAL_TIERS = (None, "auto", "default", "standard", "standard_only", "on_demand")


@dataclass(frozen=True)
class Price:
    """In US dollars."""

    entry: dict[str, Any]
    factor: float = 1

    def of(self, fresh: int, output: int, cached: int = 0, cache_written: int = 0) -> float:
        """Tokens that were written to the cache are among the fresh ones."""
        rates = self._rates(fresh + cached)
        plain = rates[_INPUT]
        return self.factor * float(
            (fresh - cache_written) * plain
            + cache_written * max(rates.get(_CACHE_WRITE, 0), plain)
            + cached * rates.get(_CACHE_READ, plain)
            + output * rates.get(_OUTPUT, 0)
        )

    def _rates(self, prompt_tokens: int) -> dict[str, Any]:
        """Some models charge more for every token once the prompt is long."""
        rates = {_INPUT: 0} | {k: v for k, v in self.entry.items() if isinstance(v, int | float)}
        for tier in self.entry.get("tiered_pricing", ()):
            if prompt_tokens >= tier.get("range", [0])[0]:
                rates |= tier
        for name, rate in self.entry.items():
            found = re.fullmatch(r"(.+)_above_(\d+)k_tokens", name)
            if found and prompt_tokens > 1000 * int(found[2]):
                rates[found[1]] = max(rate, rates.get(found[1], 0))
        return rates


def price_of(parameters: dict[str, Any]) -> Price | None:
    given = {name: parameters[name] for name in PRICE_OPTIONS if name in parameters}
    if given:
        valid = [rate for rate in given.values() if type(rate) in (int, float)]
        if len(valid) < 2 or not all(0 <= rate < math.inf for rate in valid):
            raise InputError(f"A price is both {_INPUT} and {_OUTPUT}, in dollars, from 0 up.")
        return Price(given)
    is_own_ollama = provider_in(parameters) in OLLAMA and not is_ollamas_cloud(parameters)
    if is_own_ollama or str(parameters.get("model")).startswith(LOCAL_PREFIX):
        return Price({})
    entry = listing_of(parameters)
    tiers = entry.get("tiered_pricing") or [entry]
    is_listed = _INPUT in tiers[0] and not is_ollamas_cloud(parameters)
    return _with_options(entry, options_in(parameters)) if is_listed else None


def _with_options(entry: dict[str, Any], options: dict[str, Any]) -> Price | None:
    """None where they choose a kind of service whose rates are not listed."""
    if (tier := options.get("service_tier")) not in _USUAL_TIERS:
        if f"{_INPUT}_{tier}" not in entry:
            return None
        end = f"_{tier}"
        entry = entry | {k.removesuffix(end): v for k, v in entry.items() if k.endswith(end)}
    if options.get("enable_thinking") and _REASONING in entry:
        entry = entry | {_OUTPUT: entry[_REASONING]}
    # Anthropic multiplies all its rates
    factors, speed = entry.get("provider_specific_entry", {}), options.get("speed")
    if speed not in _USUAL_TIERS and str(speed) not in factors:
        return None
    chosen = (speed, options.get("inference_geo"))
    return Price(entry, math.prod(factors.get(str(name), 1) for name in chosen))


def listing_of(parameters: dict[str, Any]) -> dict[str, Any]:
    """The model's entry at the provider that serves it, since others ask other prices for it."""
    # a look-up of our own, because litellm's functions may ask a server
    table, protocol = load_litellm().model_cost, provider_in(parameters)
    provider = provider_at(str(parameters.get("api_base") or "")) or protocol
    name = str(parameters.get("base_model") or parameters.get("model"))
    name = name.removeprefix(f"{protocol}/")
    bare = table.get(name, {})
    is_theirs = str(bare.get("litellm_provider")).startswith(provider)
    return dict(table.get(f"{provider}/{name}") or (bare if is_theirs else {}))
