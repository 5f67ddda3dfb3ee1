"""Cuts the input into chunks. UTF-8 JSON Lines is cut as bytes, and never parsed here."""

import os
from codecs import BOM_UTF8
from collections.abc import Generator, Iterable, Iterator
from itertools import islice
from typing import IO

from opwright.data.json_text import text_lines
from opwright.data.readers import (
    MAX_ROW_CHARACTERS,
    Data,
    DataFile,
    Notice,
    Record,
    Unreadable,
    ignore,
    json_line,
    open_raw_lines,
    read_in_bulk,
    read_rows,
)
from opwright.data.records import TextRows, one_by_one
from opwright.runner.chunks import Chunk, RemovedRow
from opwright.runner.rejects import is_rejects_file, read_rejects
from opwright.sandbox.channel import count_lines

# as much as leaves a map room to grow and still pass through a pipe in one piece
CHUNK_BYTES = 832 << 10
# the first chunk is small, so that an operator that fails on everything is stopped early
_FIRST_CHUNK_ROWS = 100
IN_MEMORY = "the data"

_Items = Iterator[Record | TextRows | Unreadable]


def read_chunks(
    files: list[DataFile],
    data: Data,
    limit: int | None,
    start: tuple[int, int],
    notice: Notice = ignore,
) -> Generator[Chunk, None, None]:
    """Everything after `start`, a file's index and a line in it."""
    if not files:
        yield from _from_records(islice(read_rows(data), start[1], limit), IN_MEMORY, 0)
    left = limit
    for index, file in enumerate(files):
        done = start[1] if index == start[0] else 0
        # a limit counts rows from the very start, and only parsing tells a row from a blank line
        if left is None and index >= start[0] and not is_rejects_file(file):
            with open_raw_lines(file) as stream:
                if stream:
                    yield from cut_lines(stream, os.fspath(file), index, done)
                    continue
        if left is None and index < start[0]:
            continue

        def wanted(items: _Items, index: int = index) -> _Items:
            nonlocal left
            for item in islice(one_by_one(items), left):
                if left:
                    left -= 1
                if (index, item.number) > start:
                    yield item

        items = read_rejects(file) if is_rejects_file(file) else read_in_bulk(file, notice)
        is_whole = left is None and not done
        yield from _from_records(items if is_whole else wanted(items), os.fspath(file), index)


def in_pieces(chunks: Iterable[Chunk], later: int | None) -> Iterator[Chunk]:
    """The same rows, at most `later` to a chunk, and few in the first."""
    most: int | None = min(_FIRST_CHUNK_ROWS, later or _FIRST_CHUNK_ROWS)
    for chunk in chunks:
        while most is not None and len(chunk.lines) > most:
            rest = chunk.body.split(b"\n", most)[-1]
            last = chunk.lines[most - 1]
            head = Chunk(chunk.source, chunk.body[: -len(rest)], chunk.lines[:most], raw=chunk.raw)
            head.reaches = chunk.reaches[0], last
            head.rejects = [removed for removed in chunk.rejects if removed.line < last]
            chunk.body, chunk.lines = rest, chunk.lines[most:]
            chunk.rejects = chunk.rejects[len(head.rejects) :]
            most = later
            yield head
        most = later
        yield chunk


def _from_records(items: _Items, source: str, index: int) -> Iterator[Chunk]:
    lines: list[bytes] = []
    numbers: list[int] = []
    rejects: list[RemovedRow] = []
    size = last = 0
    for item in items:
        if isinstance(item, TextRows):
            lines.append(content := text_lines(item))
            numbers += item.numbers
            last = numbers[-1]
        elif isinstance(item, Unreadable):
            last = item.number
            content = item.content.encode(errors="backslashreplace")
            rejects.append(RemovedRow(item.number, content, -1, "unreadable", item.reason))
        else:
            lines.append(content := json_line(item.row))
            numbers.append(last := item.number)
        size += len(content) + 1
        if size >= CHUNK_BYTES:
            yield Chunk(source, b"".join(lines), numbers, (index, last), rejects=rejects)
            lines, numbers, rejects, size = [], [], [], 0
    if size:
        yield Chunk(source, b"".join(lines), numbers, (index, last), rejects=rejects)


def cut_lines(
    stream: IO[bytes], source: str, index: int, done: int, line: int = 0
) -> Iterator[Chunk]:
    """The stream starts after `line` of its file; the lines up to `done` are passed over."""
    while body := stream.read(CHUNK_BYTES):
        too_long = b""
        if not body.endswith(b"\n"):
            rest = stream.readline(MAX_ROW_CHARACTERS)
            if len(rest) == MAX_ROW_CHARACTERS and not rest.endswith(b"\n"):
                cut = body.rfind(b"\n") + 1
                body, too_long = body[:cut], (body[cut:] + rest)[:1000]
                while rest and not rest.endswith(b"\n"):
                    rest = stream.readline(CHUNK_BYTES)
            else:
                body += rest if rest.endswith(b"\n") else rest + b"\n"
        # files that were joined may each have brought a byte-order mark
        if b"\xef" in body:
            body = body.removeprefix(BOM_UTF8).replace(b"\n" + BOM_UTF8, b"\n")
        if b"\r" in body:
            body = body.replace(b"\r\n", b"\n")
        first, rows = line + 1, count_lines(body)
        line += rows + 1 if too_long else rows
        if line <= done:
            continue
        if first <= done:
            skipped = done - first + 1
            body, first, rows = body.split(b"\n", skipped)[-1], done + 1, rows - skipped
        chunk = Chunk(source, body, range(first, first + rows), (index, line), raw=True)
        # a worker is slow to turn down a blank line, so a chunk that may have many is rid of them
        if len(body) < 16 * rows:
            filled = {n: text for n, text in enumerate(body.split(b"\n"), first) if text.strip()}
            chunk.lines, chunk.body = list(filled), b"\n".join([*filled.values(), b""])
        if too_long:
            reason = "It is over 16 MB, the limit for one row; only its start is shown here."
            chunk.rejects.append(RemovedRow(line, too_long, -1, "unreadable", reason))
        yield chunk
