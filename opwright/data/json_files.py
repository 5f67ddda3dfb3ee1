"""JSON Lines and JSON. The content tells them apart, because people mix up the extensions."""

import json
import re
import shutil
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import IO, Any

from opwright.data.records import (
    MAX_ROW_CHARACTERS,
    TOO_DEEP,
    TOO_LONG,
    Record,
    Unreadable,
    checked,
    too_long,
)
from opwright.data.streams import HEAD_BYTES, NAME_THE_ENCODING, Source
from opwright.errors import InputError
from opwright.operators.contract import Row
from opwright.text import encodable, show

# a long line is passed over, but one that never ends must not hold up the run
_MAX_SKIPPED = 16 * MAX_ROW_CHARACTERS
_LONG_NUMBER = "has a number too long to read. Quote it."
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


def parse_line(number: int, line: bytes) -> Record | Unreadable:
    """One line of JSON Lines. Blank lines are for the caller to skip."""
    line = line.rstrip(b"\r\n")
    if len(line) > MAX_ROW_CHARACTERS:
        return too_long(number, line[:4000].decode(errors="replace"))
    try:
        # files that were joined end to end have byte-order marks in the middle
        text = line.decode().removeprefix("\ufeff")
        return checked(number, json.loads(text), text)
    except UnicodeError:
        reason = f"is not UTF-8 text. {NAME_THE_ENCODING}"
    except json.JSONDecodeError as error:
        reason = _invalid(error.msg, error.doc, error.pos, error.colno)
    except RecursionError:
        reason = TOO_DEEP
    except ValueError:
        reason = _LONG_NUMBER
    return Unreadable(number, line.decode(errors="backslashreplace"), reason)


def _invalid(problem: str, text: str, position: int, column: int) -> str:
    near = show(text[max(0, position - 30) : position + 30])
    return (
        f"is not valid JSON: {problem.removesuffix(' at')} at column {column}, near {near}. "
        "Give one JSON object a line, or one JSON array."
    )


def _read_lines(source: Source) -> Iterator[Record | Unreadable]:
    text = None if source.encoding == "utf-8" else source.text("\n")

    def readline() -> bytes:
        if text:
            return text.readline(MAX_ROW_CHARACTERS + 2).encode(errors="surrogatepass")
        return source.stream.readline(MAX_ROW_CHARACTERS + 2)

    for number, line in enumerate(iter(readline, b""), 1):
        if not line.isspace() or len(line) > MAX_ROW_CHARACTERS:
            yield parse_line(number, line)
        skipped = 0
        while len(line) > MAX_ROW_CHARACTERS and not line.endswith(b"\n"):
            line = readline()
            if (skipped := skipped + len(line)) > _MAX_SKIPPED:
                raise InputError(f"{source.file}, line {number}, {TOO_LONG}")


class _Window:
    """The part of a JSON document that is being read."""

    def __init__(self, source: Source) -> None:
        self.source, self.stream = source, source.text("\n")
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

    def value(self) -> tuple[Any, str]:
        self.peek()
        while True:
            # near the edge, a whole number or a fault may be only where the window ends
            edge = len(self.text) + 1 if self.ended else len(self.text) - 16
            try:
                value, end = _DECODER.raw_decode(self.text, self.at)
                if end < edge:
                    text, self.at = self.text[self.at : end], end
                    return value, text
            except json.JSONDecodeError as error:
                if self.ended or (error.pos < edge and not error.msg.startswith("Unterminated")):
                    raise self.invalid(error.msg, error.pos) from None
            except RecursionError:
                raise self._fault(TOO_DEEP, self.at) from None
            except ValueError:
                raise self._fault(_LONG_NUMBER, self.at) from None
            if len(self.text) - self.at > MAX_ROW_CHARACTERS + 16:
                raise self._fault(f"starts a value that {TOO_LONG}", self.at)
            self._extend()

    def invalid(self, problem: str, position: int) -> InputError:
        return self._fault(
            _invalid(problem, self.text, position, self._place(position)[1]), position
        )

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
            yield checked(next(numbers), *window.value())
        return
    if not window.take("]"):
        yield checked(next(numbers), *window.value())
        while window.take(","):
            yield checked(next(numbers), *window.value())
        if not window.take("]"):
            raise window.invalid("Expecting ',' or ']'", window.at)
    if window.peek():
        raise window.invalid("Extra data after the array", window.at)


def spooled_rows(spool: Path) -> Iterator[Row]:
    with spool.open("rb") as lines:
        yield from (json.loads(line) for line in lines if not line.isspace())


def write_lines(spool: Path, target: IO[bytes], input_rows: Iterator[Record]) -> None:
    with spool.open("rb") as lines:
        shutil.copyfileobj(lines, target)


def write_array(spool: Path, target: IO[bytes], input_rows: Iterator[Record]) -> None:
    target.write(b"[")
    with spool.open("rb") as lines:
        for index, line in enumerate(filter(None, map(bytes.strip, lines))):
            target.write((b",\n" if index else b"\n") + line)
    target.write(b"\n]\n")
