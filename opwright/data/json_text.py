"""One row to and from JSON text, without losing a repeated key or the digits of a number."""

import json
from functools import lru_cache
from itertools import starmap
from operator import countOf
from typing import Any

import jiter
import msgspec
import orjson
import simplejson

from opwright.data.records import (
    MAX_NESTING,
    MAX_ROW_CHARACTERS,
    TOO_DEEP,
    Record,
    TextRows,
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


class _RepeatedKeyError(Exception):
    pass


def _object(pairs: list[tuple[str, Any]]) -> Row:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise _RepeatedKeyError(first_repeated(key for key, _ in pairs))
    return fields


def _decode(line: bytes) -> Any:
    try:
        return jiter.from_json(line, catch_duplicate_keys=True)
    except ValueError:
        # the json module takes a lone surrogate, and says better what is wrong
        return json.loads(line.decode("utf-8-sig"), object_pairs_hook=_object)


# its floats keep their spelling, and are fit only for the two encoders below
decode_exactly = json.JSONDecoder(object_pairs_hook=_object, parse_float=simplejson.RawJSON).decode
json_text = simplejson.JSONEncoder(ensure_ascii=False, allow_nan=True).encode
_compact = simplejson.JSONEncoder(ensure_ascii=False, allow_nan=True, separators=(",", ":")).encode
_decode_lines = msgspec.json.Decoder().decode_lines
_decode_lines_exactly = msgspec.json.Decoder(float_hook=simplejson.RawJSON).decode_lines


def own_rows(lines: list[bytes], exact: bool = False) -> list[Row]:
    """The rows of lines that a run has written, and that so need no checks."""
    try:
        return (_decode_lines_exactly if exact else _decode_lines)(b"".join(lines))
    except ValueError:
        # NaN, or a lone surrogate
        decode = decode_exactly if exact else json.loads
        return [decode(line.decode()) for line in lines if not line.isspace()]


def _as_spelled(number: simplejson.RawJSON) -> orjson.Fragment:
    return orjson.Fragment(number.encoded_json)


def json_line(row: Row) -> bytes:
    try:
        line = orjson.dumps(row, _as_spelled, orjson.OPT_APPEND_NEWLINE)
        # orjson writes NaN as null, so each null must be accounted for
        if (nulls := line.count(b"null")) == 0 or nulls == countOf(row.values(), None):
            # copied, since orjson leaves its result in a buffer that is many times as large
            return bytes(memoryview(line))
    except TypeError:
        pass
    # a lone surrogate becomes its JSON escape
    return f"{_compact(row)}\n".encode(errors="backslashreplace")


def text_lines(rows: TextRows) -> bytes:
    """As `json_line`, for many rows that hold only text."""
    try:
        return msgspec.json.Encoder().encode_lines(starmap(_struct_of(rows.names), rows.cells))
    except ValueError:
        # a lone surrogate, or a name that has to be escaped
        return b"".join(map(json_line, rows.rows()))


@lru_cache(maxsize=8)
def _struct_of(names: tuple[str, ...]) -> type[msgspec.Struct]:
    fields = {f"field_{at}": name for at, name in enumerate(names)}
    return msgspec.defstruct("Row", list(fields), rename=fields, gc=False)


def parse_line(number: int, line: bytes, exact: bool = False) -> Record | Unreadable:
    """One row's JSON. Blank lines are for the caller to skip."""
    line = line.rstrip(b"\r\n")
    if len(line) > MAX_ROW_CHARACTERS:
        return too_long(number, line[:4000].decode(errors="replace"))
    try:
        # files that were joined end to end have byte-order marks in the middle
        text = line.decode().removeprefix("\ufeff")
        return checked(number, decode_exactly(text) if exact else _decode(line), text)
    except _RepeatedKeyError as error:
        reason = (
            f"has the key {show(str(error), 60)} twice in one object, so one value would be lost. "
            "Rename or remove one."
        )
    except UnicodeError:
        reason = f"is not UTF-8 text. {NAME_THE_ENCODING}"
    except json.JSONDecodeError as error:
        reason = not_json(error)
    except RecursionError:
        reason = TOO_DEEP
    except ValueError:
        reason = LONG_NUMBER
    return Unreadable(number, line.decode(errors="backslashreplace"), reason)


def plain_rows(block: bytes, lines: list[bytes]) -> list[Row] | None:
    """The rows of a block's lines, checked all at once, unless any needs a closer look."""
    brackets = block.translate(None, _ALL_BUT_BRACKETS).split(b"\n")
    if len(block) > MAX_ROW_CHARACTERS or max(map(len, brackets)) > MAX_NESTING:
        return None
    try:
        rows = [
            jiter.from_json(line, catch_duplicate_keys=True, cache_mode="keys") for line in lines
        ]
    except ValueError:
        return None
    return rows if set(map(type, rows)) == {dict} else None


def not_json(error: json.JSONDecodeError) -> str:
    before, after = error.doc[max(0, error.pos - 30) : error.pos], error.doc[error.pos :][:30]
    return (
        f"is not valid JSON: {error.msg.removesuffix(' at')} between {show(before)} and "
        f"{show(after)}. Give one JSON object a line, or one JSON array."
    )
