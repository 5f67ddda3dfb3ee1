"""Divides the input into parts, and reads one part as chunks."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import IO, cast

import msgspec

from opwright.data.readers import DataFile, Notice, ignore, open_raw_lines
from opwright.data.streams import open_source
from opwright.runner.chunks import Chunk
from opwright.runner.rejects import is_rejects_file
from opwright.runner.sources import cut_lines, read_chunks
from opwright.sandbox.channel import count_lines

# a model makes rows slow, so that far fewer of them are worth a task
_SMALLEST, _SMALLEST_WITH_A_MODEL = 256 << 10, 8 << 10
_LARGEST, _LARGEST_WITH_A_MODEL = 128 << 20, 1 << 20
# each part starts its sandboxes anew, but with too few the last one leaves the others idle
_PARTS_A_WORKER = 4
_BLOCK = 1 << 20


class Span(msgspec.Struct):
    """The lines of a file between two offsets, or with no `end` all of it, in any format."""

    file: int
    start: int = 0
    end: int | None = None
    lines_before: int = 0


Part = list[Span]
# gives `lines_in` for each span
Count = Callable[[list[Span]], list[int]]


def part_bytes(total: int, workers: int, uses_model: bool) -> int:
    even = -(-total // (_PARTS_A_WORKER * workers))
    if uses_model:
        return min(max(even, _SMALLEST_WITH_A_MODEL), _LARGEST_WITH_A_MODEL)
    return min(max(even, _SMALLEST), _LARGEST)


def divide(files: list[DataFile], size: int, count: Count) -> list[Part]:
    """Large files are cut and small ones joined."""
    parts: list[Part] = []
    held = size
    for index, file in enumerate(files):
        length = file.path.stat().st_size
        cut = length > size and _can_be_cut(file)
        for span in _spans(file, index, length, size) if cut else [Span(index)]:
            if held >= size:
                parts.append([])
                held = 0
            parts[-1].append(span)
            held += (span.end or length) - span.start
    # counted first, so that a part's rejects have their true line numbers as they are written
    spans = [span for part in parts for span in part]
    cuts = [(span, after) for span, after in pairwise(spans) if after.start]
    for (span, after), lines in zip(cuts, count([span for span, _ in cuts]), strict=True):
        after.lines_before = span.lines_before + lines
    return parts


def lines_in(file: DataFile, span: Span) -> int:
    with file.path.open("rb") as stream:
        return sum(map(count_lines, iter(_Range(stream, span).read, b"")))


def chunks_of(file: DataFile, span: Span, name: str, notice: Notice = ignore) -> Iterator[Chunk]:
    """`name` is the file as the user gave it."""
    if span.end is None:
        for chunk in read_chunks([file], file, None, (0, 0), notice):
            chunk.source, chunk.reaches = name, (span.file, chunk.reaches[1])
            yield chunk
        return
    with file.path.open("rb") as stream:
        lines = cast(IO[bytes], _Range(stream, span))
        yield from cut_lines(lines, name, span.file, done=0, line=span.lines_before)


def _can_be_cut(file: DataFile) -> bool:
    with open_source(file) as source, open_raw_lines(file) as lines:
        return lines is not None and not source.zipped and not is_rejects_file(file)


def _spans(file: DataFile, index: int, length: int, size: int) -> Iterator[Span]:
    with file.path.open("rb") as stream:
        start = 0
        while start < length:
            stream.seek(start + size - 1)
            # in blocks, since a line may be of any length
            while (rest := stream.readline(_BLOCK)) and not rest.endswith(b"\n"):
                pass
            end = min(stream.tell(), length)
            yield Span(index, start, end)
            start = end


class _Range:
    """A file that ends where the span does."""

    def __init__(self, stream: IO[bytes], span: Span) -> None:
        self._stream, self._end = stream, span.end or 0
        stream.seek(span.start)

    def read(self, size: int = _BLOCK) -> bytes:
        return self._stream.read(min(size, self._end - self._stream.tell()))

    def readline(self, size: int) -> bytes:
        return self._stream.readline(min(size, self._end - self._stream.tell()))
