"""The worker's end of the channel, and the serving that sends model calls up it."""

import itertools
import json
import os
import threading
from queue import SimpleQueue

from opwright.operators.contract import ContractError
from opwright.sandbox import channel
from opwright.serving import JsonPrompt, Serving


class NoAnswer(BaseException):
    """Not an Exception, so that an operator's `except Exception` cannot make a value of it."""


class Link:
    def __init__(self, commands: int, replies: int, file: int) -> None:
        # the pipe for the output's file, which has no frames
        self.file = file
        self._commands = os.fdopen(commands, "rb")
        # a buffer that holds a whole frame, so that the parent is woken once for it
        self._replies = os.fdopen(replies, "wb", buffering=1 << 20)
        self._lock = threading.Lock()

    def receive(self) -> tuple[channel.Message, bytes]:
        return channel.read_frame(self._commands) or os._exit(0)

    def send(self, message: channel.Message, body: bytes | bytearray = b"") -> None:
        parts = channel.frame(message, body)
        with self._lock:
            self._replies.writelines(parts)
            self._replies.flush()


class ParentServing(Serving):
    """Answers arrive on a pipe of their own, by id, so that many rows can wait at once."""

    def __init__(self, link: Link, answers: int, slots: memoryview) -> None:
        self._link, self._slots = link, slots
        self._answers = os.fdopen(answers, "rb")
        self._waiting: dict[int, SimpleQueue[channel.Answer]] = {}
        self._ids = itertools.count()
        self.thread = threading.local()
        self.one_row_at_a_time = self.in_stream = False

    def ask(self, prompts: list[str], system_prompt: str) -> list[str]:
        texts = [text.encode(errors="replace") for text in (system_prompt, *prompts)]
        if sum(map(len, texts)) > channel.MAX_MESSAGE_BYTES // 8:
            raise ContractError("One call's prompts exceed 4 MB. Send fewer or shorter ones.")
        number = next(self._ids)
        inbox = self._waiting[number] = SimpleQueue()
        if number == 0:
            threading.Thread(target=self._deliver, daemon=True).start()
        system, *users = (text.decode() for text in texts)
        slot = getattr(self.thread, "slot", 0 if self.one_row_at_a_time else None)
        row = -1 if slot is None else self._slots[slot] - 1
        ask = channel.Ask(
            number, row, users, system, rows_read=self._slots[0] if self.in_stream else 0
        )
        if isinstance(first := prompts[0], JsonPrompt):
            ask.schema, ask.form = (
                json.dumps(first.schema),
                first.form.encode(errors="replace").decode(),
            )
        self._link.send(ask)
        answer = inbox.get()
        if answer.refusal:
            raise NoAnswer(answer.refusal)
        return answer.texts

    def _deliver(self) -> None:
        while received := channel.read_frame(self._answers):
            answer = received[0]
            assert isinstance(answer, channel.Answer)
            self._waiting.pop(answer.id).put(answer)
        os._exit(0)
