"""JSON Lines and JSON. The content tells them apart, because people mix up the extensions."""

import json
import re
import shutil
from collections.abc import Callable, Iterator
from io import BytesIO
from itertools import chain, count
from pathlib import Path
from typing import IO, Any

from opwright.data.files import DataFile
from opwright.data.json_text import LONG_NUMBER, not_json, own_rows, parse_line, plain_rows
from opwright.data.records import (
    MAX_ROW_CHARACTERS,
    TOO_DEEP,
    TOO_LONG,
    Record,
    Unreadable,
    as_records,
)
from opwright.data.streams import HEAD_BYTES, Source
from opwright.errors import InputError
from opwright.operators.contract import Row

# a long line is passed over, but one that never ends must not hold up the run
_MAX_SKIPPED = 16 * MAX_ROW_CHARACTERS
_NOT_SPACE = re.compile(r"[^ \t\r\n]")
_DECODER = json.JSONDecoder()


def looks_like_json(source: Source) -> bool:
    return bool(re.match(r'\s*(\{|\[\s*([]{["]|$))', source.start))


def is_lines(source: Source) -> bool:
    start = source.start.lstrip()
    if re.match(r"\[\s*([]{\n]|$)|\{\s*\n|\{\s*\"[^\n]*[\[{]\s*\n\s+", start):
        return False
    # with CR alone for line ends, the objects simply follow one another
    if "\n" not in start and "}\r{" in start:
        return False
    try:
        return "\n" not in start[: _DECODER.raw_decode(start)[1]]
    except (ValueError, RecursionError):
        return True


def read_json(source: Source) -> Iterator[Record | Unreadable]:
    source.read_once()
    return _read_lines(source) if is_lines(source) else _read_document(source)


def _read_lines(source: Source) -> Iterator[Record | Unreadable]:
    first = 1
    for block in _blocks(source):
        lines = BytesIO(block).readlines()
        if not source.exact and (rows := plain_rows(block, lines)):
            yield from as_records(count(first), rows)
        else:
            filled = (pair for pair in enumerate(lines, first) if not pair[1].isspace())
            yield from (parse_line(number, line, source.exact) for number, line in filled)
        first += len(lines)


def _blocks(source: Source) -> Iterator[bytes]:
    """Whole lines in UTF-8. Of one that is over the limit, only enough to show that."""
    stream: IO[Any] = source.stream if source.encoding == "utf-8" else source.text("\n")

    def read(method: Callable[[int], Any], size: int) -> bytes:
        part: str | bytes = method(size)
        return part.encode() if isinstance(part, str) else part

    while block := read(stream.read, HEAD_BYTES):
        rest, skipped = read(stream.readline, MAX_ROW_CHARACTERS + 2), 0
        yield block + rest
        while rest and not rest.endswith(b"\n"):
            rest = read(stream.readline, HEAD_BYTES)
            if (skipped := skipped + len(rest)) > _MAX_SKIPPED:
                raise InputError(f"{source.file} has a line that {TOO_LONG}")


class _Window:
    """The part of a JSON document that is being read."""

    def __init__(self, source: Source) -> None:
        self._source, self._stream = source, source.text("\n")
        self._text, self._at, self._first_line = "", 0, 1

    def peek(self) -> str:
        """The next character that is not white space, or nothing at the end."""
        while not (found := _NOT_SPACE.search(self._text, self._at)):
            self._at = len(self._text)
            if not self._extend():
                return ""
        self._at = found.start()
        return found[0]

    def take(self, character: str) -> bool:
        if found := self.peek() == character:
            self._at += 1
        return found

    def item(self, number: int) -> Record | Unreadable:
        self.peek()
        while True:
            try:
                start, self._at = self._at, _DECODER.raw_decode(self._text, self._at)[1]
                return parse_line(number, self._text[start : self._at].encode(), self._source.exact)
            except json.JSONDecodeError as error:
                # the fault may be only that the window ends here
                if len(self._text) - self._at > MAX_ROW_CHARACTERS:
                    reason = f"{not_json(error)} Or else this item {TOO_LONG}"
                    raise self.fault(reason, error.pos) from None
                if not self._extend():
                    raise self.fault(not_json(error), error.pos) from None
            except RecursionError:
                raise self.fault(TOO_DEEP) from None
            except ValueError:
                raise self.fault(LONG_NUMBER) from None

    def fault(self, reason: str, position: int | None = None) -> InputError:
        line = self._first_line + self._text.count("\n", 0, position or self._at)
        return InputError(f"{self._source.file}, line {line}, {reason}")

    def _extend(self) -> bool:
        if more := self._stream.read(max(HEAD_BYTES, len(self._text) - self._at)):
            self._first_line += self._text.count("\n", 0, self._at)
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)


def _read_document(source: Source) -> Iterator[Record | Unreadable]:
    window, numbers = _Window(source), count(1)
    if not window.take("["):
        # one indented object, or several in a row as jq prints them
        while window.peek():
            yield window.item(next(numbers))
        return
    if not window.take("]"):
        yield window.item(next(numbers))
        while window.take(","):
            yield window.item(next(numbers))
        if not window.take("]"):
            raise window.fault("is not valid JSON: Expecting ',' or ']'. Mend the array.")
    if window.peek():
        raise window.fault("is not valid JSON: Extra data after the array. Give just one array.")


def spooled_batches(spool: Path, exact: bool = False) -> Iterator[list[Row]]:
    with spool.open("rb") as file:
        while lines := file.readlines(HEAD_BYTES):
            yield own_rows(lines, exact)


def spooled_names(spool: Path) -> list[str]:
    """Of all the fields, in order of first appearance."""
    names: Row = {}
    for rows in spooled_batches(spool):
        names |= dict.fromkeys(chain.from_iterable(rows))
    return list(names)


def spooled_rows(spool: Path) -> Iterator[Row]:
    return chain.from_iterable(spooled_batches(spool))


def write_lines(spool: Path, target: IO[bytes], inputs: list[DataFile]) -> None:
    with spool.open("rb") as lines:
        shutil.copyfileobj(lines, target)


def write_array(spool: Path, target: IO[bytes], inputs: list[DataFile]) -> None:
    target.write(b"[")
    with spool.open("rb") as lines:
        for index, line in enumerate(filter(None, map(bytes.strip, lines))):
            target.write((b",\n" if index else b"\n") + line)
    target.write(b"\n]\n")
