"""Keeps model calls from starting in a bunch."""

from collections import deque

# about what one call costs in CPU time; calls further apart than this do not meet
_WIDEST_GAP_SECONDS = 0.015


class Pace:
    """Calls that start together take turns at every step of litellm's work, so each waits for
    all the others, and they end together and do it again. Once spread out they stay so.
    """

    def __init__(self, concurrency: int) -> None:
        self._concurrency = concurrency
        self._recent: deque[float] = deque(maxlen=32)
        self._next = 0.0

    def took(self, seconds: float) -> None:
        self._recent.append(seconds)

    def delay(self, now: float) -> float:
        """Books the next start, and says how long that is from now."""
        # under the gap that even the fastest calls would leave, so it never limits the rate
        gap = 0.9 * min(self._recent, default=0.0) / self._concurrency
        start = max(now, self._next)
        self._next = start + min(gap, _WIDEST_GAP_SECONDS)
        return start - now
