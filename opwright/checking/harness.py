"""Runs rows through a worker and reads what comes back, believing none of it."""

import json
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from opwright.checking.budget import Budget
from opwright.checking.evidence import Run
from opwright.operators.contract import Row
from opwright.sandbox.channel import Fault, Stream
from opwright.sandbox.limits import Limits
from opwright.sandbox.worker import FaultError, Program, Worker

_OUTPUT_BYTES, _OUTPUT_TIMES_INPUT = 128 << 20, 20


@dataclass(frozen=True)
class Case:
    label: str
    row: Row
    # the position of the real row that this is, or was made from
    origin: int
    # as in `Run`
    line: int | None = None


@dataclass(frozen=True)
class Harness:
    """All that it takes to start another worker for the same operator."""

    program: Program
    limits: Limits
    budget: Budget
    cancel: threading.Event

    def worker(self, hash_seed: int = 0) -> Worker:
        return Worker(self.program, self.limits, hash_seed, self.cancel.is_set)

    @contextmanager
    def loaded(self, hash_seed: int = 0) -> Iterator[Worker]:
        with self.worker(hash_seed) as worker:
            worker.load(self.budget.server())
            yield worker

    def run_each(self, worker: Worker, cases: Sequence[Case], threads: int = 1) -> list[Run]:
        """Raises FaultError when the worker stops."""
        chunk = as_lines([case.row for case in cases])
        server = self.budget.server([case.origin for case in cases])
        result = worker.run(chunk, server, threads, _allowance(chunk))
        rows = iter(_rows(result.lines))
        runs = []
        for index, (case, count) in enumerate(zip(cases, result.counts, strict=True)):
            after = [next(rows) for _ in range(count)]
            runs.append(Run(case.label, [case.row], after, result.faults.get(index), case.line))
        return runs

    def run_together(self, worker: Worker, rows: list[Row], origin: int = 0) -> Run:
        """As an example's rows are, whatever the base. Raises FaultError when the worker stops."""
        if worker.base == "StreamOperator":
            run = self.run_stream(worker, "", rows)
            if run.fault and run.fault.kind in ("stopped", "model"):
                raise FaultError(run.fault)
            return run
        own = self.run_each(worker, [Case("", row, origin) for row in rows])
        fault = next((run.fault for run in own if run.fault), None)
        return Run("", rows, [row for run in own for row in run.after], fault)

    def run_stream(
        self, worker: Worker, label: str, rows: list[Row], command: Stream | None = None
    ) -> Run:
        chunk, output = as_lines(rows), bytearray()
        try:
            for lines in worker.stream([chunk], self.budget.server(), command):
                output += lines
                if len(output) > _allowance(chunk):
                    worker.flooded(_allowance(chunk))
            return Run(label, rows, _rows(bytes(output)))
        except FaultError as error:
            return Run(label, rows, fault=error.fault)


def as_lines(rows: list[Row]) -> bytes:
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def _allowance(chunk: bytes) -> int:
    return _OUTPUT_BYTES + _OUTPUT_TIMES_INPUT * len(chunk)


def _rows(lines: bytes) -> list[Row]:
    try:
        rows = [json.loads(line) for line in lines.split(b"\n")[:-1]]
        if all(isinstance(row, dict) for row in rows):
            return rows
    except (ValueError, RecursionError):
        pass
    raise FaultError(Fault("stopped", "The worker sent lines that are not rows down its channel."))
