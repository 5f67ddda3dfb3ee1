"""What a stream operator needs to work past memory, and to say which rows are duplicates."""

import heapq
import json
import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from operator import itemgetter
from typing import IO, Any

from opwright.operators.contract import Row

_RUN_BYTES, _BLOCK_BYTES, _BYTES_A_KEY = 32 << 20, 128 << 10, 300
_MOST_RUNS = 100
_MOST_IN_MEMORY, _BYTES_AN_ENTRY = 40 << 20, 100
_MARK_BYTES = 16 << 20

# a sort key and a packed row
_Entry = tuple[Any, bytes]


class Engine:
    """What runs a stream. The sandbox's worker puts its own functions in the place of these."""

    parse: Callable[[bytes], Row] = json.loads
    pack: Callable[[Row], bytes] = pickle.dumps
    unpack: Callable[[bytes], Row] = pickle.loads
    duplicate: Callable[[int, int], None] | None = None
    # rejects a row for a reason, and says whether it could: it must be the one that was read last
    set_aside: Callable[[Row, str], bool] | None = None


def note_duplicate(position: int, original: int) -> None:
    """Says that a row is left out as a copy of another. Both count the stream's rows from 0."""
    if Engine.duplicate:
        Engine.duplicate(position, original)


def sorted_on_disk(pairs: Iterable[tuple[Any, Row]], reverse: bool = False) -> Iterator[Row]:
    """The rows of these (key, row) pairs, by key. Rows with equal keys keep their order."""

    def merged(runs: list[Iterator[_Entry]]) -> Iterator[_Entry]:
        return heapq.merge(*runs, key=itemgetter(0), reverse=reverse)

    with ExitStack() as files:

        def stored(entries: Iterable[_Entry]) -> Iterator[_Entry]:
            file = files.enter_context(tempfile.TemporaryFile())
            _write_run(file, entries)
            return _read_run(file)

        runs: list[Iterator[_Entry]] = []
        held: list[_Entry] = []
        size = 0
        for key, row in pairs:
            held.append((key, packed := Engine.pack(row)))
            # a key that is a long text takes as much room again
            size += 2 * len(packed) + _BYTES_A_KEY
            if size > _RUN_BYTES:
                held.sort(key=itemgetter(0), reverse=reverse)
                runs.append(stored(held))
                held, size = [], 0
            if len(runs) == _MOST_RUNS:
                runs = [stored(merged(runs))]
        held.sort(key=itemgetter(0), reverse=reverse)
        for _, packed in merged([*runs, iter(held)]):
            yield Engine.unpack(packed)


def _write_run(file: IO[bytes], entries: Iterable[_Entry]) -> None:
    block: list[_Entry] = []
    size = 0
    for entry in entries:
        block.append(entry)
        size += len(entry[1]) + _BYTES_A_KEY
        if size > _BLOCK_BYTES:
            pickle.dump(block, file)
            block, size = [], 0
    pickle.dump(block, file)
    pickle.dump(None, file)


def _read_run(file: IO[bytes]) -> Iterator[_Entry]:
    with file:
        file.seek(0)
        while (block := pickle.load(file)) is not None:
            yield from block


class DiskDict:
    """A dict that moves to disk as it grows. Keys and values are text, bytes or 64-bit integers."""

    def __init__(self) -> None:
        self._recent: dict[Any, Any] = {}
        self._size = 0
        self._disk: Any = None
        # a bit for the hash of each key on disk, so that most others are never looked for there
        self._marks = bytearray()

    def get(self, key: str | bytes | int) -> Any:
        value = self._recent.get(key)
        if value is not None or not self._disk:
            return value
        if not self._marks[((mark := hash(key)) >> 3) % _MARK_BYTES] >> (mark & 7) & 1:
            return None
        found = self._disk.execute("select value from entries where key = ?", (key,)).fetchone()
        return found[0] if found else None

    def __setitem__(self, key: str | bytes | int, value: str | bytes | int) -> None:
        self._recent[key] = value
        self._size += _BYTES_AN_ENTRY + (0 if isinstance(key, int) else len(key))
        self._size += 0 if isinstance(value, int) else len(value)
        if self._size >= _MOST_IN_MEMORY:
            self._move_to_disk()

    def _move_to_disk(self) -> None:
        import sqlite3

        if not self._disk:
            # the database lives on, with no name, until its connection is gone
            with tempfile.NamedTemporaryFile() as file:
                self._disk = sqlite3.connect(file.name, check_same_thread=False)
                self._disk.executescript(
                    "pragma journal_mode = off; pragma synchronous = off;"
                    "pragma locking_mode = exclusive; pragma cache_size = -32000;"
                    "create table entries (key primary key, value) without rowid"
                )
            self._marks = bytearray(_MARK_BYTES)
        keys, marks = list(self._recent), self._marks
        # in order they take one pass over the file; but a text and a number have no order
        with suppress(TypeError):
            keys.sort()
        with self._disk:
            entries = zip(keys, map(self._recent.get, keys), strict=True)
            self._disk.executemany("replace into entries values (?, ?)", entries)
        for mark in map(hash, keys):
            marks[(mark >> 3) % _MARK_BYTES] |= 1 << (mark & 7)
        self._recent, self._size = {}, 0
