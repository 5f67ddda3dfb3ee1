"""The parent's books on the model calls that a worker has asked for."""

from collections import Counter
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


class Calls:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._open: list[tuple[channel.Ask, list[Future[str]]]] = []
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
        self._open.append((ask, futures))

    def finished(self) -> list[channel.Answer]:
        answers, still_open = [], []
        for ask, futures in self._open:
            try:
                texts = [future.result() for future in futures if future.done()]
            except DeclinedError as reason:
                self.declined.setdefault(ask.row, str(reason))
                answers.append(channel.Answer(ask.id, [], str(reason)))
                continue
            if len(texts) == len(futures):
                answers.append(channel.Answer(ask.id, texts))
            else:
                still_open.append((ask, futures))
        self._open = still_open
        return answers

    def waiting_rows(self) -> set[int]:
        return {ask.row for ask, _ in self._open}
