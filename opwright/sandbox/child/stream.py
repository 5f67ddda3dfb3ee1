"""Runs a stream operator, which pulls its rows from the parent."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from itertools import chain, starmap
from typing import Any, Literal

from opwright.operators.contract import Row, bound_method, input_path, whole_rows
from opwright.operators.sql.operator import TableOperator
from opwright.operators.sql.tables import Layout
from opwright.operators.streams import Engine
from opwright.sandbox import channel
from opwright.sandbox.child.batches import batches_of
from opwright.sandbox.child.codec import Codec
from opwright.sandbox.child.link import Link
from opwright.sandbox.child.rows import SEND_AT_BYTES


class StreamRun:
    def __init__(self, link: Link, slots: memoryview, command: channel.Stream) -> None:
        self._link, self._slots, self._command = link, slots, command
        self._pending, self._codec = bytearray(), Codec(is_stream=True)
        self._duplicates: list[tuple[int, int]] = []
        self._rejects: list[tuple[int, str]] = []
        self._turns: list[int] = []
        self._latest: Row = {}
        self._has_ended = False
        self._types: dict[str, str] = {}
        self.path = f"/dev/fd/{link.file}" if command.takes_file else ""

    def run(self, operator: Any) -> None:
        command, codec, pending = self._command, self._codec, self._pending
        # so that a row that has been on disk keeps the spelling of its numbers
        Engine.pack, Engine.unpack, Engine.parse = self._pack, codec.decode, codec.decode
        Engine.duplicate = self._note_duplicate if command.tells_duplicates else None
        Engine.set_aside = self._set_aside if command.tells_rejects else None
        for lines in self._output(operator):
            pending += lines
            if command.tells_turns:
                self._turns += [self._slots[0] + self._has_ended] * lines.count(b"\n")
            if len(pending) >= SEND_AT_BYTES:
                self._flush("continue")
        self._flush("done")

    def layout(self, types: dict[str, str]) -> Layout | None:
        self._types = types
        if not self.path:
            return None
        try:
            os.close(os.open(self.path, os.O_WRONLY))
        except OSError:
            # not every system lets a pipe be opened by name
            return None
        self._link.send(channel.Output("wants_layout", types=types))
        answer, _ = self._link.receive()
        assert isinstance(answer, channel.Layout)
        return Layout(answer.values, answer.options) if answer.values else None

    def take(self, rows: int) -> None:
        self._link.send(channel.Output("continue", file_rows=rows))

    def _output(self, operator: Any) -> Iterable[bytes]:
        command = self._command
        if command.links_only:
            links = (list(map(_link_hash, operator.linked_by(row))) for row in self._rows())
            return (self._codec.encode({"links": own}) for own in links)
        if isinstance(operator, TableOperator) and not input_path(operator):
            rows = command.files or self._counted_chunks()
            return operator.transform_lines(rows, command.types, self, command.threads)
        transform = bound_method(operator, "StreamOperator")
        return map(self._codec.encode, whole_rows(transform(self._rows()), "transform"))

    def _flush(self, then: Literal["continue", "wants_rows", "done"]) -> None:
        types = self._types if then == "done" else {}
        told = channel.Output(then, self._duplicates, self._rejects, self._turns, types)
        self._link.send(told, bytes(self._pending))
        self._pending.clear()
        self._duplicates, self._rejects, self._turns = [], [], []
        self._codec.forget_unused()

    def _chunks(self) -> Iterator[bytes]:
        while True:
            self._flush("wants_rows")
            if not (chunk := self._link.receive()[1]):
                self._has_ended = True
                return
            yield chunk

    def _rows(self) -> Iterator[Row]:
        slots, decode = self._slots, self._codec.decode
        batches = chain.from_iterable(map(batches_of, self._chunks()))
        for slots[0], (line, row) in enumerate(chain.from_iterable(starmap(zip, batches)), 1):
            self._latest = row or decode(line)
            yield self._latest

    def _counted_chunks(self) -> Iterator[bytes]:
        # going forward is what keeps the parent's clock from running out
        for chunk in self._chunks():
            self._slots[0] += channel.count_lines(chunk)
            yield chunk

    def _pack(self, row: Row) -> bytes:
        # copied, since orjson leaves its result in a buffer that is many times as large
        return bytes(memoryview(self._codec.encode(row)))

    def _set_aside(self, row: Row, reason: str) -> bool:
        # an input_key that is a path gives the operator a copy, with one more field
        is_latest = not self._has_ended and self._latest.items() <= row.items()
        if is_latest:
            self._rejects.append((self._slots[0] - 1, reason))
        return is_latest

    def _note_duplicate(self, position: int, original: int) -> None:
        self._duplicates.append((position, original))


def _link_hash(key: object) -> int:
    """63 bits. Two keys that meet by chance only keep their rows together."""
    if isinstance(key, int):
        return key % (1 << 63)
    return int.from_bytes(hashlib.blake2b(ascii(key).encode(), digest_size=8).digest(), "big") >> 1
