"""A block's cache. It lives on the class, as each place in a pipeline has its own instance."""

import threading
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from opwright.authoring.context import Memo

T = TypeVar("T")


class TraceCache:
    """Keyed by trace id and by content, because a seed can set an id and so repeat it."""

    def __init__(self, max_entries: int = 64) -> None:
        self._max_entries = max_entries
        self._entries: OrderedDict[tuple[str, str, str], Any] = OrderedDict()
        # every job has a thread and an event loop of its own
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._entries)

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()

    def memo(self, trace_id: str, content: str) -> Memo:
        async def remember(key: str, compute: Callable[[], Awaitable[T]]) -> T:
            full_key = (trace_id, content, key)
            with self._lock:
                known: T | None = self._entries.get(full_key)
            value = await compute() if known is None else known
            with self._lock:
                self._entries[full_key] = value
                self._entries.move_to_end(full_key)
                while len(self._entries) > self._max_entries:
                    self._entries.popitem(last=False)
            return value

        return remember
