"""Crossing between blocking and async code, in scripts and in notebooks alike."""

import asyncio
import contextvars
import os
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from functools import cache
from typing import Any, TypeVar

from opwright.errors import InputError

T = TypeVar("T")
_starting = threading.Lock()


def background_loop() -> asyncio.AbstractEventLoop:
    """One loop for the process: a notebook's own is busy, and litellm's clients outlive a call."""
    # `cache` alone would let two threads that ask at once each make a loop
    with _starting:
        return _started_loop()


@cache
def _started_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="opwright", daemon=True).start()
    return loop


def _forget_loop() -> None:
    """A forked process has the loop, but not the thread that ran it."""
    global _starting
    _starting = threading.Lock()
    _started_loop.cache_clear()


os.register_at_fork(after_in_child=_forget_loop)


def wait_for(coroutine: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine to its end. Ctrl-C cancels it, and waits for it to clean up."""
    if asyncio._get_running_loop() is background_loop():
        coroutine.close()
        raise InputError(
            "A blocking call in a hook or an async node would wait for itself. "
            "Await its async twin, like acheck."
        )
    ended = threading.Event()

    async def watched() -> T:
        try:
            return await coroutine
        finally:
            ended.set()

    future = asyncio.run_coroutine_threadsafe(watched(), background_loop())
    try:
        return future.result()
    except KeyboardInterrupt:
        future.cancel()
        ended.wait(10)
        raise


async def in_daemon_thread(function: Callable[..., T], *arguments: Any) -> T:
    """Like `asyncio.to_thread`, for long work that must not hold up the interpreter's exit."""
    future: Future[T] = Future()

    def work() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(function(*arguments))
            except BaseException as error:
                future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True).start()
    return await asyncio.wrap_future(future)


async def in_stoppable_thread(stop: threading.Event, function: Callable[[], T]) -> T:
    """For work that has a worker to end: cancelling sets `stop`, and waits for it to clean up."""
    running = asyncio.ensure_future(in_daemon_thread(function))
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        stop.set()
        await asyncio.gather(running, return_exceptions=True)
        raise
