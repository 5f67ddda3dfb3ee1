"""One request through litellm: in its turn, priced, and sent again while that can help."""

import asyncio
import time
from collections import Counter
from dataclasses import dataclass
from typing import Any

from opwright.errors import CostLimitError, RefusedError
from opwright.models import retrying, slots
from opwright.models.activity import listener
from opwright.models.bookkeeping import without_bookkeeping
from opwright.models.config import LOCAL_PREFIX
from opwright.models.faults import Fault, fault_of
from opwright.models.importing import load_litellm
from opwright.models.meter import Line, Meter
from opwright.models.prices import PRICE_OPTIONS, price_of
from opwright.models.spending import within
from opwright.models.usage import Usage, usage_of

RETRIES = 3
# for a request that may have been billed
PAID_RETRIES = 1


@dataclass(frozen=True)
class Response:
    body: Any
    usage: Usage
    # of the request that was answered, without any wait for its turn
    seconds: float
    # what to raise if the reply proves cut off, where the cost limit left it little room
    if_cut_off: CostLimitError | None


async def request(
    parameters: dict[str, Any],
    model: str,
    remedy: str,
    meter: Meter,
    price_remedy: str,
    function: str = "acompletion",
) -> Response:
    """`model` is how messages name it."""
    litellm, price = load_litellm(), price_of(parameters)
    line = meter.line(model, parameters, price_remedy)
    arguments = {name: value for name, value in parameters.items() if name not in PRICE_OPTIONS}
    # litellm's own loop would retry a refused key and ignore Retry-After
    arguments |= {"max_retries": 0, "num_retries": 0, **slots.hooked()}
    retries = _Retries(line, model, remedy)
    while True:
        turn = await line.turn(parameters)
        bounded = within(arguments, turn.claim) if turn.claim else arguments
        try:
            call = getattr(litellm, function)
            body = await call(**without_bookkeeping(litellm, function, bounded))
        except Exception as error:
            fault = fault_of(error, parameters)
            line.failed(turn, fault.may_be_billed)
        except BaseException:
            line.failed(turn, may_be_billed=True)
            raise
        else:
            line.answered(turn, usage := usage_of(body, price))
            is_tight = turn.claim and turn.claim.is_tight
            limit = line.spending.reached() if line.spending and is_tight else None
            return Response(body, usage, round(time.monotonic() - turn.started, 3), limit)
        finally:
            slots.end_request(line.throttle.sets_the_pace)
        if str(parameters.get("model")).startswith(LOCAL_PREFIX):
            raise fault.error(model, remedy)
        await retries.wait(fault, turn.started)


class _Retries:
    def __init__(self, line: Line, model: str, remedy: str) -> None:
        self._throttle, self._model, self._remedy = line.throttle, model, remedy
        self._made: Counter[str] = Counter()
        self._first_refused: float | None = None

    async def wait(self, fault: Fault, started: float) -> None:
        """Raises when the fault will not pass, or not soon enough."""
        if fault.kind == "rate limit":
            self._slow_down(fault, started)
            return
        allowed = RETRIES if fault.kind == "outage" else 0
        if fault.may_be_billed:
            allowed = min(RETRIES, PAID_RETRIES)
        made = self._made["paid" if fault.may_be_billed else "free"]
        if made >= allowed or fault.wait > retrying.PATIENCE_SECONDS:
            raise fault.error(self._model, self._remedy)
        if not self._made:
            listener.get().notice(f"{self._model} is not answering; trying again.")
        self._made["paid" if fault.may_be_billed else "free"] += 1
        await asyncio.sleep(retrying.backoff(made, fault.wait))

    def _slow_down(self, fault: Fault, started: float) -> None:
        """It is the throttle that waits, for every call to this model."""
        now, throttle = time.monotonic(), self._throttle
        error = fault.error(self._model, self._remedy)
        if throttle.seconds_refused(now) + fault.wait > retrying.PATIENCE_SECONDS:
            raise RefusedError(str(error))
        if not throttle.has_refused:
            listener.get().notice(f"{self._model} is limiting requests; slowing down.")
        throttle.refused(now, started, fault.wait)
        self._first_refused = self._first_refused or now
        self._made["limited"] += 1
        # others get through, so it is this prompt that the service will not take
        has_waited = now - self._first_refused > retrying.PATIENCE_SECONDS
        if has_waited and self._made["limited"] > 10:
            raise error
