"""A stream or a table step on this machine: in one worker, or in partitions side by side."""

import tempfile
import threading
from collections.abc import Generator, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import IO

from opwright.code import syntax
from opwright.operators.sql.survey import Survey
from opwright.runner.chunks import Chunk
from opwright.runner.in_one_worker import on_files, on_rows
from opwright.runner.job import Job
from opwright.runner.partitions import (
    Stretch,
    merged,
    partitions_of,
    run_partition,
    split,
    survey_rows,
)
from opwright.runner.plan import Step
from opwright.runner.supervisor import WorkerFactory
from opwright.runner.tally import Record, Tally, tallying
from opwright.sandbox.worker import Worker

# of the input files; below twice this, splitting takes longer than it saves
_PARTITION_BYTES, _MOST_PARTITIONS = 32 << 20, 128


def run_stream(
    chunks: Iterable[Chunk], step: Step, factory: WorkerFactory, record: Record
) -> Generator[Chunk, None, None]:
    if (yield from on_files(step, factory, record)):
        return
    with tallying(step, factory, record) as tally, factory.start(step) as worker:
        count = _partition_count(factory.job) if worker.partition_by else 1
        if count == 1:
            yield from on_rows(tally.inputs(chunks), worker, step, factory, tally)
            return
        worker.close()
        with tempfile.TemporaryDirectory(prefix="opwright-", dir=factory.job.scratch) as folder:
            paths = [Path(folder, str(number)) for number in range(count)]
            inputs, types = _split_up(tally.inputs(chunks), step, worker.partition_by, paths)
            yield from map(tally.output, merged(_run_each(inputs, types, step, factory, tally)))


def _partition_count(job: Job) -> int:
    """By the input alone, so that the order of the output is the same on every machine."""
    # other input may never end
    if not job.rereadable() or job.settings.limit:
        return 1
    size = sum(file.path.stat().st_size for file in job.files)
    return max(1, min(size // _PARTITION_BYTES, _MOST_PARTITIONS))


def _split_up(
    chunks: Iterable[Chunk], step: Step, fields: list[str], paths: list[Path]
) -> tuple[list[Stretch], dict[str, str] | None]:
    """The partitions that have rows, and for a table operator the types of all."""
    survey = Survey() if syntax.is_table_operator(step.program.source) else None
    with ExitStack() as cleanup:
        files: list[IO[bytes]] = [cleanup.enter_context(path.open("wb")) for path in paths]
        first = 0
        for chunk in chunks:
            if survey:
                survey_rows(survey, chunk.body, step)
            for number, piece in split(chunk, first, partitions_of(chunk.body, fields, len(paths))):
                piece.write(files[number])
            first += len(chunk.lines)
    inputs = [Stretch(path, 0, path.stat().st_size) for path in paths]
    # a stream may have something to say of no rows
    return [own for own in inputs if own.end] or inputs[:1], survey.types if survey else None


def _run_each(
    inputs: list[Stretch],
    types: dict[str, str] | None,
    step: Step,
    factory: WorkerFactory,
    tally: Tally,
) -> list[Stretch]:
    own, lock, workers = threading.local(), threading.Lock(), list[Worker]()
    # a failure ends these workers and no others
    factory = replace(factory, ended=threading.Event())

    def duplicates(pairs: list[tuple[int, int]], positions: Sequence[int]) -> None:
        with lock:
            tally.duplicates([(positions[copy], positions[first]) for copy, first in pairs])

    def run(number: int, given: Stretch) -> Stretch:
        if not hasattr(own, "worker"):
            own.worker = factory.start(step)
            workers.append(own.worker)
        path = given.path.with_suffix(".out")
        made = run_partition(own.worker, given.pieces(), step, factory, number, types, duplicates)
        with path.open("wb") as file:
            for piece in made:
                piece.write(file)
        given.path.unlink()
        return Stretch(path, 0, path.stat().st_size)

    pool = ThreadPoolExecutor(factory.job.workers, "opwright-partition")
    try:
        futures = [pool.submit(run, number, given) for number, given in enumerate(inputs)]
        for future in as_completed(futures):
            future.result()
        return [future.result() for future in futures]
    finally:
        factory.ended.set()
        pool.shutdown(cancel_futures=True)
        for worker in workers:
            worker.close()
