"""Joins a chain into one flow of chunks: row-wise operators in parallel, streams one by one."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from opwright.runner.chunks import Chunk
from opwright.runner.fusing import FusedMaps, supervisors_for
from opwright.runner.handover import Handover
from opwright.runner.job import Job
from opwright.runner.lanes import Lanes, WaitingLanes
from opwright.runner.narrowing import widening
from opwright.runner.plan import Step
from opwright.runner.recorder import RowRecorder
from opwright.runner.serving import serving_calls
from opwright.runner.sources import in_pieces
from opwright.runner.streams import run_stream
from opwright.runner.supervisor import WorkerFactory, WorkerSupervisor
from opwright.sandbox.worker import Program

# a stream cannot set a broken line aside, so raw lines pass through this first
READER = Step(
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
    handover: Handover | None = None,
) -> Iterator[Iterable[Chunk]]:
    """Gives the output's chunks, with the model's calls served and every row recorded."""
    with (
        serving(job, recorder, journal, see, keep_dropped, handover) as (factory, record),
        run_chain(chunks, job.steps, factory, record) as output,
    ):
        yield output


@contextmanager
def serving(
    job: Job,
    recorder: RowRecorder,
    journal: Path,
    see: Callable[[Step, Chunk], None],
    keep_dropped: bool,
    handover: Handover | None = None,
) -> Iterator[tuple[WorkerFactory, Callable[[Chunk], None]]]:
    """Gives what it takes to run any of the job's steps: the workers, and what records a chunk."""
    summary = recorder.summary
    with serving_calls(job, journal, summary) as serve, widening(job) as whole_rejects:
        factory = WorkerFactory(job, serve, see, keep_dropped, handover or Handover())

        def record(chunk: Chunk) -> None:
            summary.isolation = max(factory.isolations, default=summary.isolation)
            chunk.rejects = whole_rejects(chunk)
            for removed in chunk.rejects:
                job.rejected(removed)
            recorder.record(chunk)
            job.progress(summary)

        yield factory, record


@contextmanager
def run_chain(
    chunks: Iterable[Chunk],
    steps: list[Step],
    factory: WorkerFactory,
    record: Callable[[Chunk], None],
) -> Iterator[Iterable[Chunk]]:
    """`record` sees each chunk once, in order, when its counts, rejects and drops are final."""
    if steps and steps[0].is_stream:
        steps = [READER, *steps]
    with ExitStack() as flows:
        for is_stream, group in groupby(steps, lambda step: step.is_stream):
            run = list(group)
            if is_stream:
                for step in run:
                    chunks = flows.enter_context(closing(run_stream(chunks, step, factory, record)))
            else:
                tracks = run[-1] is not steps[-1] or factory.job.tracks_lines
                flow = _in_parallel(chunks, run, factory, tracks, record)
                chunks = flows.enter_context(closing(flow))
        yield chunks


def _in_parallel(
    chunks: Iterable[Chunk],
    steps: list[Step],
    factory: WorkerFactory,
    feeds_stream: bool,
    record: Callable[[Chunk], None],
) -> Flow:
    own, everyone = threading.local(), list[WorkerSupervisor | FusedMaps]()
    # a stream below may finish early, which ends these workers and no others
    factory = replace(factory, ended=threading.Event())
    workers, most = factory.job.workers, None
    lanes = Lanes(workers)
    # a model makes rows slow: small chunks keep all workers busy, and the progress moving
    if any(step.uses_model for step in steps):
        most = factory.job.threads() * (2 if workers > 1 else 8)
        lanes = WaitingLanes(workers, factory.job.concurrency())
        factory = replace(factory, serve=lanes.watching(factory.serve))

    def process(chunk: Chunk) -> Chunk:
        if not hasattr(own, "supervisors"):
            own.supervisors = supervisors_for(steps, factory)
            everyone.extend(own.supervisors)
        for supervisor in own.supervisors:
            chunk = supervisor.process(chunk, feeds_stream or supervisor is not own.supervisors[-1])
        return chunk

    def finished(future: Future[Chunk]) -> Chunk:
        record(chunk := future.result())
        return chunk

    pool = ThreadPoolExecutor(lanes.most, "opwright-lane")
    pending: deque[Future[Chunk]] = deque()
    try:
        for chunk in in_pieces(chunks, most):
            pending.append(pool.submit(process, chunk))
            # bounded, so that memory does not grow with the input
            while pending and lanes.must_finish_first(pending):
                yield finished(pending.popleft())
        while pending:
            yield finished(pending.popleft())
    finally:
        factory.ended.set()
        pool.shutdown(cancel_futures=True)
        for supervisor in everyone:
            supervisor.close()
