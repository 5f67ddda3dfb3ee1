"""Runs one row-wise operator on one thread, and replaces its worker whenever a row kills it."""

import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, pairwise, repeat

from opwright.data.readers import Unreadable, parse_line
from opwright.runner.chunks import Chunk, Kind, RemovedRow, RowCounts
from opwright.runner.handover import Handover
from opwright.runner.job import Job
from opwright.runner.plan import Step, load_failure
from opwright.runner.summary import ApplyError
from opwright.sandbox.calls import Server
from opwright.sandbox.channel import Fault
from opwright.sandbox.results import ChunkResult
from opwright.sandbox.worker import FaultError, Worker

# each death may cost a whole timeout, so waiting for a hundred of them would take too long
_DEATHS_BEFORE_ANY_RESULT = 10
_KINDS: dict[str, Kind] = {"rejected": "rejected", "model": "model"}

# given an operator and the identity of each row in hand, a server for its model calls
Serve = Callable[[Step, Callable[[int], str]], Server]


@dataclass(frozen=True)
class WorkerFactory:
    """Starts the workers of one run, and holds what they share."""

    job: Job
    serve: Serve
    # shown each chunk that is about to go through a step
    see: Callable[[Step, Chunk], None]
    keep_dropped: bool = False
    handover: Handover = field(default_factory=Handover)
    # set when the workers of this one copy are no longer wanted
    ended: threading.Event = field(default_factory=threading.Event)
    # how its workers were isolated, and the operators that have had any result
    isolations: set[str] = field(default_factory=set)
    working: set[int] = field(default_factory=set)

    def cancelled(self) -> bool:
        return self.ended.is_set() or self.job.cancel.is_set()

    def start(self, step: Step, readable: Iterable[str] = ()) -> Worker:
        scratch = self.job.scratch if step.is_stream else None
        worker = Worker(step.program, self.job.limits, 0, self.cancelled, scratch, readable)
        try:
            base = worker.load(self.serve(step, lambda row: "loading"))
            if (base == "StreamOperator") != step.is_stream:
                raise ApplyError(f"{step.name} loads as a {base}, which its source does not say.")
        except BaseException as error:
            worker.close()
            raise (
                load_failure(step.name, error) if isinstance(error, FaultError) else error
            ) from None
        self.isolations.add(worker.isolation)
        return worker


