"""One row to and from JSON text, without losing a repeated key or the digits of a number."""

import json
from dataclasses import dataclass
from io import BytesIO
from typing import Any

import jiter

from opwright.data.records import (
    MAX_NESTING,
    MAX_ROW_CHARACTERS,
    TOO_DEEP,
    Record,
    Unreadable,
    checked,
    first_repeated,
    too_long,
)
from opwright.data.streams import NAME_THE_ENCODING
from opwright.operators.contract import Row
from opwright.text import show

LONG_NUMBER = "has a number too long to read. Quote it."

_ALL_BUT_BRACKETS = bytes(byte for byte in range(256) if byte not in b"[{\n")
_COMPACT = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))
_SPACED = json.JSONEncoder(ensure_ascii=False)


@dataclass(frozen=True)
class Spelled:
    """A number that a float would not give back as it was written, such as 1.50 or 1e400."""

    text: str


def exact_number(text: str) -> float | Spelled:
    value = float(text)
    return value if repr(value) == text else Spelled(text)


def json_line(row: Row) -> bytes:
    # a lone surrogate becomes its JSON escape
    return f"{_encode(row, _COMPACT)}\n".encode(errors="backslashreplace")


def json_text(value: Any) -> str:
    return _encode(value, _SPACED)


def _encode(value: Any, encoder: json.JSONEncoder) -> str:
    if isinstance(value, Spelled):
        return value.text
    try:
        return encoder.encode(value)
    except TypeError:
        # it holds a Spelled, which the json module has no way to write
        comma, colon = encoder.item_separator, encoder.key_separator
        if isinstance(value, list):
            return "[" + comma.join(_encode(item, encoder) for item in value) + "]"
        fields = (encoder.encode(key) + colon + _encode(value[key], encoder) for key in value)
        return "{" + comma.join(fields) + "}"


class RowParser:
    """With `exact`, rows may hold Spelled numbers, and are fit only to be written again."""

    def __init__(self, exact: bool = False) -> None:
        self._repeated: list[str] = []
        self._decoder = json.JSONDecoder(
            object_pairs_hook=self._object, parse_float=exact_number if exact else None
        )

    def line(self, number: int, line: bytes) -> Record | Unreadable:
        """One line of JSON Lines. Blank lines are for the caller to skip."""
        line = line.rstrip(b"\r\n")
        if len(line) > MAX_ROW_CHARACTERS:
            return too_long(number, line[:4000].decode(errors="replace"))
        try:
            # files that were joined end to end have byte-order marks in the middle
            text = line.decode().removeprefix("\ufeff")
            self._repeated.clear()
            return self._checked(number, self._decoder.decode(text), text)
        except UnicodeError:
            reason = f"is not UTF-8 text. {NAME_THE_ENCODING}"
        except json.JSONDecodeError as error:
            reason = not_json(error.msg, error.doc, error.pos, error.colno)
        except RecursionError:
            reason = TOO_DEEP
        except ValueError:
            reason = LONG_NUMBER
        return Unreadable(number, line.decode(errors="backslashreplace"), reason)

    def item(self, number: int, text: str, start: int) -> tuple[Record | Unreadable, int]:
        """The value at `start`, and where it ends. Raises what the json module does."""
        self._repeated.clear()
        value, end = self._decoder.raw_decode(text, start)
        return self._checked(number, value, text[start:end]), end

    def _object(self, pairs: list[tuple[str, Any]]) -> Row:
        fields = dict(pairs)
        if len(fields) < len(pairs):
            self._repeated.append(first_repeated(key for key, _ in pairs))
        return fields

    def _checked(self, number: int, value: Any, text: str) -> Record | Unreadable:
        item = checked(number, value, text)
        if self._repeated and isinstance(item, Record):
            reason = (
                f"has the key {show(self._repeated[0], 60)} twice in one object, so one value "
                "would be lost. Rename or remove one."
            )
            return Unreadable(number, text, reason)
        return item


def plain_rows(block: bytes) -> list[Row] | None:
    """The lines' rows, four times as fast as by a RowParser, unless any needs a closer look."""
    brackets = block.translate(None, _ALL_BUT_BRACKETS).split(b"\n")
    if len(block) > MAX_ROW_CHARACTERS or max(map(len, brackets)) > MAX_NESTING:
        return None
    try:
        rows = [jiter.from_json(line, catch_duplicate_keys=True) for line in BytesIO(block)]
    except ValueError:
        return None
    return rows if set(map(type, rows)) == {dict} else None


def parse_line(number: int, line: bytes) -> Record | Unreadable:
    return RowParser().line(number, line)


def not_json(problem: str, text: str, position: int, column: int) -> str:
    near = show(text[max(0, position - 30) : position + 30])
    return (
        f"is not valid JSON: {problem.removesuffix(' at')} at column {column}, near {near}. "
        "Give one JSON object a line, or one JSON array."
    )
