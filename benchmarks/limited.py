"""Services with a rate limit, and a simulated run against one. No time really passes."""

import heapq
import math
import random
from collections import deque

from opwright.models.throttle import Throttle


class Bucket:
    """As OpenAI and Anthropic: the allowance comes back evenly, up to `burst` calls."""

    def __init__(self, rate: float, burst: float) -> None:
        self.rate, self.burst, self._left, self._time = rate, burst, burst, 0.0

    def wait(self, now: float) -> float:
        """0 lets the call through."""
        passed, self._time = now - (self._time or now), now
        self._left = min(self.burst, self._left + passed * self.rate)
        if self._left < 1:
            return (1 - self._left) / self.rate
        self._left -= 1
        return 0


class Window:
    """So many calls in any `seconds`, or with `fixed` in each of the clock's."""

    def __init__(self, rate: float, seconds: float, fixed: bool = False) -> None:
        self.rate, self.burst = rate, rate * seconds
        self._seconds, self._fixed, self._ends = seconds, fixed, deque[float]()

    def wait(self, now: float) -> float:
        while self._ends and self._ends[0] <= now:
            self._ends.popleft()
        if len(self._ends) >= self.burst:
            return self._ends[0] - now
        self._ends.append(now + self._seconds - (now % self._seconds if self._fixed else 0))
        return 0


def simulate(
    throttle: Throttle, service: Bucket | Window, calls: int, says_when: bool = False
) -> tuple[float, int]:
    """The seconds that it took, 16 at a time and 200 ms each, and how many were refused."""
    chance, now, left, refused = random.Random(0), 7.0, calls, 0
    flying: list[tuple[float, float, float]] = []
    while left or flying:
        free = left and len(flying) < 16
        start = now + throttle.wait(now) + 0.001 if free else math.inf
        if flying and flying[0][0] <= start:
            now, started, wait = heapq.heappop(flying)
            if wait:
                left, refused = left + 1, refused + 1
                throttle.refused(now, started, math.ceil(wait) if says_when else 0)
            else:
                throttle.answered(started, 0)
        else:
            now, left = start, left - 1
            throttle.start(now, 100)
            wait = service.wait(now)
            takes = 0.03 if wait else 0.2 * chance.uniform(0.8, 1.2)
            heapq.heappush(flying, (now + takes, now, wait))
    return now - 7, refused
