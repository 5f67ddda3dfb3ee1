"""Rows to and from JSON, quickly and exactly.

msgspec and jiter read, and orjson writes. Each raises on what it cannot do exactly (NaN and lone
surrogates, integers past 64 bits), and only those rows take the slow path.
"""

import json
import math
import sys
from collections.abc import Callable
from enum import Enum
from itertools import compress
from operator import countOf, is_, ne
from typing import Any, NamedTuple, cast
from uuid import UUID

import jiter
import msgspec
import orjson

from opwright.operators.contract import ContractError, Row

_OPTIONS = (
    orjson.OPT_APPEND_NEWLINE | orjson.OPT_PASSTHROUGH_DATETIME | orjson.OPT_PASSTHROUGH_DATACLASS
)
_decode_quickly = msgspec.json.Decoder(dict).decode
_decode_to_texts = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_LISTS = (list, tuple)
_MIN_VECTOR, _LONG_LINE = 32, 600


class _Vector(NamedTuple):
    """A list of floats, such as an embedding, which is far quicker to write again as a whole."""

    # the operator's list, and what it held when it was read
    given: list[float]
    floats: list[float]
    text: bytes

    def is_unchanged(self) -> bool:
        return len(self.given) == len(self.floats) and all(map(is_, self.given, self.floats))


def _is_vector(value: Any) -> bool:
    return type(value) is list and len(value) >= _MIN_VECTOR and set(map(type, value)) == {float}


def decode(line: bytes) -> Row:
    """A row that will not be written again, so that how its numbers are spelled is no concern."""
    try:
        row = jiter.from_json(line, catch_duplicate_keys=True, cache_mode="keys")
        if type(row) is dict:
            return row
    except ValueError:
        pass
    return _decode_slowly(line, float)


class Codec:
    """Writes each number that it has read as it was spelled, wherever the operator has put it.

    Operators get plain floats. One that was read is told from one that was computed by identity.
    """

    def __init__(self, is_stream: bool = False) -> None:
        # by id, the floats that orjson would write otherwise, such as 1.50. Each is held, so that
        # its id does not pass to another
        self.spellings: dict[int, tuple[float, orjson.Fragment]] = {}
        self._vectors: dict[int, _Vector] = {}
        # those whose floats are put in `spellings` only if one of them turns up elsewhere
        self._unsplit: list[_Vector] = []
        self._is_stream, self._last_in_use = is_stream, 0
        self._decode = msgspec.json.Decoder(float_hook=self._float).decode
        # the shortcut is given up when it fails this many more times than it works
        self._patience = 4

    def decode(self, line: bytes) -> Row:
        if (self.spellings or self._vectors) and not self._is_stream:
            self.spellings, self._vectors, self._unsplit = {}, {}, []
        try:
            # a shortcut: a row that would be written as it came, but for spaces, has lost nothing
            if self._patience:
                row = _decode_quickly(line)
                written = orjson.dumps(row, None, _OPTIONS)
                if written == line or written[:-1] == msgspec.json.format(line, indent=-1):
                    self._patience += 1
                    return row
                self._patience -= 1
            row = decode(line)
            if len(line) < _LONG_LINE or not (vectors := [k for k in row if _is_vector(row[k])]):
                return cast(Row, self._decode(line))
            for key, text in _decode_to_texts(line).items():
                if key in vectors:
                    self._remember(row[key], bytes(text))
                elif type(row[key]) in (float, list, dict):
                    row[key] = self._decode(text)
            return row
        except (ValueError, TypeError):
            return _decode_slowly(line, self._float)

    def encode(self, row: Row) -> bytes:
        """One line, with its newline."""
        spelled = row
        try:
            if self.spellings or self._vectors:
                spelled = self._spelled(row)
            line = orjson.dumps(spelled, None, _OPTIONS)
            # orjson writes NaN as null without a word, so each null must be accounted for.
            # rpartition is twice as fast as `in`
            rest, null, _ = line.rpartition(b"null")
            if (
                not null
                or 1 + rest.count(null) == countOf(row.values(), None)
                or orjson.loads(line) == row
            ):
                return line
        except (TypeError, ValueError, RecursionError):
            pass
        return _encode_slowly(spelled)

    def forget_unused(self) -> None:
        """Let go of the values that a stream no longer holds."""
        self._vectors.clear()
        # only once they have doubled, or a stream that holds every row would take quadratic time
        if len(self.spellings) > 2 * self._last_in_use:
            # two references are the entry's and the argument's
            entries = self.spellings.items()
            self.spellings = {key: entry for key, entry in entries if sys.getrefcount(entry[0]) > 2}
            self._last_in_use = len(self.spellings)

    def _float(self, spelling: str) -> float:
        value = float(spelling)
        if orjson.dumps(value).decode() != spelling:
            self.spellings[id(value)] = value, orjson.Fragment(spelling)
        return value

    def _remember(self, given: list[float], text: bytes) -> None:
        text = text.replace(b" ", b"").replace(b"\t", b"").replace(b"\r", b"")
        self._vectors[id(given)] = vector = _Vector(given, given.copy(), text)
        self._unsplit.append(vector)
        if self._is_stream:
            self._split_vectors()

    def _split_vectors(self) -> None:
        for _, floats, text in self._unsplit:
            spellings = text[1:-1].split(b",")
            differs = map(ne, spellings, orjson.dumps(floats)[1:-1].split(b","))
            for value, spelling in compress(zip(floats, spellings, strict=True), differs):
                self.spellings[id(value)] = value, orjson.Fragment(spelling)
        self._unsplit.clear()

    def _spelled(self, value: Any) -> Any:
        """A copy, with its floats as they were spelled."""
        if type(value) is float:
            if self._unsplit and any(value in vector.floats for vector in self._unsplit):
                self._split_vectors()
            return self.spellings[id(value)][1] if id(value) in self.spellings else value
        if isinstance(value, dict):
            return {key: self._spelled(item) for key, item in value.items()}
        if not isinstance(value, _LISTS):
            return value
        if (vector := self._vectors.get(id(value))) and vector.is_unchanged():
            return orjson.Fragment(vector.text)
        # quicker than searching the vectors for each float of a long list
        if self._unsplit and len(value) >= _MIN_VECTOR:
            self._split_vectors()
        return list(map(self._spelled, value))


