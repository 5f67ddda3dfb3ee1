"""Joins a chain into one flow of chunks: row-wise operators in parallel, streams one by one."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import groupby

from opwright.errors import ModelError, OpwrightError
from opwright.runner.chunks import Chunk, RowCounts
from opwright.runner.plan import Step
from opwright.runner.sources import FIRST_CHUNK_ROWS, in_pieces
from opwright.runner.summary import ApplyError
from opwright.runner.supervisor import WorkerFactory, WorkerSupervisor
from opwright.sandbox.channel import Fault, count_lines
from opwright.sandbox.worker import FaultError, Program
from opwright.text import cut

# a stream cannot set a broken line aside, so raw lines pass through this first
_READER = Step(
    -1,
    "reading",
    Program(
        "from opwright import FilterOperator\n"
        "class Read(FilterOperator):\n    def keep(self, row):\n        return True\n"
    ),
    is_stream=False,
    uses_model=False,
)

Flow = Generator[Chunk, None, None]


def run_chain(
    chunks: Iterable[Chunk],
    steps: list[Step],
    factory: WorkerFactory,
    workers: int,
    record: Callable[[Chunk], None],
    cleanup: ExitStack,
) -> Iterable[Chunk]:
    """`record` sees each chunk once, in order, when its counts, rejects and drops are final."""
    if steps[0].is_stream:
        steps = [_READER, *steps]
    for is_stream, group in groupby(steps, lambda step: step.is_stream):
        run = list(group)
        if is_stream:
            for step in run:
                chunks = cleanup.enter_context(closing(_stream(chunks, step, factory, record)))
            continue
        # a model makes rows slow: small chunks keep all workers busy, and the progress moving
        most = (
            factory.threads * (2 if workers > 1 else 8) if any(k.uses_model for k in run) else None
        )
        pieces = in_pieces(chunks, min(FIRST_CHUNK_ROWS, most or FIRST_CHUNK_ROWS), most)
        feeds_stream = run[-1] is not steps[-1]
        chunks = cleanup.enter_context(
            closing(_in_parallel(pieces, run, factory, workers, feeds_stream, record))
        )
    return chunks


def _in_parallel(
    chunks: Iterable[Chunk],
    steps: list[Step],
    factory: WorkerFactory,
    workers: int,
    feeds_stream: bool,
    record: Callable[[Chunk], None],
) -> Flow:
    own, everyone = threading.local(), list[WorkerSupervisor]()
    # a stream below may finish early, which ends these workers and no others
    ended, cancelled = threading.Event(), factory.cancelled
    factory = replace(factory, cancelled=lambda: ended.is_set() or cancelled())

    def process(chunk: Chunk) -> Chunk:
        if not hasattr(own, "supervisors"):
            own.supervisors = [WorkerSupervisor(step, factory) for step in steps]
            everyone.extend(own.supervisors)
        for supervisor in own.supervisors:
            chunk = supervisor.process(chunk, feeds_stream or supervisor is not own.supervisors[-1])
        return chunk

    def finished(future: Future[Chunk]) -> Chunk:
        record(chunk := future.result())
        return chunk

    pool = ThreadPoolExecutor(workers, "opwright-lane")
    pending: deque[Future[Chunk]] = deque()
    try:
        for chunk in chunks:
            pending.append(pool.submit(process, chunk))
            # bounded, so that memory does not grow with the input
            while pending and (len(pending) > 3 * workers or pending[0].done()):
                yield finished(pending.popleft())
        while pending:
            yield finished(pending.popleft())
    finally:
        ended.set()
        pool.shutdown(cancel_futures=True)
        for supervisor in everyone:
            supervisor.close()


def _stream(
    chunks: Iterable[Chunk], step: Step, factory: WorkerFactory, record: Callable[[Chunk], None]
) -> Flow:
    last: Chunk | None = None
    read = written = 0

    def bodies() -> Iterator[bytes]:
        nonlocal last, read
        for chunk in chunks:
            if chunk.body:
                factory.see(step, chunk)
                last, read = chunk, read + len(chunk.lines)
                record(
                    Chunk("", b"", (), counts=[RowCounts(step.position, len(chunk.lines), 0, 0, 0)])
                )
                yield chunk.body

    with factory.start(step) as worker:
        try:
            for body in worker.stream(bodies(), factory.serve(step, lambda row: "stream")):
                rows = count_lines(body)
                record(Chunk("", b"", (), counts=[RowCounts(step.position, 0, rows, 0, 0)]))
                yield Chunk(
                    f"the output of {step.name}", body, range(written + 1, written + rows + 1)
                )
                written += rows
        except FaultError as error:
            if factory.cancelled():
                raise
            raise _stream_failure(step, error.fault, last, read) from None
    record(Chunk("", b"", (), counts=[RowCounts(step.position, 0, 0, max(read - written, 0), 0)]))


def _stream_failure(step: Step, fault: Fault, last: Chunk | None, read: int) -> OpwrightError:
    where, row = "before its first row", b""
    if last:
        index = fault.row - (read - len(last.lines))
        index = index if 0 <= index < len(last.lines) else len(last.lines) - 1
        row = last.body.split(b"\n")[index]
        shown = cut(row.decode(errors="replace"), 300)
        where = f"after reading line {last.lines[index]} of {last.source}, {shown}"
    message = f"{step.name} failed {where}:\n{fault.traceback or fault.message}".strip()
    if fault.kind == "model":
        return ModelError(message)
    error = ApplyError(message)
    error.last_row = row
    return error
