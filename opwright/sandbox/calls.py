"""The parent's books on the model calls that a worker has asked for."""

from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass

from opwright.sandbox import channel


@dataclass(frozen=True)
class Question:
    # the row's place in its chunk, or -1 in a stream or a constructor
    row: int
    prompt: str
    system_prompt: str
    # how often this row has asked the same before: each asking deserves an answer of its own
    repeat: int


class DeclinedError(Exception):
    """Fails the row that asked. Any other error from the server ends the whole run."""


Server = Callable[[Question], "Future[str]"]


@dataclass(eq=False)
class _PendingCall:
    ask: channel.Ask
    futures: list[Future[str]]
    left: int


class Calls:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._pending: list[_PendingCall] = []
        # filled from other threads, so that a thousand calls that wait cost nothing to watch
        self._ended: deque[tuple[_PendingCall, Future[str]]] = deque()
        self._repeats: Counter[tuple[int, int]] = Counter()
        # kept here and not in the worker, so that no operator can turn a refusal into a value
        self.declined: dict[int, str] = {}

    def start(self, ask: channel.Ask) -> None:
        if not ask.prompts:
            raise channel.ChannelError("a model call with no prompt")
        futures = []
        for prompt in ask.prompts:
            key = (ask.row, hash((prompt, ask.system_prompt)))
            futures.append(
                self._server(Question(ask.row, prompt, ask.system_prompt, self._repeats[key]))
            )
            self._repeats[key] += 1
        self._pending.append(call := _PendingCall(ask, futures, len(futures)))
        for future in futures:
            future.add_done_callback(lambda done: self._ended.append((call, done)))

    def finished(self) -> list[channel.Answer]:
        answers = []
        while self._ended:
            call, future = self._ended.popleft()
            if not call.left:
                continue
            try:
                future.result()
                call.left -= 1
                if call.left:
                    continue
                answers.append(channel.Answer(call.ask.id, [f.result() for f in call.futures]))
            except DeclinedError as reason:
                call.left = 0
                self.declined.setdefault(call.ask.row, str(reason))
                answers.append(channel.Answer(call.ask.id, [], str(reason)))
            self._pending.remove(call)
        return answers

    def waiting_rows(self) -> set[int]:
        return {call.ask.row for call in self._pending}

    def waiting_calls(self) -> int:
        return sum(call.left for call in self._pending)
