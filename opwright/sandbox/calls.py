"""The parent's books on the model calls that a worker has asked for."""

from collections import Counter, deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass

import msgspec

from opwright.sandbox import channel
from opwright.serving import json_prompt


@dataclass(frozen=True)
class Question:
    # the row's place in its chunk, or -1 in a stream or a constructor
    row: int
    prompt: str
    system_prompt: str
    # how often this row has asked the same before, and whether it now wants another answer
    repeat: int
    wants_another: bool = False


class DeclinedError(Exception):
    """Fails the row that asked. Any other error from the server ends the whole run."""


Server = Callable[[Question], "Future[str]"]


@dataclass(eq=False)
class _PendingCall:
    ask: channel.Ask
    # taken in order, so that a thousand prompts that wait cost nothing to watch
    futures: deque[Future[str]]
    texts: list[str]


class Calls:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._pending: list[_PendingCall] = []
        self._repeats: Counter[tuple[int, int]] = Counter()
        self._rows_read = 0
        # kept here and not in the worker, so that no operator can turn a refusal into a value
        self.declined: dict[int, str] = {}

    def start(self, ask: channel.Ask) -> None:
        if not ask.prompts:
            raise channel.ChannelError("a model call with no prompt")
        futures: deque[Future[str]] = deque()
        # a stream with no more prompts than new rows is asking for each row, and not trying again
        new_rows, self._rows_read = ask.rows_read - self._rows_read, ask.rows_read
        # unless it passed over some rows, and now wants several samples for one
        wants_samples = 1 < len(ask.prompts) < new_rows and len(set(ask.prompts)) == 1
        is_for_new_rows = len(ask.prompts) <= new_rows and not wants_samples
        for prompt in _with_schema(ask) if ask.schema else ask.prompts:
            key = (ask.row, hash((prompt, ask.system_prompt)))
            repeat = self._repeats[key]
            wants_another = repeat > 0 and not is_for_new_rows
            question = Question(ask.row, prompt, ask.system_prompt, repeat, wants_another)
            futures.append(self._server(question))
            self._repeats[key] += 1
        self._pending.append(_PendingCall(ask, futures, []))

    def finished(self) -> Iterator[channel.Answer]:
        for call in list(self._pending):
            refusal = ""
            try:
                while call.futures and call.futures[0].done():
                    call.texts.append(call.futures.popleft().result())
                if call.futures:
                    continue
            except DeclinedError as reason:
                refusal = str(reason)
                self.declined.setdefault(call.ask.row, refusal)
            self._pending.remove(call)
            yield channel.Answer(call.ask.id, [] if refusal else call.texts, refusal)

    def waiting_rows(self) -> set[int]:
        return {call.ask.row for call in self._pending}

    def waiting_calls(self) -> int:
        return sum(len(call.futures) for call in self._pending)


def _with_schema(ask: channel.Ask) -> list[str]:
    try:
        schema = msgspec.json.decode(ask.schema)
    # the worker checks the answer whatever the service is told
    except (ValueError, RecursionError):
        return ask.prompts
    return [json_prompt(prompt, schema, ask.form) for prompt in ask.prompts]
