"""Joins a chain into one flow of chunks: row-wise operators in parallel, streams one by one."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from opwright.code import syntax
from opwright.errors import ModelError, OpwrightError
from opwright.models.activity import listener
from opwright.runner.chunks import Chunk, RowCounts
from opwright.runner.job import Job
from opwright.runner.left_out import LeftOut
from opwright.runner.narrowing import widening
from opwright.runner.plan import Step
from opwright.runner.recorder import RowRecorder
from opwright.runner.serving import serving_calls
from opwright.runner.sources import in_pieces
from opwright.runner.summary import ApplyError
from opwright.runner.supervisor import WorkerFactory, WorkerSupervisor
from opwright.sandbox.channel import Fault, count_lines
from opwright.sandbox.worker import FaultError, Program
from opwright.text import count, cut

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


@contextmanager
def running(
    job: Job,
    chunks: Iterable[Chunk],
    recorder: RowRecorder,
    journal: Path,
    see: Callable[[Step, Chunk], None],
    keep_dropped: bool,
) -> Iterator[Iterable[Chunk]]:
    """Gives the output's chunks, with the model's calls served and every row recorded."""
    summary = recorder.summary
    with serving_calls(job, journal, summary) as serve, widening(job) as whole_rejects:
        factory = WorkerFactory(job, serve, see, keep_dropped)

        def record(chunk: Chunk) -> None:
            summary.isolation = max(factory.isolations, default=summary.isolation)
            chunk.rejects = whole_rejects(chunk)
            for removed in chunk.rejects:
                job.rejected(removed)
            recorder.record(chunk)
            job.progress(summary)

        with run_chain(chunks, job.steps, factory, record) as output:
            yield output


@contextmanager
def run_chain(
    chunks: Iterable[Chunk],
    steps: list[Step],
    factory: WorkerFactory,
    record: Callable[[Chunk], None],
) -> Iterator[Iterable[Chunk]]:
    """`record` sees each chunk once, in order, when its counts, rejects and drops are final."""
    if steps and steps[0].is_stream:
        steps = [_READER, *steps]
    with ExitStack() as flows:
        for is_stream, group in groupby(steps, lambda step: step.is_stream):
            run = list(group)
            if is_stream:
                for step in run:
                    chunks = flows.enter_context(closing(_stream(chunks, step, factory, record)))
            else:
                flow = _in_parallel(chunks, run, factory, run[-1] is not steps[-1], record)
                chunks = flows.enter_context(closing(flow))
        yield chunks


def _in_parallel(
    chunks: Iterable[Chunk],
    steps: list[Step],
    factory: WorkerFactory,
    feeds_stream: bool,
    record: Callable[[Chunk], None],
) -> Flow:
    own, everyone = threading.local(), list[WorkerSupervisor]()
    # a stream below may finish early, which ends these workers and no others
    factory = replace(factory, ended=threading.Event())
    workers, most = factory.job.workers, None
    # a model makes rows slow: small chunks keep all workers busy, and the progress moving
    if any(step.uses_model for step in steps):
        most = factory.job.threads() * (2 if workers > 1 else 8)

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
        for chunk in in_pieces(chunks, most):
            pending.append(pool.submit(process, chunk))
            # bounded, so that memory does not grow with the input
            while pending and (len(pending) > 3 * workers or pending[0].done()):
                yield finished(pending.popleft())
        while pending:
            yield finished(pending.popleft())
    finally:
        factory.ended.set()
        pool.shutdown(cancel_futures=True)
        for supervisor in everyone:
            supervisor.close()


def _stream(
    chunks: Iterable[Chunk], step: Step, factory: WorkerFactory, record: Callable[[Chunk], None]
) -> Flow:
    last: Chunk | None = None
    read = written = 0
    left_out = LeftOut(factory.job.scratch) if factory.keep_dropped else None

    def add_up(rows_in: int = 0, rows_out: int = 0, dropped: int = 0) -> None:
        record(Chunk("", b"", (), counts=[RowCounts(step.position, rows_in, rows_out, dropped, 0)]))

    def bodies() -> Iterator[bytes]:
        nonlocal last, read
        for chunk in chunks:
            if chunk.body:
                factory.see(step, chunk)
                last, read = chunk, read + len(chunk.lines)
                add_up(rows_in=len(chunk.lines))
                if left_out:
                    left_out.see_input(chunk)
                yield chunk.body

    with closing(left_out) if left_out else nullcontext(), factory.start(step) as worker:
        server = factory.serve(step, lambda row: "stream")
        duplicates = left_out.see_duplicates if left_out else None
        try:
            for body in worker.stream(bodies(), server, duplicates):
                if left_out:
                    left_out.see_output(body)
                rows = count_lines(body)
                add_up(rows_out=rows)
                yield Chunk(
                    f"the output of {step.name}", body, range(written + 1, written + rows + 1)
                )
                written += rows
        except FaultError as error:
            if factory.cancelled():
                raise
            raise _stream_failure(step, error.fault, last, read) from None
        for chunk in left_out.chunks(step.position) if left_out else ():
            record(chunk)
        if left_out and left_out.changes_rows():
            listener.get().notice(
                f"{step.name} makes new rows, so --dropped cannot list those that it left out."
            )
    add_up(dropped=max(read - written, 0))


def _stream_failure(step: Step, fault: Fault, last: Chunk | None, read: int) -> OpwrightError:
    where, row = "before its first row", b""
    if syntax.is_table_operator(step.program.source):
        # a query runs on all the rows at once
        where = f"on its {count(read, 'row')}"
    elif last:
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
