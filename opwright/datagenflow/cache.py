"""A block's cache. It lives on the class, as each place in a pipeline has its own instance."""

from collections import OrderedDict
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar, cast

from opwright.authoring.context import Memo

T = TypeVar("T")


class TraceCache:
    """Keyed by trace id and by content, because a seed can set an id and so repeat it.

    It needs no lock, since the blocks of all jobs do their work on the one background loop.
    """

    def __init__(self, max_entries: int = 64) -> None:
        self._max_entries = max_entries
        self._entries: OrderedDict[tuple[str, str, str], Any] = OrderedDict()

    def __len__(self) -> int:
        return len(self._entries)

    def memo(self, trace_id: str, content: str) -> Memo:
        async def remember(key: str, compute: Callable[[], Awaitable[T]]) -> T:
            full_key = (trace_id, content, key)
            if self._entries.get(full_key) is None:
                self._entries[full_key] = await compute()
            self._entries.move_to_end(full_key)
            if len(self._entries) > self._max_entries:
                self._entries.popitem(last=False)
            return cast(T, self._entries[full_key])

        return remember
