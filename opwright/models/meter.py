"""What all the model calls of one command share: its money, and each service's pace."""

import asyncio
import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

from opwright.models.config import ModelConfig, describe_model
from opwright.models.prices import Price, price_of
from opwright.models.services import addressed
from opwright.models.spending import Claim, Spending, bounds_of, require_bounded
from opwright.models.throttle import Throttle
from opwright.models.usage import Usage

_LOOK_SECONDS = 0.02
# the tokens of a chat template around one message
_FRAME = 8


@dataclass
class Turn:
    """One request's leave to go."""

    started: float
    size: int
    guessed_tokens: int
    claim: Claim | None
    replies: int


class Meter:
    def __init__(
        self, max_cost: float | None = None, rpm: float | None = None, tpm: float | None = None
    ) -> None:
        self.spending = None if max_cost is None else Spending(max_cost)
        self._rates = rpm, tpm
        self._lines: dict[str, Line] = {}
        self._expected: dict[str, Callable[[], ModelConfig]] = {}

    def expect(self, model: Callable[[], ModelConfig], remedy: str) -> None:
        """For a model that is sure to be called: none is, if the limit would refuse this one.

        `remedy` is for its price.
        """
        self._expected[remedy] = model

    def line(self, model: str, parameters: dict[str, Any], price_remedy: str) -> "Line":
        """Services limit each model apart."""
        if model not in self._lines:
            if self.spending:
                for remedy, expected in self._expected.items():
                    given = expected().parameters()
                    require_bounded(addressed(given), describe_model(given), remedy)
                require_bounded(parameters, model, price_remedy)
            price = price_of(parameters)
            spending = self.spending if price and price.of(1, 1) else None
            self._lines[model] = Line(Throttle(*self._rates), spending, price)
        return self._lines[model]


class Line:
    """The calls to one model, which start in the order in which they came."""

    def __init__(self, throttle: Throttle, spending: Spending | None, price: Price | None) -> None:
        self.throttle, self.spending, self._price = throttle, spending, price
        self._queues: WeakKeyDictionary[object, asyncio.Lock] = WeakKeyDictionary()
        # how many more tokens calls have lately used than their size suggested
        self._surplus = 0.0
        self._overrun = 0

    async def turn(self, parameters: dict[str, Any]) -> Turn:
        size, claim, replies = _size(parameters), None, 1
        async with self._queues.setdefault(asyncio.get_running_loop(), asyncio.Lock()):
            while True:
                if not (wait := self.throttle.wait(time.monotonic())):
                    if not (self.spending and self._price):
                        break
                    bounds = bounds_of(parameters, size, self._overrun)
                    if claim := self.spending.claim(bounds, self._price):
                        replies = bounds.replies
                        break
                # a reply may shorten the wait, by using fewer tokens than was guessed
                await asyncio.sleep(min(wait, 0.25) or _LOOK_SECONDS)
            guess = max(round(size / 4 + self._surplus), 1)
            turn = Turn(time.monotonic(), size, guess, claim, replies)
            self.throttle.start(turn.started, turn.guessed_tokens)
            return turn

    def answered(self, turn: Turn, usage: Usage) -> None:
        prompt = usage.input_tokens + usage.cached_tokens
        tokens = prompt + usage.output_tokens or turn.guessed_tokens
        self._surplus += (tokens - turn.size / 4 - self._surplus) / 2
        self.throttle.answered(turn.started, tokens - turn.guessed_tokens)
        if self.spending and turn.claim:
            allowed = turn.claim.reply_tokens * turn.replies
            self._overrun = max(self._overrun, usage.output_tokens - allowed)
            reply = min(usage.output_tokens, allowed) // turn.replies
            self.spending.note(prompt - turn.size, reply)
            self.spending.settle(turn.claim, usage.cost or turn.claim.dollars)

    def failed(self, turn: Turn, may_be_billed: bool) -> None:
        if self.spending and turn.claim:
            self.spending.settle(turn.claim, turn.claim.dollars if may_be_billed else 0)


def _size(parameters: dict[str, Any]) -> int:
    """In bytes."""
    texts = [message["content"] for message in parameters.get("messages", ())]
    texts += parameters.get("input", ())
    if form := parameters.get("response_format"):
        texts.append(json.dumps(form, default=str))
    return sum(len(text.encode(errors="replace")) + _FRAME for text in texts)
