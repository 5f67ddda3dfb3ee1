"""Runs a stream on all the data where that is quick, since its totals on a sample mislead."""

import time
from collections.abc import Callable, Iterable
from dataclasses import replace

from opwright.checking.evidence import Evidence, Run
from opwright.checking.harness import Harness
from opwright.code import syntax
from opwright.data.records import Record
from opwright.sandbox.worker import FaultError, Worker
from opwright.text import count, cut

MOST_ROWS, MOST_CHARACTERS, MOST_SECONDS = 50_000, 16 << 20, 3.0

Records = Callable[[], Iterable[Record]]


def run_on_all(harness: Harness, evidence: Evidence, records: Records) -> Run | None:
    """None where it is not needed, would cost model calls, or is not quick."""
    if evidence.base != "StreamOperator" or not evidence.finished:
        return None
    sampled = len(evidence.finished[0].lines)
    if not sampled < evidence.rows_in_data <= MOST_ROWS:
        return None
    if evidence.prompts or syntax.calls_model(harness.program.source):
        return None
    lines, rows, size = [], [], 0
    for line, row in records():
        size += len(repr(row))
        if size > MOST_CHARACTERS:
            return None
        lines.append(line)
        rows.append(row)
    deadline = time.monotonic() + MOST_SECONDS

    def is_over() -> bool:
        return harness.cancel.is_set() or time.monotonic() > deadline

    try:
        with Worker(harness.program, harness.limits, 0, is_over) as worker:
            worker.load(harness.budget.server())
            run = harness.run_stream(worker, "all the data", rows)
    except FaultError:
        return None
    if run.fault and run.fault.kind == "stopped":
        return None
    return replace(run, lines=lines)


def warnings_of(whole: Run | None) -> list[str]:
    if not whole or not whole.fault:
        return []
    rows, message = count(len(whole.before), "row"), cut(whole.fault.message, 200)
    return [f"It ran clean on the sample, but fails on all {rows}: {message}"]
