"""What all the model calls of one command share: its money, and each service's pace."""

import asyncio
import json
import time
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

from opwright.models.prices import Price
from opwright.models.spending import Claim, Spending, bounds_of, require_price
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


class Meter:
    def __init__(
        self, max_cost: float | None = None, rpm: float | None = None, tpm: float | None = None
    ) -> None:
        self.spending = None if max_cost is None else Spending(max_cost)
        self._rates = rpm, tpm
        self._lines: dict[str, Line] = {}

    def line(self, model: str, price: Price | None) -> "Line":
        """Services limit each model apart."""
        if model not in self._lines:
            is_paid = self.spending and require_price(price, model).of(1, 1)
            spending = self.spending if is_paid else None
            self._lines[model] = Line(Throttle(*self._rates), spending, price)
        return self._lines[model]


class Line:
    """The calls to one model, which start in the order in which they came."""

    def __init__(self, throttle: Throttle, spending: Spending | None, price: Price | None) -> None:
        self.throttle, self.spending, self._price = throttle, spending, price
        self._queues: WeakKeyDictionary[object, asyncio.Lock] = WeakKeyDictionary()
        # how many more tokens calls have lately used than their size suggested
        self._surplus = 0.0

    async def turn(self, parameters: dict[str, Any]) -> Turn:
        size, claim = _size(parameters), None
        async with self._queues.setdefault(asyncio.get_running_loop(), asyncio.Lock()):
            while True:
                if not (wait := self.throttle.wait(time.monotonic())):
                    if not (self.spending and self._price):
                        break
                    if claim := self.spending.claim(bounds_of(parameters, size), self._price):
                        break
                # a reply may shorten the wait, by using fewer tokens than was guessed
                await asyncio.sleep(min(wait, 0.25) or _LOOK_SECONDS)
            turn = Turn(time.monotonic(), size, max(round(size / 4 + self._surplus), 1), claim)
            self.throttle.start(turn.started, turn.guessed_tokens)
            return turn

    def answered(self, turn: Turn, usage: Usage) -> None:
        prompt = usage.input_tokens + usage.cached_tokens
        tokens = prompt + usage.output_tokens or turn.guessed_tokens
        self._surplus += (tokens - turn.size / 4 - self._surplus) / 2
        self.throttle.answered(turn.started, tokens - turn.guessed_tokens)
        if self.spending and turn.claim:
            self.spending.note(prompt - turn.size, usage.output_tokens)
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
