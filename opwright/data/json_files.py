"""JSON Lines and JSON. The content tells them apart, because people mix up the extensions."""

import json
import re
import shutil
from collections.abc import Callable, Iterator
from io import BytesIO
from itertools import count
from pathlib import Path
from typing import IO, Any

from opwright.data.json_text import LONG_NUMBER, RowParser, exact_number, not_json, plain_rows
from opwright.data.records import MAX_ROW_CHARACTERS, TOO_DEEP, TOO_LONG, Record, Unreadable
from opwright.data.streams import HEAD_BYTES, NAME_THE_ENCODING, Source
from opwright.errors import InputError
from opwright.operators.contract import Row
from opwright.text import encodable

# a long line is passed over, but one that never ends must not hold up the run
_MAX_SKIPPED = 16 * MAX_ROW_CHARACTERS
_SPACE = re.compile(r"[ \t\r\n]*")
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


def lone_object(source: Source) -> Row | None:
    """The object, if the file holds one and nothing else."""
    window = _Window(source)
    if window.peek() != "{":
        return None
    item = window.item(1)
    return item.row if isinstance(item, Record) and not window.peek() else None


def _read_lines(source: Source) -> Iterator[Record | Unreadable]:
    parser, first = RowParser(source.exact), 1
    for block in _blocks(source):
        if not source.exact and (rows := plain_rows(block)):
            yield from map(Record._make, enumerate(rows, first))
            first += len(rows)
            continue
        lines = BytesIO(block).readlines()
        for number, line in enumerate(lines, first):
            if not line.isspace() or len(line) > MAX_ROW_CHARACTERS:
                yield parser.line(number, line)
        first += len(lines)


def _blocks(source: Source) -> Iterator[bytes]:
    """Whole lines in UTF-8. Of one that is over the limit, only enough to show that."""
    stream: IO[Any] = source.stream if source.encoding == "utf-8" else source.text("\n")

    def read(method: Callable[[int], Any], size: int) -> bytes:
        part: str | bytes = method(size)
        return part.encode(errors="surrogatepass") if isinstance(part, str) else part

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
        self.source, self.stream = source, source.text("\n")
        self.parser = RowParser(source.exact)
        self.text, self.at, self.ended = "", 0, False
        # where `text` starts in the file
        self.line, self.column = 1, 1

    def peek(self) -> str:
        """The next character that is not white space, or nothing at the end."""
        while True:
            if space := _SPACE.match(self.text, self.at):
                self.at = space.end()
            if self.at < len(self.text) or self.ended:
                return self.text[self.at : self.at + 1]
            self._extend()

    def take(self, character: str) -> bool:
        if found := self.peek() == character:
            self.at += 1
        return found

    def item(self, number: int) -> Record | Unreadable:
        self.peek()
        while True:
            # near the edge, a whole number or a fault may be only where the window ends
            edge = len(self.text) + 1 if self.ended else len(self.text) - 16
            try:
                item, end = self.parser.item(number, self.text, self.at)
                if end < edge:
                    self.at = end
                    return item
            except json.JSONDecodeError as error:
                if self.ended or (error.pos < edge and not self._opens_text(error.pos)):
                    raise self.invalid(error.msg, error.pos) from None
            except RecursionError:
                raise self._fault(TOO_DEEP, self.at) from None
            except ValueError:
                raise self._fault(LONG_NUMBER, self.at) from None
            if len(self.text) - self.at > MAX_ROW_CHARACTERS + 16:
                reason = f"starts a value that {TOO_LONG} If it wraps the rows, give just the list."
                raise self._fault(reason, self.at)
            self._extend()

    def invalid(self, problem: str, position: int) -> InputError:
        return self._fault(
            not_json(problem, self.text, position, self._place(position)[1]), position
        )

    def _opens_text(self, position: int) -> bool:
        """Whether a string starts here that does not end within the window."""
        if self.text[position] != '"':
            return False
        try:
            _DECODER.raw_decode(self.text, position)
        except json.JSONDecodeError as error:
            return error.pos == position
        return False

    def _fault(self, reason: str, position: int) -> InputError:
        return InputError(f"{self.source.file}, line {self._place(position)[0]}, {reason}")

    def _place(self, position: int) -> tuple[int, int]:
        if lines := self.text.count("\n", 0, position):
            return self.line + lines, position - self.text.rfind("\n", 0, position)
        return self.line, self.column + position

    def _extend(self) -> None:
        self.line, self.column = self._place(self.at)
        more = self.stream.read(max(HEAD_BYTES, len(self.text) - self.at))
        self.text, self.at, self.ended = self.text[self.at :] + more, 0, not more
        if encodable(more) != more:
            first = next(at for at, letter in enumerate(self.text) if encodable(letter) != letter)
            name = self.source.encoding.upper()
            raise self._fault(f"is not {name} text. {NAME_THE_ENCODING}", first)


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
            raise window.invalid("Expecting ',' or ']'", window.at)
    if window.peek():
        raise window.invalid("Extra data after the array", window.at)


def spooled_rows(spool: Path, exact: bool = False) -> Iterator[Row]:
    decode = json.JSONDecoder(parse_float=exact_number if exact else None).decode
    with spool.open("rb") as lines:
        yield from (decode(line.decode()) for line in lines if not line.isspace())


def write_lines(spool: Path, target: IO[bytes], input_rows: Iterator[Record]) -> None:
    with spool.open("rb") as lines:
        shutil.copyfileobj(lines, target)


def write_array(spool: Path, target: IO[bytes], input_rows: Iterator[Record]) -> None:
    target.write(b"[")
    with spool.open("rb") as lines:
        for index, line in enumerate(filter(None, map(bytes.strip, lines))):
            target.write((b",\n" if index else b"\n") + line)
    target.write(b"\n]\n")
