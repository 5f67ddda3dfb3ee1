"""Runs an operator whose source has probes in it, and tells the marks that each row left."""

import json
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any

import msgspec

from opwright.operators.bases import Operator
from opwright.operators.contract import (
    ContractError,
    RejectRow,
    Row,
    bound_method,
    kept,
    mapped,
    whole_rows,
)
from opwright.operators.loading import base_of, build
from opwright.sandbox.child.codec import Codec
from opwright.sandbox.child.faults import FILENAME
from opwright.sandbox.child.probes import thread
from opwright.sandbox.child.rows import OnLines

# A map or a filter gives one line for each row, [marks, what, detail], so that whole rows need not
# go back. The detail is the fields that it set, the row that it changed in place, or its fault.
KEEPS, DROPS, SETS, REPLACES, FAILS = range(5)
# The others follow a row's output with a note, {NOTE: marks}, which has FAULT where the row raised.
NOTE, FAULT = "opwright:marks", "opwright:fault"

Method = Callable[[Any], Any]
_decode = msgspec.json.Decoder(dict).decode


def traced(source: str, base: str, options: Row, wrapper: Operator) -> Method | OnLines:
    """Takes the place of the base's method. A filter runs as a map, so that each row has a line."""
    operator = build(source, FILENAME, options, wrapper.llm_serving, wrapper.tables)
    if base_of(operator) != base:
        raise ContractError(f"It is no {base}.")
    method = bound_method(operator, base)
    thread.marks.clear()

    def map_line(line: bytes, codec: Codec) -> bytes:
        row = _row(line, codec)
        try:
            fields = method(row)
            if type(fields) is not dict:
                fields = mapped({}, fields)
        except (Exception, SystemExit) as error:
            return _failure(error)
        try:
            is_intact = codec.encode(row) == line
        except ContractError:
            # the fields may yet replace what is not JSON
            is_intact = False
        start = _line_start(SETS if is_intact else REPLACES)
        return b"%b%b]\n" % (start, codec.encode(fields if is_intact else row | fields)[:-1])

    def filter_line(line: bytes, codec: Codec) -> bytes:
        row = _row(line, codec)
        try:
            answer = method(row)
            is_kept = answer is True or (answer is not False and kept(answer))
        except (Exception, SystemExit) as error:
            return _failure(error)
        return _line_start(KEEPS if is_kept else DROPS) + b"null]\n"

    def expand(row: Row) -> Iterator[Row]:
        try:
            yield from whole_rows(method(row), "expand")
            yield _note()
        except (Exception, SystemExit) as error:
            yield _note(error)

    if base == "StreamOperator":
        return lambda rows: _stream(method, iter(rows))
    if base == "ExpandOperator":
        return expand
    return OnLines(map_line if base == "MapOperator" else filter_line)


def _row(line: bytes, codec: Codec) -> Row:
    """How a number was spelled is no concern here, so the codec is only for NaN and the like."""
    try:
        return _decode(line)
    except (ValueError, msgspec.DecodeError):
        return codec.decode(line)


def _line_start(what: int) -> bytes:
    marks = thread.marks
    start = _spelled(what, *marks)
    marks.clear()
    return start


@lru_cache(maxsize=4096)
def _spelled(what: int, *marks: int) -> bytes:
    return f"[{list(marks)},{what},".encode()


def _failure(error: BaseException) -> bytes:
    return _line_start(FAILS) + json.dumps(_fault(error)).encode() + b"]\n"


def _note(error: BaseException | None = None) -> Row:
    note: Row = {NOTE: [*thread.marks]}
    thread.marks.clear()
    if error is not None:
        note[FAULT] = _fault(error)
    return note


def _fault(error: BaseException) -> list[str]:
    kind = "rejected" if isinstance(error, RejectRow) else "raised"
    return [kind, type(error).__name__, str(error)[:300]]


def _stream(method: Method, rows: Iterator[Row]) -> Iterator[Row]:
    """A row's note covers all that happens until the next row is asked for."""
    notes: list[Row] = []
    # a stream that sorts gives nothing until the end, so its notes pile up; equal ones are shared
    shared: dict[tuple[int, ...], Row] = {}
    in_hand = False

    def put_down(error: Exception | None = None) -> None:
        nonlocal in_hand
        note = _note(error)
        if len(notes) > 1000 and error is None:
            note = shared.setdefault(tuple(note[NOTE]), note)
        if in_hand:
            notes.append(note)
        in_hand = False

    def handed_out() -> Iterable[Row]:
        nonlocal in_hand
        thread.marks.clear()
        for row in rows:
            in_hand = True
            yield row
            put_down()

    last: Row = {NOTE: []}
    while True:
        try:
            for row in whole_rows(method(handed_out()), "transform"):
                yield from notes
                notes.clear()
                yield row
            put_down()
        except Exception as error:
            if in_hand:
                # it starts again after the row that broke it, so that other kinds are found too
                put_down(error)
                continue
            last = _note(error)
        break
    yield from notes
    # one for each row that it never asked for, and one for the stream as a whole
    yield from (last for _ in rows)
    yield last
