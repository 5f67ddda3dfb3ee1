"""How many chunks are under way. A call that is slow holds up its own chunk, and no others."""

import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import partial

from opwright.runner.chunks import Chunk
from opwright.runner.plan import Step
from opwright.runner.supervisor import Serve
from opwright.sandbox.calls import Question, Server

MORE_LANES, _LOOK_SECONDS = 16, 0.02
# the time in which a new worker should have begun to ask
_STARTING_SECONDS = 0.5
# how far the run may get ahead of its oldest unfinished chunk
_CHUNKS_AHEAD, _BYTES_AHEAD = 512, 64 << 20


class Lanes:
    """For plain operators: one for each worker, and enough chunks in hand to keep them busy."""

    def __init__(self, workers: int) -> None:
        self._workers = self.most = workers

    def must_finish_first(self, pending: deque[Future[Chunk]]) -> bool:
        """Blocks until either the oldest chunk is to be taken, or there is room for a new one."""
        return len(pending) > 3 * self._workers or pending[0].done()


class WaitingLanes(Lanes):
    """For operators that wait on a model: one more is opened whenever it is short of calls."""

    def __init__(self, workers: int, concurrency: int) -> None:
        super().__init__(workers)
        self.most = workers + min(concurrency, MORE_LANES)
        self._concurrency = concurrency
        # when each call that has no answer yet was asked
        self._asked: dict[Future[str], float] = {}
        self._running: set[Future[Chunk]] = set()
        self._sizes: dict[Future[Chunk], int] = {}
        self._busy_until, self._has_failed = 0.0, False

    def watching(self, serve: Serve) -> Serve:
        def ask(server: Server, question: Question) -> Future[str]:
            self._asked[answer := server(question)] = time.monotonic()
            self._busy_until = min(self._busy_until, time.monotonic() + 2 * _LOOK_SECONDS)
            answer.add_done_callback(self._asked.pop)
            return answer

        def watched(step: Step, identity: Callable[[int], str]) -> Server:
            return partial(ask, serve(step, identity))

        return watched

    def must_finish_first(self, pending: deque[Future[Chunk]]) -> bool:
        self._running |= {pending[-1]} - self._sizes.keys()
        while not pending[0].done():
            for future in [future for future in self._running if future.done()]:
                self._running.remove(future)
                self._has_failed |= bool(future.exception())
                self._sizes[future] = 0 if future.exception() else len(future.result().body)
            is_far = len(pending) > _CHUNKS_AHEAD or sum(self._sizes.values()) > _BYTES_AHEAD
            if is_far or self._has_failed:
                break
            if len(self._running) < self._workers or self._is_short_of_calls():
                self._busy_until = time.monotonic() + _STARTING_SECONDS
                return False
            wait(self._running, _LOOK_SECONDS, FIRST_COMPLETED)
        self._running.discard(pending[0])
        self._sizes.pop(pending[0], None)
        return True

    def _is_short_of_calls(self) -> bool:
        now, asked = time.monotonic(), list(self._asked.values())
        if len(self._running) >= self.most or now < self._busy_until:
            return False
        # calls that are answered at once, from the journal, are no reason for more processes
        return 0 < len(asked) < self._concurrency and now - min(asked) > 5 * _LOOK_SECONDS