def _decode_slowly(line: bytes, number: Callable[[str], float]) -> Row:
    # the parent says what is wrong with a line, and a ContractError spares it a traceback
    try:
        row = json.loads(
            line.decode(), parse_float=number, parse_constant=number, object_pairs_hook=_object
        )
    except ValueError as error:
        raise ContractError(f"The row cannot be read: {error}.") from None
    if not isinstance(row, dict):
        raise ContractError("The row is not a JSON object.")
    return row


def _object(pairs: list[tuple[str, Any]]) -> Row:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise ValueError("it has a key twice")
    return fields


def _encode_slowly(row: Row) -> bytes:
    try:
        return orjson.dumps(_strict(row, ""), None, _OPTIONS)
    except (RecursionError, orjson.JSONEncodeError) as error:
        raise ContractError(f"The row cannot be written as JSON: {error}.") from None


def _strict(value: Any, field: str) -> Any:
    if value is None or isinstance(value, bool | UUID | Enum | orjson.Fragment):
        return value
    if isinstance(value, str | int) or isinstance(value, float) and math.isfinite(value):
        return orjson.Fragment(_scalar(value))
    if isinstance(value, list | tuple):
        return [_strict(item, f"{field}[]") for item in value]
    if isinstance(value, dict):
        prefix = f"{field}." if field else ""
        for key in value:
            if not isinstance(key, str):
                raise ContractError(
                    f"The key {key!r:.60} in {f'the field {field!r}' if field else 'the row'} "
                    "is not text, as JSON keys must be. Use str(key)."
                )
        items = (
            _scalar(key) + b":" + orjson.dumps(_strict(item, prefix + key))
            for key, item in value.items()
        )
        return orjson.Fragment(b"{" + b",".join(items) + b"}")
    if type(value).__module__ == "numpy" and hasattr(value, "tolist"):
        plain = value.tolist()
        if type(plain).__module__ != "numpy" and value.dtype.kind not in "mM":
            return _strict(plain, field)
    what = repr(value) if isinstance(value, float) else f"a {type(value).__name__}"
    raise ContractError(
        f"The field {field!r} holds {what}, which is not JSON. Give a str, a finite number, "
        "a bool, None, a list or a dict: isoformat() for a date, sorted() for a set, "
        "float() for a Decimal, None for a missing number."
    )


def _scalar(value: str | int | float) -> bytes:
    try:
        return orjson.dumps(value)
    except TypeError:
        return json.dumps(value).encode()
