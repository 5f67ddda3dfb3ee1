"""Lets a driver hear what the models are doing, however deep in a pipeline the call is made."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from pydantic import BaseModel

from opwright.text import printable

Message = dict[str, str]


class Usage(BaseModel):
    calls: int = 0
    # cached tokens are not part of input_tokens, so the three add up to the total
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{name: value + getattr(other, name) for name, value in self})

    def __sub__(self, other: "Usage") -> "Usage":
        return Usage(**{name: value - getattr(other, name) for name, value in self})


@dataclass(frozen=True)
class Exchange:
    model: str
    messages: list[Message]
    reply: str
    usage: Usage
    seconds: float


def _to_stderr(notice: str) -> None:
    print(printable(notice), file=sys.stderr)


@dataclass(frozen=True)
class Listener:
    notice: Callable[[str], None] = _to_stderr
    exchange: Callable[[Exchange], None] = lambda exchange: None


listener: ContextVar[Listener] = ContextVar("listener", default=Listener())  # noqa: B039


@contextmanager
def listening(new: Listener) -> Iterator[None]:
    token = listener.set(new)
    try:
        yield
    finally:
        listener.reset(token)
