"""Runs a map, a filter or an expand over the rows that the parent sends."""

import threading
from collections.abc import Callable, Iterable
from itertools import count
from typing import Any, NamedTuple

from opwright.operators.contract import ContractError, Row, kept, mapped, whole_rows
from opwright.sandbox import channel
from opwright.sandbox.child.batches import batches_of
from opwright.sandbox.child.codec import Codec, decode
from opwright.sandbox.child.faults import fault_from
from opwright.sandbox.child.link import Link

SEND_AT_BYTES, _SEND_AT_FAULTS = 900 << 10, 1000
_MAX_BYTES_FROM_A_ROW = 64 << 20

# each with its number, and with its row if that has been parsed
Lines = Iterable[tuple[int, bytes, Row | None]]
# lines, the slot that shows the number in hand, and the output and counts to add to
Loop = Callable[[Lines, memoryview, bytearray, list[int]], None]


class OnLines(NamedTuple):
    """Takes the place of a map's method, and makes each line of output from a line itself."""

    convert: Callable[[bytes, Codec], bytes]


def row_loop(method: Callable[[Any], Any] | OnLines, base: str) -> Loop:
    """Runs rows until they end, one raises, or the output is worth sending."""
    if isinstance(method, OnLines):
        return _line_loop(method.convert)

    def map_rows(lines: Lines, slot: memoryview, body: bytearray, counts: list[int]) -> None:
        codec = Codec()
        for slot[0], line, row in lines:
            if row is None:
                row = codec.decode(line)
            fields = method(row)
            # the usual case is written out, since each call saved is a twentieth of the run
            if type(fields) is dict:
                row |= fields
            else:
                mapped(row, fields)
            body += codec.encode(row)
            counts.append(1)
            if len(body) >= SEND_AT_BYTES:
                return

    def filter_rows(lines: Lines, slot: memoryview, body: bytearray, counts: list[int]) -> None:
        for slot[0], line, row in lines:
            answer = method(row or decode(line))
            if answer is True or (answer is not False and kept(answer)):
                body += line
                counts.append(1)
                if len(body) >= SEND_AT_BYTES:
                    return
            else:
                counts.append(0)

    def expand_rows(lines: Lines, slot: memoryview, body: bytearray, counts: list[int]) -> None:
        codec = Codec()
        for slot[0], line, given in lines:
            output, made = bytearray(), 0
            for row in whole_rows(method(given or codec.decode(line)), "expand"):
                output += codec.encode(row)
                made += 1
                if len(output) > _MAX_BYTES_FROM_A_ROW:
                    raise ContractError(
                        "One row gave over 64 MB of output. Look for an endless loop."
                    )
            body += output
            counts.append(made)
            if len(body) >= SEND_AT_BYTES:
                return

    return {"MapOperator": map_rows, "FilterOperator": filter_rows}.get(base, expand_rows)


def _line_loop(convert: Callable[[bytes, Codec], bytes]) -> Loop:
    def convert_lines(lines: Lines, slot: memoryview, body: bytearray, counts: list[int]) -> None:
        codec = Codec()
        for slot[0], line, _ in lines:
            body += convert(line, codec)
            counts.append(1)
            if len(body) >= SEND_AT_BYTES:
                return

    return convert_lines


def run_rows(link: Link, loop: Loop, chunk: bytes, slots: memoryview, parses: bool) -> None:
    """`parses` says that the loop has a use for the rows, and not only for their lines."""
    read = sent = 0
    body, counts, faults = bytearray(), list[int](), list[channel.Fault]()
    for lines, rows in batches_of(chunk, parses):
        todo = zip(count(read + 1), lines, rows)
        read += len(lines)
        while sent + len(counts) < read:
            if len(body) >= SEND_AT_BYTES or len(faults) >= _SEND_AT_FAULTS:
                link.send(channel.Results(counts, faults), body)
                sent += len(counts)
                body, counts, faults = bytearray(), [], []
            try:
                loop(todo, slots, body, counts)
            except BaseException as error:
                faults.append(fault_from(error, sent + len(counts)))
                counts.append(0)
    slots[0] = 0
    link.send(channel.Results(counts, faults), body)


def run_ahead(
    loop: Loop, lines: list[bytes], threads: int, slots: memoryview, thread: threading.local
) -> Loop:
    """Run all the lines on threads. Returns a loop that hands out their outcomes in order."""
    outcomes: dict[int, tuple[bytearray, list[int]] | BaseException] = {}
    todo = enumerate(lines, 1)

    def work(slot: int) -> None:
        thread.slot = slot
        for number, line in todo:
            outcomes[number] = body, counts = bytearray(), list[int]()
            try:
                loop([(number, line, None)], slots[slot:], body, counts)
            except BaseException as error:
                outcomes[number] = error
        slots[slot] = 0

    helpers = [threading.Thread(target=work, args=(n,), daemon=True) for n in range(1, threads)]
    for helper in helpers:
        helper.start()
    work(0)
    for helper in helpers:
        helper.join()

    def replay(lines: Lines, slot: memoryview, body: bytearray, counts: list[int]) -> None:
        for slot[0], _, _ in lines:
            if isinstance(outcome := outcomes.pop(slot[0]), BaseException):
                raise outcome
            body += outcome[0]
            counts += outcome[1]
            if len(body) >= SEND_AT_BYTES:
                return

    return replay
