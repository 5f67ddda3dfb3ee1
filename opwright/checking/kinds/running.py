"""Runs batches of rows through a probed operator in the sandbox, and outlives its workers."""

import json
import pickle
import tempfile
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice, pairwise
from typing import Any

import msgspec

from opwright.checking.harness import Harness
from opwright.checking.kinds.probing import Probed
from opwright.checking.trial import MODEL_THREADS
from opwright.code import syntax
from opwright.data.records import Record
from opwright.errors import InputError
from opwright.operators.contract import Row
from opwright.sandbox.channel import Fault
from opwright.sandbox.child.tracing import FAULT, NOTE
from opwright.sandbox.worker import FaultError, Program, Worker
from opwright.text import canonical, printable

# each row that hangs costs a whole timeout, so reading ends after this many
MAX_STOPS = 3
# how many rows there are is not known beforehand, and each has a deadline of its own
MANY_ROWS = 10_000_000
_BATCH_ROWS, _BATCH_BYTES = 500, 1 << 20
_encode_lines = msgspec.json.Encoder().encode_lines
_decode_lines = msgspec.json.Decoder(dict).decode_lines

# the marks that a row left, the rows that came of it, and its fault
Outcome = tuple[tuple[int, ...], list[Row], Fault | None]
Batch = list[Record]


class Spool(Iterator[Batch]):
    """A queue of batches. All but the first few wait in a file with no name."""

    def __init__(self) -> None:
        self._held: deque[Batch] = deque()
        self._file, self._read, self._written = tempfile.TemporaryFile(), 0, 0  # noqa: SIM115
        self.close = self._file.close

    def append(self, batch: Batch) -> None:
        if len(self._held) < 4 and self._read == self._written:
            self._held.append(batch)
            return
        self._file.seek(self._written)
        pickle.dump(list(map(tuple, batch)), self._file)
        self._written = self._file.tell()

    def __next__(self) -> Batch:
        if self._held:
            return self._held.popleft()
        if self._read == self._written:
            raise StopIteration
        self._file.seek(self._read)
        batch, self._read = pickle.load(self._file), self._file.tell()
        return list(map(Record._make, batch))


