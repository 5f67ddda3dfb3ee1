"""Lets a driver hear what the models are doing, however deep in a pipeline the call is made."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING

from opwright.text import printable

if TYPE_CHECKING:
    from opwright.models.usage import Usage

Message = dict[str, str]


@dataclass(frozen=True)
class Exchange:
    model: str
    messages: list[Message]
    reply: str
    usage: "Usage"
    seconds: float


def _to_stderr(notice: str) -> None:
    print(printable(notice), file=sys.stderr)


@dataclass(frozen=True)
class Listener:
    notice: Callable[[str], None] = _to_stderr
    exchange: Callable[[Exchange], None] = lambda exchange: None
    # a download draws a progress bar of its own on stderr, until the next notice
    download_started: Callable[[], None] = lambda: None
    # how far some long work has come; empty once it is over
    status: Callable[[str], None] = lambda text: None


listener: ContextVar[Listener] = ContextVar("listener", default=Listener())  # noqa: B039


@contextmanager
def listening(new: Listener) -> Iterator[None]:
    token = listener.set(new)
    try:
        yield
    finally:
        listener.reset(token)
