"""Runs an operator over the rows that the parent sends."""

import threading
from collections.abc import Callable, Iterator
from io import BytesIO
from typing import Any

from orjson import dumps

from opwright.operators.contract import ContractError, Row, kept, mapped, whole_rows
from opwright.sandbox import channel
from opwright.sandbox.child.codec import OPTIONS, confirmed, decode, encode, quick_decode
from opwright.sandbox.child.faults import fault_from
from opwright.sandbox.child.link import Link

_SEND_AT_BYTES, _SEND_AT_FAULTS = 900 << 10, 1000
_MAX_BYTES_FROM_A_ROW = 64 << 20

Step = Callable[[bytes], bytes]


def row_step(method: Callable[[Any], Any], base: str) -> Step:
    """A function from one input line to its output lines.

    The usual case of a map and of a filter is written out, since at a million rows each call
    that is saved is a twentieth of the run.
    """

    def map_line(line: bytes) -> bytes:
        try:
            row = quick_decode(line)
        except ValueError:
            row = decode(line)
        fields = method(row)
        if type(fields) is dict:
            row |= fields
        else:
            mapped(row, fields)
        try:
            output = dumps(row, None, OPTIONS)
        except TypeError:
            return encode(row)
        return output if output.rfind(b"null") < 0 else confirmed(output, row)

    def filter_line(line: bytes) -> bytes:
        try:
            row = quick_decode(line)
        except ValueError:
            row = decode(line)
        answer = method(row)
        return line if answer is True or (answer is not False and kept(answer)) else b""

    def expand_line(line: bytes) -> bytes:
        lines = bytearray()
        for row in whole_rows(method(decode(line)), "expand"):
            lines += encode(row)
            if len(lines) > _MAX_BYTES_FROM_A_ROW:
                raise ContractError("One row gave over 64 MB of output. Look for an endless loop.")
        return bytes(lines)

    return {"MapOperator": map_line, "FilterOperator": filter_line}.get(base, expand_line)


def run_rows(link: Link, step: Step, many: bool, lines: list[bytes], slots: memoryview) -> None:
    """`many` says that a row may give several lines."""
    body, counts, faults = bytearray(), list[int](), list[channel.Fault]()
    for number, line in enumerate(lines, 1):
        slots[0] = number
        try:
            output = step(line)
            body += output
            counts.append(channel.count_lines(output) if many else 1 if output else 0)
            if len(body) < _SEND_AT_BYTES:
                continue
        except BaseException as error:
            counts.append(0)
            faults.append(fault_from(error, number - 1))
            if len(faults) < _SEND_AT_FAULTS:
                continue
        if number < len(lines):
            link.send(channel.Results(counts, faults), body)
            body, counts, faults = bytearray(), [], []
    slots[0] = 0
    link.send(channel.Results(counts, faults), body)


def run_ahead(
    step: Step, lines: list[bytes], threads: int, slots: memoryview, thread: threading.local
) -> Step:
    """Run all the lines on threads. Returns a step that hands out their outcomes in order."""
    outcomes: list[bytes | BaseException] = [b""] * len(lines)
    todo = enumerate(lines)

    def work(slot: int) -> None:
        thread.slot = slot
        for index, line in todo:
            slots[slot] = index + 1
            try:
                outcomes[index] = step(line)
            except BaseException as error:
                outcomes[index] = error
        slots[slot] = 0

    helpers = [threading.Thread(target=work, args=(n,), daemon=True) for n in range(1, threads)]
    for helper in helpers:
        helper.start()
    work(0)
    for helper in helpers:
        helper.join()
    outcomes.reverse()

    def replay(_: bytes) -> bytes:
        if isinstance(outcome := outcomes.pop(), BaseException):
            raise outcome
        return outcome

    return replay


def run_stream(link: Link, method: Callable[[Any], Any], slots: memoryview) -> None:
    pending = bytearray()

    def flush(message: channel.Output) -> None:
        link.send(message, bytes(pending))
        pending.clear()

    def rows() -> Iterator[Row]:
        read = 0
        while True:
            flush(channel.Output("wants_rows"))
            chunk = link.receive()[1]
            if not chunk:
                return
            for line in BytesIO(chunk):
                read += 1
                slots[0] = read
                yield decode(line)

    for row in whole_rows(method(rows()), "transform"):
        pending += encode(row)
        if len(pending) >= _SEND_AT_BYTES:
            flush(channel.Output("continue"))
    flush(channel.Output("done"))