class Runner:
    def __init__(self, harness: Harness, program: Program, with_probes: bool = True) -> None:
        self.harness, self.program = harness, program
        self.calls_model = syntax.calls_model(program.source)
        self._threads = MODEL_THREADS if syntax.wants_threads(program.source) else 1
        self.stops, self.last_stop = 0, ""
        # what broke the last stream as a whole
        self.late_fault: Fault | None = None
        self._worker: Worker | None = None
        self.base = syntax.base_of(program.source) or self._loaded_base()
        self.probed = Probed(program, self.base, with_probes)
        try:
            self._started()
        except FaultError as error:
            self._lost(error)
            # if it loads as it is, the probes were to blame
            self.base = self._loaded_base()
            self.probed = Probed(program, self.base, with_probes=False)
        self.is_stream = self.base == "StreamOperator"

    def __enter__(self) -> "Runner":
        return self

    def __exit__(self, *_: object) -> None:
        if self._worker:
            self._worker.close()

    def each(self, rows: list[Row], are_sent: bool = False) -> list[Outcome]:
        """One outcome for each row. It is no stream."""
        if not rows:
            return []
        if self.stops >= 2 * MAX_STOPS:
            return [((), [], Fault("model", "it was not run"))] * len(rows)
        try:
            worker = self._started()
            if not are_sent:
                self._send(worker, rows)
            result = worker.finish()
        except FaultError as error:
            self._lost(error)
            if len(error.suspects) == 1 or len(rows) == 1:
                at = max(error.fault.row, 0)
                stopped = self._stopped(rows[at], error.fault)
                return [*self.each(rows[:at]), stopped, *self.each(rows[at + 1 :])]
            return self.each(rows[: len(rows) // 2]) + self.each(rows[len(rows) // 2 :])
        lines, end, base = _rows(result.lines), 0, self.base
        if base == "MapOperator" and not result.faults and FAULT.encode() not in result.lines:
            # the usual case is written out, for speed
            return [(tuple(line.pop(NOTE)), [line], None) for line in lines]
        outcomes: list[Outcome] = []
        for row, count in zip(rows, result.counts, strict=True):
            end += count
            if not count:
                outcomes.append(((), [], result.faults[len(outcomes)]))
            elif FAULT in (note := lines[end - 1]) or base == "ExpandOperator":
                outcomes.append(_outcome(note, lines[end - count : end - 1]))
            elif base == "MapOperator":
                outcomes.append((tuple(note.pop(NOTE)), [note], None))
            else:
                outcomes.append((tuple(note[NOTE]), [row] if note["kept"] else [], None))
        return outcomes

    def whole(self, rows: list[Row]) -> tuple[list[Outcome], list[Row], Fault | None]:
        """Each row's outcome, all the output, and the first fault."""
        output: list[Row] = []
        if self.is_stream:
            batch = [Record(0, row) for row in rows]
            outcomes = [o for _, some in self._stream([batch], output) for o in some]
            late = self.late_fault
        else:
            outcomes, late = self.each(rows), None
            output = [row for _, after, _ in outcomes for row in after]
        return outcomes, output, next((fault for *_, fault in outcomes if fault), late)

    def over(
        self, batches: Iterable[Batch], output: Any = None
    ) -> Iterator[tuple[Batch, list[Outcome]]]:
        """Each row that comes out is also appended to `output`."""
        if self.is_stream:
            yield from self._stream(batches, deque(maxlen=0) if output is None else output)
            return
        are_sent = False
        for batch, following in pairwise(chain(filter(None, batches), [[]])):
            outcomes = self.each(rows_of(batch), are_sent)
            if output is not None:
                for _, after, _ in outcomes:
                    for row in after:
                        output.append(row)
            if self.stops >= MAX_STOPS:
                yield batch, outcomes
                return
            # the worker goes on with the next batch while the caller looks at this one
            if are_sent := bool(following and self._worker):
                self._send(self._started(), rows_of(following))
            yield batch, outcomes

    def _send(self, worker: Worker, rows: list[Row]) -> None:
        worker.start(_lines(rows), self.harness.budget.server(), self._threads, len(rows))

    def _stream(
        self, batches: Iterable[Batch], output: Any
    ) -> Iterator[tuple[Batch, list[Outcome]]]:
        # the batches whose notes are still to come: for a stream that sorts, all of them
        sent, batch = Spool(), Batch()
        outcomes: list[Outcome] = []
        after: list[Row] = []
        done = 0
        self.late_fault = None

        def chunks() -> Iterator[bytes]:
            for records in filter(None, batches):
                sent.append(records)
                yield _lines(rows_of(records))

        try:
            for lines in self._started().stream(chunks(), self.harness.budget.server()):
                for row in _rows(lines):
                    if NOTE not in row:
                        output.append(row)
                        if len(after) < _BATCH_ROWS:
                            after.append(row)
                    elif batch := batch or next(sent, []):
                        outcomes.append(_outcome(row, after))
                        after = []
                        if len(outcomes) == len(batch):
                            yield batch, outcomes
                            done, batch, outcomes = done + len(batch), [], []
                    else:
                        self.late_fault = _outcome(row, [])[2]
        except FaultError as error:
            self._lost(error)
            self.late_fault, self.stops = error.fault, self.stops + MAX_STOPS
            waiting = chain(batch, chain.from_iterable(sent))
            if blamed := next(islice(waiting, max(error.fault.row - done, 0), None), None):
                yield [blamed], [((), [], error.fault)]
        finally:
            sent.close()

    def _stopped(self, row: Row, fault: Fault) -> Outcome:
        outcome: Outcome = (), [], fault
        if fault.timed_out and self.probed.has_probes:
            # probes slow a tight loop down, and that must not count against the operator
            with Runner(self.harness, self.program, with_probes=False) as plain:
                [outcome] = plain.each([row])
        if outcome[2] and outcome[2].kind == "stopped":
            self.stops += 1
        return outcome

    def _loaded_base(self) -> str:
        try:
            with replace(self.harness, program=self.program).loaded() as worker:
                return worker.base
        except FaultError as error:
            raise InputError(f"The operator does not load: {printable(str(error))}") from None

    def _started(self) -> Worker:
        if self._worker is None:
            self._worker = replace(self.harness, program=self.probed.program).worker()
            try:
                self._worker.load(self.harness.budget.server())
            except BaseException:
                self._worker.close()
                raise
        return self._worker

    def _lost(self, error: FaultError) -> None:
        self.__exit__()
        self._worker, self.last_stop = None, printable(str(error))
        if self.harness.cancel.is_set():
            raise error


def rows_of(batch: Batch) -> list[Row]:
    return [record.row for record in batch]


def batched(records: Iterable[Record], harness: Harness) -> Iterator[Batch]:
    """Fewer rows to a batch where they are large."""
    remaining, size = iter(records), 100
    while batch := list(islice(remaining, size)):
        if harness.cancel.is_set():
            raise FaultError(Fault("stopped", "The run was cancelled."))
        yield batch
        some = [row for _, row in batch[::20]]
        size = min(max(_BATCH_BYTES * len(some) // len(_lines(some)), 10), _BATCH_ROWS)


def agree(first: Outcome, second: Outcome) -> bool:
    """A row that a model left unanswered is no evidence of a difference."""
    one, other = first[2], second[2]
    if one or other:
        kinds = [fault and fault.kind for fault in (one, other)]
        return "model" in kinds or kinds[0] == kinds[1]
    ours, theirs = first[1], second[1]
    # as text first, which is quick and tells true from 1
    return repr(ours) == repr(theirs) or canonical(ours) == canonical(theirs)


def _outcome(note: Row, after: list[Row]) -> Outcome:
    if FAULT in note:
        kind, exception, message = note[FAULT]
        return tuple(note[NOTE]), [], Fault(kind, message, exception=exception)
    return tuple(note[NOTE]), after, None


def _lines(rows: list[Row]) -> bytes:
    # msgspec refuses lone surrogates, and writes NaN as null
    with suppress(ValueError):
        lines = _encode_lines(rows)
        if b"null" not in lines or _decode_lines(lines) == rows:
            return lines
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def _rows(lines: bytes) -> list[Row]:
    try:
        return _decode_lines(lines)
    except (ValueError, msgspec.DecodeError):
        return [json.loads(line) for line in lines.splitlines()]
