"""Keeps so many requests at a service, with the next few ready to go.

litellm takes some milliseconds to make a request and to read its reply, in which that slot would
stand empty. So a few more calls are let in, and wait just before they are sent. That needs a hook
in litellm's HTTP session, so they are let in only while the hook is seen to work.
"""

import asyncio
import atexit
import gc
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from contextvars import ContextVar
from functools import cache
from typing import Any

from opwright.models.importing import load_litellm

# with a slower model those milliseconds do not count
_QUICK_SECONDS = 1.0
# in objects. The command line collects seldom, and each long pause would empty every slot
_MOST_GARBAGE = 10_000


class Slots:
    def __init__(self, size: int) -> None:
        self._calls, self._requests = asyncio.Semaphore(size), asyncio.Semaphore(size)
        self._spare, self._most_spare = 0, size // 4

    @asynccontextmanager
    async def call(self) -> AsyncIterator[None]:
        """Around all of one call, with its retries."""
        await self._calls.acquire()
        call, started = _Call(self._requests), time.monotonic()
        token = _current.set(call)
        try:
            yield
        finally:
            _current.reset(token)
            call.leave()
            is_quick = time.monotonic() - started < _QUICK_SECONDS
            self._let_in(call.was_hooked and is_quick and not call.is_paced)

    def _let_in(self, wants_spare: bool) -> None:
        """The next call; or two, or none, to have one more spare or one fewer."""
        if self._spare and not wants_spare:
            self._spare -= 1
            return
        self._calls.release()
        if wants_spare and self._spare < self._most_spare:
            self._spare += 1
            self._calls.release()
            gc.set_threshold(min(gc.get_threshold()[0], _MOST_GARBAGE))


class _Call:
    def __init__(self, requests: asyncio.Semaphore) -> None:
        self._requests, self._holds_a_slot = requests, False
        self.was_hooked = self.is_paced = False

    async def enter(self) -> None:
        if not self._holds_a_slot:
            await self._requests.acquire()
            self._holds_a_slot = self.was_hooked = True

    def leave(self) -> None:
        if self._holds_a_slot:
            self._holds_a_slot = False
            self._requests.release()


_current: ContextVar[_Call | None] = ContextVar("call", default=None)


def hooked() -> dict[str, Any]:
    """What litellm must be given, for a request to wait for its slot. Empty outside a call."""
    session = _current.get() and _session(asyncio.get_running_loop())
    return {"shared_session": session} if session else {}


def end_request(is_paced: bool) -> None:
    """A call holds no slot between its requests, where it may wait for what a spare call has.

    A spare call has had its turn already, so there are none while a rate limit sets the pace.
    """
    if call := _current.get():
        call.leave()
        call.is_paced = is_paced


async def _before_sending(*_: Any) -> None:
    if call := _current.get():
        await call.enter()


async def _when_answered(session: Any, context: Any, event: Any) -> None:
    # a length shows that the model has finished. Some services send headers long before that
    if (call := _current.get()) and event.response.content_length is not None:
        call.leave()
        # the next request goes out before this reply is read, which takes the loop several turns
        await asyncio.sleep(0.001)


@cache
def _session(loop: asyncio.AbstractEventLoop) -> Any:
    """One of litellm's own making, so that it follows the same settings for TLS and proxies.

    That takes names which it does not document, so this is None where one is gone.
    """
    try:
        import aiohttp

        handler = load_litellm().llms.custom_httpx.http_handler.AsyncHTTPHandler()
        session = handler.client._transport._get_valid_client_session()
        hooks = aiohttp.TraceConfig()
        hooks.on_request_start.append(_before_sending)
        hooks.on_request_end.append(_when_answered)
        hooks.freeze()
        session.trace_configs.append(hooks)
    except (ImportError, AttributeError):
        return None
    atexit.register(_close, handler, loop)
    return session


def _close(handler: Any, loop: asyncio.AbstractEventLoop) -> None:
    with suppress(Exception):
        asyncio.run_coroutine_threadsafe(handler.close(), loop).result(1)
