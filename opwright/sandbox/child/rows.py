"""Runs an operator over the rows that the parent sends."""

import threading
from collections.abc import Callable, Iterator
from io import BytesIO
from typing import Any

from opwright.operators.contract import ContractError, Row, kept, mapped, whole_rows
from opwright.sandbox import channel
from opwright.sandbox.child.codec import decode, encode, quick_decode
from opwright.sandbox.child.faults import fault_from
from opwright.sandbox.child.link import Link

_SEND_AT_BYTES = 1 << 20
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
        return encode(row)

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
                break
        return bytes(lines)

    return {"MapOperator": map_line, "FilterOperator": filter_line}.get(base, expand_line)


def run_rows(
    step: Step, chunk: bytes, threads: int, slots: memoryview, thread: threading.local
) -> tuple[list[bytes], list[channel.Fault]]:
    lines = BytesIO(chunk).readlines()
    outputs: list[bytes] = [b""] * (len(lines) + 1)
    faults: list[channel.Fault] = []
    todo = enumerate(lines, 1)

    def work(slot: int) -> None:
        thread.slot = slot
        for number, line in todo:
            slots[slot] = number
            try:
                outputs[number] = step(line)
            except BaseException as error:
                faults.append(fault_from(error, number - 1))
        slots[slot] = 0

    helpers = [
        threading.Thread(target=work, args=(slot,), daemon=True)
        for slot in range(1, min(threads, len(lines)))
    ]
    for helper in helpers:
        helper.start()
    work(0)
    for helper in helpers:
        helper.join()
    return outputs[1:], faults


def send_results(link: Link, base: str, outputs: list[bytes], faults: list[channel.Fault]) -> None:
    if sum(map(len, outputs)) <= _MAX_BYTES_FROM_A_ROW and len(faults) < 2000:
        many = base == "ExpandOperator"
        counts = list(map(channel.count_lines, outputs) if many else bytes(map(bool, outputs)))
        link.send(channel.Results(counts, faults), b"".join(outputs))
        return
    by_row = {fault.row: [fault] for fault in faults}
    for index, output in enumerate(outputs):
        if len(output) > _MAX_BYTES_FROM_A_ROW:
            flood = ContractError("One row gave over 64 MB of output. Look for an endless loop.")
            output, by_row[index] = b"", [fault_from(flood, index)]
        link.send(channel.Results([channel.count_lines(output)], by_row.get(index, [])), output)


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
