"""Parses a chunk's lines a batch at a time, which takes half as long as one by one."""

from collections.abc import Iterator, Sequence
from io import BytesIO

import msgspec
import orjson

from opwright.operators.contract import Row

# small enough to stay in the processor's cache, and to be gone before the garbage collector looks
_BATCH_BYTES = 32 << 10
_decode_lines = msgspec.json.Decoder(dict).decode_lines

# lines, each with its row, or with None where it has yet to be parsed
Batch = tuple[list[bytes], Sequence[Row | None]]


def batches_of(chunk: bytes, parses: bool = True) -> Iterator[Batch]:
    file = BytesIO(chunk)
    # it is given up when it has failed this many more times than it has worked
    patience = 2 if parses else 0
    while lines := file.readlines(_BATCH_BYTES):
        # a few long lines gain nothing by it
        if patience and len(lines) > 3:
            if rows := _plain_rows(lines):
                patience += 1
                yield lines, rows
                continue
            patience -= 1
        yield lines, [None] * len(lines)


def _plain_rows(lines: list[bytes]) -> list[Row] | None:
    """Only if all would be written as they came, but for spaces, so that none has lost a thing."""
    text = b"".join(lines)
    try:
        rows = _decode_lines(text)
        written, given = orjson.dumps(rows), b"[%b]" % text[:-1].replace(b"\n", b",")
        is_same = written == given or written == msgspec.json.format(given, indent=-1)
    except (ValueError, TypeError, RecursionError, MemoryError):
        return None
    return rows if is_same and len(rows) == len(lines) else None
