"""A stream or a table step in one worker: on the rows that it is sent, or on the input's files."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain

from opwright.operators.table_files import Files
from opwright.runner.chunks import Chunk
from opwright.runner.plan import Step
from opwright.runner.proving import Proving
from opwright.runner.stream_pass import OutOfMemoryError, put_through
from opwright.runner.summary import ApplyError
from opwright.runner.supervisor import WorkerFactory
from opwright.runner.tally import Record, Tally, tallying
from opwright.sandbox.channel import Output, Stream
from opwright.sandbox.worker import FaultError, Worker

# its result says whether it has done the step. If not, it has counted and given nothing
Attempt = Generator[Chunk, None, bool]


def on_rows(
    chunks: Iterable[Chunk], worker: Worker, step: Step, factory: WorkerFactory, tally: Tally
) -> Iterator[Chunk]:
    batches, command = ([chunk] for chunk in chunks), _command(step, factory)
    replies = put_through(worker, command, batches, step, factory, rejected=tally.rejected)
    return _tallied(replies, step, factory, tally)


def on_files(step: Step, factory: WorkerFactory, record: Record) -> Attempt:
    claim, queries = factory.handover.claim, factory.handover.queries_for(step)
    if not (claim and queries):
        return False
    with closing(Proving(claim, factory.job.cancel)) as proof:
        factory = replace(factory, ended=proof.failed)
        for query in queries:
            with tallying(step, factory, record) as tally:
                try:
                    factory.handover.read_files = yield from _query(query, proof, factory, tally)
                except (ApplyError, FaultError) as error:
                    has_counted = bool(tally.read)
                    if has_counted or factory.job.cancel.is_set():
                        raise
                    # a shortcut may give up for any reason
                    if query is step and _is_its_own_fault(error, proof):
                        raise
            if factory.handover.read_files or proof.failed.is_set():
                break
    return factory.handover.read_files


def _is_its_own_fault(error: Exception, proof: Proving) -> bool:
    """Not so with files that prove odd, or with long values, which as lines can stay on disk."""
    return not isinstance(error, OutOfMemoryError) and bool(proof.count())


def _query(query: Step, proof: Proving, factory: WorkerFactory, tally: Tally) -> Attempt:
    with factory.start(query, proof.files.paths) as worker:
        replies = put_through(worker, _command(query, factory, proof.files), (), query, factory)
        message, body = next(replies)
        # one whose input_key is a path asks for rows all the same
        if message.then == "wants_rows" or not proof.count():
            return False
        tally.add(rows_in=proof.count())
        yield from _tallied(chain([(message, body)], replies), query, factory, tally)
    return True


def _command(step: Step, factory: WorkerFactory, files: Files | None = None) -> Stream:
    takes_file, threads = bool(factory.handover.file_for(step)), factory.job.workers
    return Stream(factory.keep_dropped, files=files, takes_file=takes_file, threads=threads)


def _tallied(
    replies: Iterable[tuple[Output, bytes]], step: Step, factory: WorkerFactory, tally: Tally
) -> Iterator[Chunk]:
    output = factory.handover.file_for(step)
    for message, body in replies:
        tally.duplicates(message.duplicates)
        if output and message.file_rows is not None:
            output.seal()
            tally.add(rows_out=message.file_rows)
        elif body:
            yield tally.output(body)
