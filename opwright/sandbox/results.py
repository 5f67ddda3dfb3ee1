"""A chunk's results, and the checks that keep a worker from saying more than it can know."""

from dataclasses import dataclass

import msgspec

from opwright.sandbox import channel
from opwright.sandbox.channel import Fault


@dataclass(frozen=True)
class ChunkResult:
    lines: bytes
    # how many of the lines each input row gave
    counts: list[int]
    faults: dict[int, Fault]


def fits(base: str, results: channel.Results, body: bytes, span: range) -> bool:
    lines, faulty = sum(results.counts), {fault.row for fault in results.faults}
    if any(row not in span or results.counts[row - span.start] for row in faulty):
        return False
    # no count is over 1 when the ones alone make up the sum, and that is quicker than `max`
    if base != "ExpandOperator" and results.counts.count(1) != lines:
        return False
    if base == "MapOperator" and lines + len(faulty) != len(span):
        return False
    return channel.count_lines(body) == lines and (not body or body.endswith(b"\n"))


def from_operator(fault: Fault) -> Fault:
    """Only the parent can know that the model gave no answer, or that the worker has stopped."""
    kind = "raised" if fault.kind in ("model", "stopped") else fault.kind
    return msgspec.structs.replace(fault, kind=kind, timed_out=False)


def without_declined(result: ChunkResult, declined: dict[int, str]) -> ChunkResult:
    lines = iter(result.lines.split(b"\n"))
    kept, counts, faults = [], [], dict(result.faults)
    for row, count in enumerate(result.counts):
        own = [next(lines) + b"\n" for _ in range(count)]
        # a call from a thread of the operator's own names no row, so it may have been any
        if reason := declined.get(row) or declined.get(-1):
            own, faults[row] = [], Fault("model", reason, row=row)
        kept += own
        counts.append(len(own))
    return ChunkResult(b"".join(kept), counts, faults)
