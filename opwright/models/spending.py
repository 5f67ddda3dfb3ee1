"""`--max-cost`: no call starts unless the most that it can cost still fits."""

import threading
import time
from dataclasses import dataclass, field
from typing import Any

from opwright.errors import CostLimitError, InputError
from opwright.models.prices import Price, listing_of, price_of
from opwright.models.services import options_in
from opwright.text import dollars

# a reply needs a bound, or its cost has none
_REPLY_TOKENS, _REPLY_TOKENS_IF_UNLISTED, _FEWEST_REPLY_TOKENS = 16384, 4096, 16
_LIMITS = ("max_tokens", "max_completion_tokens")
_ALL_LIMITS = (*_LIMITS, "max_output_tokens", "max_new_tokens", "n_predict", "num_predict")
# each of so many replies is billed
_COUNTS = ("n", "best_of", "candidate_count", "candidateCount")
# they bring in other models, or work that is not billed at the rates for text
_UNBOUNDED = (
    *("fallbacks", "context_window_fallback_dict", "models", "audio", "prediction", "tools"),
    *("mcp_servers", "plugins", "web_search_options", "search_parameters", "enable_search"),
)
# on a cluster, a claim that is this old may be a dead worker's, and so never be settled
_PATIENCE_SECONDS = 300


@dataclass(frozen=True)
class Bounds:
    """How large a request and its reply can be. It holds no prompt or key, so it may travel."""

    # no token is shorter than a byte
    prompt_bytes: int
    reply_tokens: int
    replies: int = 1
    # what the model has been seen to bill beyond the limit, as some do for reasoning
    overrun: int = 0


@dataclass(frozen=True)
class Claim:
    """Money that is set aside while one request is in flight."""

    dollars: float
    # the longest reply that keeps within that
    reply_tokens: int
    # the reply has less room than it would have had with more money left
    is_tight: bool = False
    made: float = field(default_factory=time.monotonic)


class Spending:
    def __init__(self, limit: float, spent: float = 0.0) -> None:
        self.limit, self.spent = limit, spent
        self._claims: list[Claim] = []
        # the most tokens that a service has added to a prompt; None before the first reply
        self._added: int | None = None
        self._longest_reply = _FEWEST_REPLY_TOKENS
        self._lock = threading.Lock()

    def claim(self, bounds: Bounds, price: Price) -> Claim | None:
        """None means to wait for the calls in flight."""
        reply = bounds.reply_tokens
        with self._lock:
            left = self.limit - self.most_spent()
            prompt = bounds.prompt_bytes + (self._added or 0)

            def most(reply: int) -> float:
                output = reply * bounds.replies + bounds.overrun
                return price.of(prompt, output, cache_written=prompt)

            if self._awaits_a_reply() and (most(reply) > left or self._added is None):
                return None
            if is_tight := most(reply) > left:
                a_token = most(1) - most(0)
                reply = int((left - most(0)) / a_token) if a_token else 0
                if reply < min(self._longest_reply, bounds.reply_tokens) or reply <= 0:
                    raise self.reached()
            self._claims.append(Claim(most(reply), reply, is_tight))
            return self._claims[-1]

    def settle(self, claim: Claim, cost: float) -> None:
        with self._lock:
            self._claims.remove(claim)
            self.spent += cost

    def note(self, added_tokens: int, reply_tokens: int) -> None:
        self._added = max(self._added or 0, added_tokens)
        self._longest_reply = max(self._longest_reply, reply_tokens)

    def most_spent(self) -> float:
        return self.spent + sum(claim.dollars for claim in self._claims)

    def reached(self) -> CostLimitError:
        return CostLimitError(
            f"Stopped at the cost limit of {dollars(self.limit)}: {dollars(self.spent)} is spent, "
            "and the next call could pass it."
        )

    def _awaits_a_reply(self) -> bool:
        return bool(self._claims) and time.monotonic() - self._claims[-1].made < _PATIENCE_SECONDS


def bounds_of(parameters: dict[str, Any], prompt_bytes: int, overrun: int) -> Bounds:
    replies = max(_numbers(parameters, _COUNTS), default=1)
    return Bounds(prompt_bytes, _reply_tokens(parameters), replies, overrun)


def within(parameters: dict[str, Any], claim: Claim) -> dict[str, Any]:
    """With every limit on the reply lowered to the claim's, since a service may heed any one."""
    if not (most := claim.reply_tokens):
        return parameters

    def lowered(options: dict[str, Any]) -> dict[str, Any]:
        limits = options.keys() & _ALL_LIMITS
        return options | {name: min([most, *_numbers(options, (name,))]) for name in limits}

    result = lowered(parameters)
    if isinstance(body := result.get("extra_body"), dict):
        result["extra_body"] = lowered(body)
    return result if result.keys() & _LIMITS else result | {_LIMITS[0]: most}


def require_bounded(parameters: dict[str, Any], model: str, remedy: str) -> None:
    """`remedy` is for a model with no known price."""
    if price_of(parameters) is None:
        raise InputError(
            f"--max-cost needs the price of {model}, which litellm does not list. {remedy}"
        )
    options = options_in(parameters)
    for name in _UNBOUNDED:
        if options.get(name) not in (None, False, []):
            raise InputError(
                f"--max-cost cannot tell what a call with the model option {name} may cost. "
                "Leave out one of the two."
            )


def how_to_price(flag: str) -> str:
    return (
        f"Give it in dollars a token: {flag} input_cost_per_token=1e-6 "
        f"{flag} output_cost_per_token=4e-6."
    )


def _numbers(parameters: dict[str, Any], names: tuple[str, ...]) -> list[int]:
    """The values of those options that are above 0. Some servers take "4" or 4.0 for 4."""
    values = (str(options_in(parameters).get(name)).removesuffix(".0") for name in names)
    return [int(value) for value in values if value.isdecimal() and int(value)]


def _reply_tokens(parameters: dict[str, Any]) -> int:
    if "messages" not in parameters:
        return 0
    if given := _numbers(parameters, _ALL_LIMITS):
        return max(given)
    listed = listing_of(parameters).get("max_output_tokens")
    return min(listed, _REPLY_TOKENS) if isinstance(listed, int) else _REPLY_TOKENS_IF_UNLISTED