class WorkerSupervisor:
    def __init__(self, step: Step, factory: WorkerFactory) -> None:
        self._step, self._factory = step, factory
        self._threads = factory.job.threads() if step.threaded else 1
        self._worker: Worker | None = None
        self._deaths = 0

    def close(self) -> None:
        if self._worker:
            self._worker.close()
            self._worker = None

    def process(self, chunk: Chunk, track_lines: bool) -> Chunk:
        # the step that only reads has nothing to find in rows that have been parsed
        if not chunk.lines or (self._step.position < 0 and not chunk.raw):
            return chunk
        self._factory.see(self._step, chunk)
        self._worker = self._worker or self._factory.start(self._step)
        started = time.monotonic()
        result = self._run(chunk.body, len(chunk.lines), partial(_identity, chunk))
        rejects, dropped, unread = self._removed_rows(chunk, result)
        counted = RowCounts(
            self._step.position,
            rows_in=len(chunk.lines) - unread,
            rows_out=sum(result.counts),
            dropped=result.counts.count(0) - len(result.faults),
            seconds=time.monotonic() - started,
        )
        lines = chunk.lines if track_lines else ()
        if track_lines and result.counts.count(1) < len(lines):
            lines = list(chain.from_iterable(map(repeat, lines, result.counts)))
        return replace(
            chunk,
            body=result.lines,
            lines=lines,
            raw=False,
            rejects=chunk.rejects + rejects,
            dropped=chunk.dropped + dropped,
            counts=[*chunk.counts, counted],
        )

    def _run(self, body: bytes, rows: int, identity: Callable[[int, int], str]) -> ChunkResult:
        """A worker's death loses its results, so the rows around the suspects are run again."""
        factory, results = self._factory, []
        todo = [(body, 0, rows)]
        hung: dict[int, Fault] = {}
        while todo:
            body, offset, rows = todo.pop()
            if offset in hung:
                results.append((offset, ChunkResult(b"", [0], {0: hung[offset]})))
                self._count_death(hung[offset])
                continue
            self._worker = self._worker or factory.start(self._step)
            server = factory.serve(self._step, partial(identity, offset))
            try:
                result = self._worker.run(body, server, self._threads, rows=rows)
            except FaultError as error:
                self.close()
                if factory.cancelled():
                    raise
                lines = [line + b"\n" for line in body.split(b"\n")[:-1]]
                if error.timed_out and len(error.suspects) == 1:
                    hung[offset + error.suspects[0]] = error.fault
                if len(lines) > 1:
                    todo += [
                        (b"".join(lines[a:b]), offset + a, b - a)
                        for a, b in _parts(len(lines), error)[::-1]
                    ]
                    continue
                result = ChunkResult(b"", [0], {0: error.fault})
                self._count_death(error.fault)
            if len(result.faults) < len(result.counts):
                factory.working.add(self._step.position)
            results.append((offset, result))
        if len(results) == 1:
            return results[0][1]
        return ChunkResult(
            b"".join(result.lines for _, result in results),
            [count for _, result in results for count in result.counts],
            {at + row: fault for at, result in results for row, fault in result.faults.items()},
        )

    def _count_death(self, fault: Fault) -> None:
        self._deaths += 1
        if self._deaths >= _DEATHS_BEFORE_ANY_RESULT and not (
            self._step.position in self._factory.working or self._factory.job.settings.keep_going
        ):
            raise early_failure(self._step.name, self._deaths, self._deaths, fault.message)

    def _removed_rows(
        self, chunk: Chunk, result: ChunkResult
    ) -> tuple[list[RemovedRow], list[RemovedRow], int]:
        """The rejected rows, the dropped ones, and how many lines were no rows at all."""
        if not (result.faults or self._factory.keep_dropped):
            return [], [], 0
        contents, position = chunk.body.split(b"\n"), self._step.position
        rejects, unread = [], 0
        for index, fault in sorted(result.faults.items()):
            line, content = chunk.lines[index], contents[index]
            if chunk.raw and not content.strip():
                unread += 1
            elif chunk.raw and isinstance(parsed := parse_line(line, content), Unreadable):
                unread += 1
                rejects.append(RemovedRow(line, content, -1, "unreadable", parsed.reason))
            else:
                kind = _KINDS.get(fault.kind, "error")
                rejects.append(
                    RemovedRow(line, content, position, kind, fault.message, fault.signature)
                )
        dropped = [
            RemovedRow(chunk.lines[index], contents[index], position)
            for index, count in enumerate(result.counts if self._factory.keep_dropped else ())
            if not count and index not in result.faults
        ]
        return rejects, dropped, unread


def early_failure(name: str, failed: int, rows: int, reason: str) -> ApplyError:
    return ApplyError(
        f"Stopped, because {failed} of the first {rows} rows failed in {name}.\n"
        f"The first: {reason}\n"
        "Check the options and the data, or repair the operator with `opwright fix`. "
        "If these rows are an exception, pass --keep-going."
    )


def _parts(rows: int, error: FaultError) -> list[tuple[int, int]]:
    """Each suspect alone, since a leak or another thread may have been the cause; else halves."""
    cuts = {0, rows, *(cut for row in error.suspects for cut in (row, row + 1))}
    edges = sorted(cuts if len(cuts) > 2 else {0, rows // 2, rows})
    return list(pairwise(edges))


def _identity(chunk: Chunk, offset: int, row: int) -> str:
    """Names a row the same in every run, whatever chunk it falls in."""
    if not 0 <= row < len(chunk.lines) - offset:
        # the call names no row, so only its prompt tells it from the chunk's others
        return f"{chunk.reaches}"
    line = chunk.lines[offset + row]
    # an expand gives several rows from one line, and they stay together in one chunk
    return f"{chunk.reaches[0]}:{line}:{offset + row - chunk.lines.index(line)}"
