"""Runs an operator over the rows that the parent sends."""

import threading
from collections.abc import Callable, Iterator
from typing import Any

from opwright.operators.contract import ContractError, Row, kept, mapped, whole_rows
from opwright.sandbox import channel
from opwright.sandbox.child.codec import decode, encode
from opwright.sandbox.child.faults import fault_from
from opwright.sandbox.child.link import Link

_SEND_AT_BYTES = 1 << 20
_MAX_BYTES_FROM_A_ROW = 64 << 20

Step = Callable[[bytes], bytes]


def row_step(method: Callable[[Any], Any], base: str) -> Step:
    """A function from one input line to its output lines."""

    def map_line(line: bytes) -> bytes:
        row = decode(line)
        return encode(mapped(row, method(row)))

    def filter_line(line: bytes) -> bytes:
        answer = method(decode(line))
        return line + b"\n" if answer is True or (answer is not False and kept(answer)) else b""

    def expand_line(line: bytes) -> bytes:
        lines = bytearray()
        for row in whole_rows(method(decode(line)), "expand"):
            lines += encode(row)
            if len(lines) > _MAX_BYTES_FROM_A_ROW:
                break
        return bytes(lines)

    return {"MapOperator": map_line, "FilterOperator": filter_line}.get(base, expand_line)


def run_rows(
    link: Link, step: Step, chunk: bytes, threads: int, slots: memoryview, thread: threading.local
) -> None:
    lines = chunk.split(b"\n")[:-1]
    outputs: list[bytes] = [b""] * len(lines)
    faults: list[channel.Fault] = []
    todo = enumerate(lines)

    def work(slot: int) -> None:
        for index, line in todo:
            slots[slot] = index + 1
            thread.row = index
            try:
                outputs[index] = step(line)
            except BaseException as error:
                faults.append(fault_from(error, index))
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
    _send_results(link, outputs, faults)


def _send_results(link: Link, outputs: list[bytes], faults: list[channel.Fault]) -> None:
    if sum(map(len, outputs)) <= _MAX_BYTES_FROM_A_ROW and len(faults) < 2000:
        link.send(channel.Results([o.count(b"\n") for o in outputs], faults), b"".join(outputs))
        return
    by_row = {fault.row: [fault] for fault in faults}
    for index, output in enumerate(outputs):
        if len(output) > _MAX_BYTES_FROM_A_ROW:
            flood = ContractError("One row gave over 64 MB of output. Look for an endless loop.")
            output, by_row[index] = b"", [fault_from(flood, index)]
        link.send(channel.Results([output.count(b"\n")], by_row.get(index, [])), output)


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
            for line in chunk.split(b"\n")[:-1]:
                read += 1
                slots[0] = read
                yield decode(line)

    for row in whole_rows(method(rows()), "transform"):
        pending += encode(row)
        if len(pending) >= _SEND_AT_BYTES:
            flush(channel.Output("continue"))
    flush(channel.Output("done"))
