"""Runs batches of rows through a probed operator in the sandbox, and outlives its workers."""

import json
import pickle
import tempfile
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, compress, islice, pairwise
from operator import itemgetter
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
from opwright.sandbox.child.tracing import DROPS, FAILS, FAULT, KEEPS, NOTE, REPLACES, SETS
from opwright.sandbox.results import ChunkResult
from opwright.sandbox.worker import FaultError, Program, Worker
from opwright.text import canonical, cut, printable

# each row that hangs costs a whole timeout, so reading ends after this many
MAX_STOPS = 3
# how many rows there are is not known beforehand, and each has a deadline of its own
MANY_ROWS = 10_000_000
_BATCH_ROWS = 500
# A batch is gone through many times, which is quickest while its rows fit the processor's cache.
# A stream's is larger, since a row's neighbours are looked for in the last few batches.
_BATCH_BYTES, _STREAM_BATCH_BYTES = 64 << 10, 1 << 20
_MOST_FIELDS_SET = 200
_encode_lines = msgspec.json.Encoder().encode_lines
_decode_lines = msgspec.json.Decoder(dict).decode_lines
# a map's or a filter's line for one row
_Note = tuple[tuple[int, ...], int, Any]
_decode_notes = msgspec.json.Decoder(_Note).decode_lines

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
        # every field that a map has set, or None once they are too many to keep
        self.fields_set: set[str] | None = set()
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

    def each(self, rows: list[Row]) -> list[Outcome]:
        """One outcome for each row. It is no stream."""
        if not rows:
            return []
        if self.stops >= 2 * MAX_STOPS:
            return [((), [], Fault("model", "it was not run"))] * len(rows)
        try:
            self._send(_lines(rows))
            result = self._started().finish()
        except FaultError as error:
            return self._recovered(rows, error)
        return self._outcomes(rows, result)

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
        for batch, outcomes in self._overlapped(batches):
            if output is not None:
                for _, after, _ in outcomes:
                    for row in after:
                        output.append(row)
            yield batch, outcomes

    def error_of(self, fault: Fault | None) -> str | None:
        """How it failed, if it did. Only in a stream is RejectRow a failure too."""
        if not fault or (fault.kind == "rejected" and not self.is_stream):
            return None
        name = "" if fault.message.startswith(fault.exception) else fault.exception
        return printable(cut(": ".join(filter(None, [name, fault.message])), 300))

    def _overlapped(self, batches: Iterable[Batch]) -> Iterator[tuple[Batch, list[Outcome]]]:
        """The worker runs one batch while the last is looked at and the next is made ready."""
        ready = ((batch, _lines(rows_of(batch))) for batch in batches if batch)
        is_sent = False
        for (batch, lines), (_, following) in pairwise(chain(ready, [([], b"")])):
            try:
                if not is_sent:
                    self._send(lines)
                result = self._started().finish()
            except FaultError as error:
                outcomes, is_sent = self._recovered(rows_of(batch), error), False
            else:
                is_sent = bool(following) and self.stops < MAX_STOPS
                if is_sent:
                    self._send(following)
                outcomes = self._outcomes(rows_of(batch), result)
            yield batch, outcomes
            if self.stops >= MAX_STOPS:
                return

    def _send(self, lines: bytes) -> None:
        self._started().start(lines, self.harness.budget.server(), self._threads)

    def _outcomes(self, rows: list[Row], result: ChunkResult) -> list[Outcome]:
        if self.base == "ExpandOperator":
            outcomes = _expanded(result)
        else:
            notes = _notes(result.lines)
            outcomes = _applied(notes, compress(rows, result.counts))
            if self.base == "MapOperator" and self.fields_set is not None:
                self.fields_set.update(*[fields for _, what, fields in notes if what != FAILS])
                if len(self.fields_set) > _MOST_FIELDS_SET:
                    self.fields_set = None
        # a row whose output is not JSON, or that the model did not answer, has no lines
        for at in sorted(result.faults):
            outcomes.insert(at, ((), [], result.faults[at]))
        return outcomes

    def _recovered(self, rows: list[Row], error: FaultError) -> list[Outcome]:
        """Runs the rows again, around the one that stopped the worker."""
        self._lost(error)
        if len(error.suspects) == 1 or len(rows) == 1:
            at = max(error.fault.row, 0)
            stopped = self._stopped(rows[at], error.fault)
            return [*self.each(rows[:at]), stopped, *self.each(rows[at + 1 :])]
        return self.each(rows[: len(rows) // 2]) + self.each(rows[len(rows) // 2 :])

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
    return list(map(itemgetter(1), batch))


def batched(records: Iterable[Record], runner: Runner) -> Iterator[Batch]:
    """Fewer rows to a batch where they are large."""
    most_bytes = _STREAM_BATCH_BYTES if runner.is_stream else _BATCH_BYTES
    remaining, size = iter(records), 100
    while batch := list(islice(remaining, size)):
        if runner.harness.cancel.is_set():
            raise FaultError(Fault("stopped", "The run was cancelled."))
        yield batch
        some = [row for _, row in batch[::20]]
        size = min(max(most_bytes * len(some) // len(_lines(some)), 10), _BATCH_ROWS)


def agree(first: Outcome, second: Outcome) -> bool:
    """A row that a model left unanswered is no evidence of a difference."""
    one, other = first[2], second[2]
    if one or other:
        kinds = [fault and fault.kind for fault in (one, other)]
        return "model" in kinds or kinds[0] == kinds[1]
    ours, theirs = first[1], second[1]
    # as text first, which is quick and tells true from 1
    return repr(ours) == repr(theirs) or canonical(ours) == canonical(theirs)


def _expanded(result: ChunkResult) -> list[Outcome]:
    lines, outcomes = iter(_rows(result.lines)), []
    for count in filter(None, result.counts):
        *after, note = islice(lines, count)
        outcomes.append(_outcome(note, after))
    return outcomes


def _applied(notes: list[_Note], rows: Iterable[Row]) -> list[Outcome]:
    outcomes: list[Outcome] = []
    for row, (marks, what, detail) in zip(rows, notes, strict=True):
        if what == SETS:
            outcomes.append((marks, [row | detail], None))
        elif what == KEEPS:
            outcomes.append((marks, [row], None))
        elif what == DROPS:
            outcomes.append((marks, [], None))
        elif what == REPLACES:
            outcomes.append((marks, [detail], None))
        else:
            outcomes.append((marks, [], _fault(*detail)))
    return outcomes


def _outcome(note: Row, after: list[Row]) -> Outcome:
    if FAULT in note:
        return tuple(note[NOTE]), [], _fault(*note[FAULT])
    return tuple(note[NOTE]), after, None


def _fault(kind: Any, exception: str, message: str) -> Fault:
    return Fault(kind, message, exception=exception)


def _lines(rows: list[Row]) -> bytes:
    # msgspec refuses lone surrogates, and writes NaN as null
    with suppress(ValueError):
        lines = _encode_lines(rows)
        if b"null" not in lines or _decode_lines(lines) == rows:
            return lines
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def _notes(lines: bytes) -> list[_Note]:
    try:
        return _decode_notes(lines)
    except (ValueError, msgspec.DecodeError):
        notes = map(json.loads, lines.splitlines())
        return [(tuple(marks), what, detail) for marks, what, detail in notes]


def _rows(lines: bytes) -> list[Row]:
    try:
        return _decode_lines(lines)
    except (ValueError, msgspec.DecodeError):
        return [json.loads(line) for line in lines.splitlines()]
