"""When the next call to one service may start. It is told the time, so it can be simulated."""

import math
from collections import deque

from opwright.models import retrying

# services count by the minute, and a call does not arrive at the very moment that it is sent
_MINUTE = 60.6
_LONGEST_PAUSE_SECONDS, _LONG_BLOCK_SECONDS, _MEMORY_SECONDS = 6, 2, 300
# fewer calls than this between two refusals say nothing exact about the limit
_ENOUGH_CALLS = 10
_MOST_PATIENCE = 4


class Throttle:
    """Keeps to the limits that the user gave, and learns the service's own from its refusals.

    That limit lies below the rate which was refused. And it lies above the rate that got through
    between two refusals, however large a burst is allowed, since both found the allowance spent.
    The factors were chosen on the simulated services of `benchmarks/limits.py`.
    """

    def __init__(self, rpm: float | None = None, tpm: float | None = None) -> None:
        self._seconds_a_call = _MINUTE / rpm if rpm else 0.0
        self._seconds_a_token = _MINUTE / tpm if tpm else 0.0
        self._next_call = self._next_tokens = self._paused_until = -math.inf
        # the starts of the latest calls that were not refused, and the number of all such calls
        self._starts: deque[float] = deque(maxlen=256)
        self._total = 0
        # the first and the latest of a run of refusals, its length, and the calls since
        self._first_refused = self._last_refused = -math.inf
        self._streak = self._accepted = 0
        self._next_goes_alone = False
        # calls a second as of then; a guess is soon raised
        self._rate, self._is_guess = math.inf, False
        # the most calls a second that ever got through between two refusals
        self._proved = 0.0
        # the rate that was last refused, and how many times longer it waits to try that again
        self._ceiling, self._patience = math.inf, 1
        # the time and the total when the last long block ended
        self._reopened = (-math.inf, 0)
        # since when calls have only been refused
        self._refusing_since: float | None = None

    @property
    def has_refused(self) -> bool:
        return self._last_refused > -math.inf

    @property
    def sets_the_pace(self) -> bool:
        return bool(self._seconds_a_call or self._seconds_a_token or self.has_refused)

    def seconds_refused(self, now: float) -> float:
        """For how long it has only refused. A page's throttle outlasts a call that was given up."""
        if now - self._last_refused > _MEMORY_SECONDS:
            self._refusing_since = None
        return now - (self._refusing_since or now)

    def wait(self, now: float) -> float:
        return max(0.0, max(self._next_call, self._next_tokens, self._paused_until) - now)

    def start(self, now: float, tokens: int) -> None:
        gap = max(self._seconds_a_call, 1 / self._rate_at(now))
        # a timer that fires a little late must not lower the rate
        self._next_call = max(self._next_call, now - min(gap / 2, 0.02)) + gap
        self._next_tokens = max(self._next_tokens, now - 0.02) + tokens * self._seconds_a_token
        if self._next_goes_alone:
            self._next_goes_alone = False
            self._paused_until = now + retrying.FIRST_WAIT_SECONDS / 2
        self._starts.append(now)
        self._accepted += 1
        self._total += 1

    def answered(self, started: float, more_tokens: int) -> None:
        """`more_tokens` is how far the guess at its start fell short; it may be negative."""
        self._next_tokens += more_tokens * self._seconds_a_token
        if self._refusing_since is None or started < self._last_refused:
            return
        if started - self._refusing_since > _LONG_BLOCK_SECONDS:
            # the service counts calls in a window, unless this was an outage that does not recur
            (before, total), now = self._reopened, self._total - self._accepted
            if started - before < _MEMORY_SECONDS and now > total:
                self._rate, self._is_guess = 0.98 * (now - total) / (started - before), False
            self._reopened = started, now
        self._refusing_since = None

    def refused(self, now: float, started: float, asked: float) -> None:
        """`asked` is the wait that the service named, or 0."""
        self._total -= 1
        if started in self._starts:
            self._starts.remove(started)
        if self._refusing_since is None:
            self._refusing_since = now
        self._next_call = max(self._next_call, now + asked)
        # it was on its way before the last refusal was known, and so is no news
        if started < self._last_refused:
            return
        self._accepted -= 1
        self._streak = 0 if self._accepted else self._streak + 1
        if self._streak or asked:
            self._proved = 0.0
        if self._accepted:
            self._learn(now)
        self._accepted, self._last_refused, self._next_goes_alone = 0, now, self._streak > 0
        if not asked:
            pause = retrying.FIRST_WAIT_SECONDS * 2.0 ** min(self._streak - 3, 10)
            self._paused_until = max(self._paused_until, now + min(pause, _LONGEST_PAUSE_SECONDS))

    def _rate_at(self, now: float) -> float:
        """It rises slowly while near the limit that was learned, and then ever faster."""
        if self._rate == math.inf or self._is_guess:
            return self._rate * 1.02 ** min(self._accepted, 1000)
        calls, seconds = self._accepted, now - self._last_refused
        rise = 0.05 * (calls / 200) ** 2 + (seconds / 600) ** 2
        return self._rate * (1 + rise / self._patience**2)

    def _learn(self, now: float) -> None:
        rate, seconds = self._rate_at(now), max(now - self._first_refused, 0.001)
        through = min(rate, self._accepted / seconds)
        is_exact = self._accepted >= _ENOUGH_CALLS
        self._is_guess = seconds > _MEMORY_SECONDS + self._accepted / self._rate
        # refused at about the same rate again, so that is the limit, and each trial has a price
        is_near = all(math.isclose(rate, other, rel_tol=0.15) for other in (through, self._ceiling))
        is_confirmed = self._accepted >= 4 * _ENOUGH_CALLS and is_near
        self._patience = min(2 * self._patience, _MOST_PATIENCE) if is_confirmed else 1
        self._ceiling = rate
        if self._is_guess:
            recent = [start for start in self._starts if now - start < _MINUTE] or [now]
            self._rate = 0.7 * len(recent) / max(now - recent[0], 1)
        elif rate < self._proved:
            # it refuses some calls at any rate, and slowing down would only end in a crawl
            self._rate = 1.5 * self._proved
        elif self._accepted <= 2:
            self._rate = max(0.8 * rate, through)
        elif is_confirmed:
            self._rate = 0.95 * rate
        else:
            # a longer step down, the less has got through
            step = min(0.92, (through / rate) ** 0.2) if is_exact else 0.92
            self._rate = max(step * rate, 0.97 * through)
        if is_exact:
            self._proved = max(self._proved, 0.9 * through)
        self._first_refused = now
