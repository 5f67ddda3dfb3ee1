"""Runs a stream operator, which pulls its rows from the parent."""

from collections.abc import Callable, Iterable, Iterator
from io import BytesIO
from typing import Any, Literal, NamedTuple

from opwright.operators.contract import Row, whole_rows
from opwright.operators.streams import Engine
from opwright.sandbox import channel
from opwright.sandbox.child.codec import Codec
from opwright.sandbox.child.link import Link
from opwright.sandbox.child.rows import SEND_AT_BYTES


class OnChunks(NamedTuple):
    """Takes the place of `transform`, and works on JSON Lines itself."""

    convert: Callable[[Iterable[bytes]], Iterable[bytes]]


def run_stream(
    link: Link, method: Callable[[Any], Any] | OnChunks, slots: memoryview, command: channel.Stream
) -> None:
    pending, codec = bytearray(), Codec(is_stream=True)
    duplicates: list[tuple[int, int]] = []

    def flush(then: Literal["continue", "wants_rows", "done"]) -> None:
        link.send(channel.Output(then, duplicates), bytes(pending))
        pending.clear()
        duplicates.clear()
        codec.forget_unused()

    def chunks() -> Iterator[bytes]:
        while True:
            flush("wants_rows")
            if not (chunk := link.receive()[1]):
                return
            yield chunk

    def rows() -> Iterator[Row]:
        lines = (line for chunk in chunks() for line in BytesIO(chunk))
        for slots[0], line in enumerate(lines, 1):
            yield codec.decode(line)

    def counted_chunks() -> Iterator[bytes]:
        # going forward is what keeps the parent's clock from running out
        for chunk in chunks():
            slots[0] += channel.count_lines(chunk)
            yield chunk

    def pack(row: Row) -> bytes:
        # copied, since orjson leaves its result in a buffer that is many times as large
        return bytes(memoryview(codec.encode(row)))

    # so that a row that has been on disk keeps the spelling of its numbers
    Engine.pack, Engine.unpack, Engine.parse = pack, codec.decode, codec.decode
    Engine.duplicate = (lambda *pair: duplicates.append(pair)) if command.tells_duplicates else None
    if isinstance(method, OnChunks):
        output = method.convert(counted_chunks())
    else:
        output = map(codec.encode, whole_rows(method(rows()), "transform"))
    for lines in output:
        pending += lines
        if len(pending) >= SEND_AT_BYTES:
            flush("continue")
    flush("done")
