"""The work that is under way for one operator. It outlives the request that began it."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from opwright.errors import InputError, ModelError, OpwrightError
from opwright.models.activity import Exchange, Listener, listening

Work = Callable[[], Awaitable[None]]
_MAX_LOGGED = 200


@dataclass(frozen=True)
class Ending:
    """Why work ended early."""

    message: str
    is_stop: bool = False
    is_the_models: bool = False


class Activity:
    def __init__(self) -> None:
        # goes up with every change, so that each tab knows when to look again
        self.version = 0
        # the stage that it is at, and since when
        self.doing, self.since = "", 0.0
        self.is_stopping = False
        # false while the work only looks at the data, and so gives way to whatever the user does
        self.is_exclusive = False
        self.ending: Ending | None = None
        self.notices: list[str] = []
        self.log: deque[Exchange] = deque(maxlen=_MAX_LOGGED)
        self._task: asyncio.Task[None] | None = None
        self._starting = asyncio.Lock()

    @property
    def is_busy(self) -> bool:
        return self._task is not None and not self._task.done()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.since

    def changed(self) -> None:
        self.version += 1

    def say(self, doing: str) -> None:
        self.doing, self.since = doing, time.monotonic()
        self.changed()

    def give_way(self) -> None:
        self.is_exclusive = False
        self.changed()

    async def start(self, begin: Callable[[], Work]) -> None:
        """`begin` is called once nothing else runs. It may refuse, and else gives the work."""
        async with self._starting:
            await self.make_room()
            work = begin()
            self.is_exclusive, self.ending, self.notices = True, None, []
            self.say("")
            self._task = asyncio.create_task(self._run(work))
            # a task that is cancelled before it has begun would not clean up
            await asyncio.sleep(0)

    async def make_room(self) -> None:
        if self.is_exclusive:
            raise InputError("It is still at work. Wait for it, or stop it.")
        await self.stop()

    async def stop(self) -> None:
        """Returns once the work has cleaned up."""
        if self._task and self.is_busy:
            # a second cancellation would break off the clean-up
            if not self.is_stopping:
                self.is_stopping = True
                self.changed()
                self._task.cancel()
            await asyncio.wait([self._task])

    async def _run(self, work: Work) -> None:
        try:
            with listening(Listener(self._notice, self._exchange)):
                await work()
        except asyncio.CancelledError:
            if self.is_exclusive:
                self.ending = Ending("It was stopped.", is_stop=True)
        except OpwrightError as error:
            self.ending = Ending(str(error), is_the_models=isinstance(error, ModelError))
        except Exception as error:
            logging.getLogger("uvicorn.error").exception("Opwright has a bug")
            self.ending = Ending(f"Opwright has a bug: {type(error).__name__}. See its terminal.")
        finally:
            self.doing, self.is_stopping = "", False
            self.give_way()

    def _notice(self, text: str) -> None:
        if text not in self.notices:
            self.notices.append(text)
        self.changed()

    def _exchange(self, exchange: Exchange) -> None:
        self.log.append(exchange)
        self.changed()
