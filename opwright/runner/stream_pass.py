"""One worker's pass over a stream's rows, and what to say when it fails."""

import tempfile
from collections.abc import Callable, Iterable, Iterator

from opwright.code import syntax
from opwright.errors import ModelError, OpwrightError
from opwright.operators.contract import QueryMemoryError
from opwright.runner.chunks import Chunk, RemovedRow
from opwright.runner.plan import Step
from opwright.runner.summary import ApplyError
from opwright.runner.supervisor import WorkerFactory
from opwright.sandbox.channel import Fault, Output, Stream
from opwright.sandbox.worker import FaultError, Worker
from opwright.text import count, cut

# as the system and SQLite say it
_DISK_FULL = ("No space left on device", "Disk quota exceeded", "database or disk is full")


class OutOfMemoryError(ApplyError):
    """A query's, which has then given no row."""


def put_through(
    worker: Worker,
    command: Stream,
    batches: Iterable[list[Chunk]],
    step: Step,
    factory: WorkerFactory,
    name: str = "stream",
    rejected: Callable[[int, Chunk], None] | None = None,
) -> Iterator[tuple[Output, bytes]]:
    """Each batch is sent as one. `name` tells this pass's model calls from another's.

    `rejected` gets the position of each row that is set aside, and a chunk that has only that.
    """
    last: list[Chunk] = []
    read, command.tells_rejects = 0, bool(rejected)

    def bodies() -> Iterator[bytes]:
        nonlocal last, read
        for last in batches:
            read += sum(len(chunk.lines) for chunk in last)
            yield b"".join(chunk.body for chunk in last)

    server = factory.serve(step, lambda row: name)
    try:
        # a message comes after the next batch has been sent, but is about the one before
        earlier, first = last, 0
        receiver = factory.handover.file_for(step) if command.takes_file else None
        for message, body in worker.exchange(command, bodies(), server, receiver):
            if message.types and step.position == factory.job.steps[-1].position:
                factory.handover.columns = list(message.types)
            rows = _rows_of(earlier) if message.rejects else []
            for position, reason in dict(message.rejects).items():
                if rejected and 0 <= position - first < len(rows):
                    source, line, content = rows[position - first]
                    removed = RemovedRow(line, content, step.position, "rejected", cut(reason, 500))
                    rejected(position, Chunk(source, b"", (), rejects=[removed]))
            earlier, first = last, read - sum(len(chunk.lines) for chunk in last)
            yield message, body
    except FaultError as error:
        if factory.cancelled():
            raise
        if any(words in error.fault.message for words in _DISK_FULL):
            raise disk_full(step, factory) from None
        raise _failure(step, error.fault, last, read) from None


def disk_full(step: Step, factory: WorkerFactory) -> ApplyError:
    scratch = factory.job.scratch
    # the scratch folder is gone by the time that this is read
    folder = scratch.parents[1] if scratch else tempfile.gettempdir()
    return ApplyError(
        f"{step.name} has filled the disk of {folder}, where it keeps the rows that do not fit in "
        "memory. Make room there, or write to another disk."
    )


def _rows_of(chunks: list[Chunk]) -> list[tuple[str, int, bytes]]:
    return [
        (chunk.source, line, content)
        for chunk in chunks
        for line, content in zip(chunk.lines, chunk.body.split(b"\n"), strict=False)
    ]


def _failure(step: Step, fault: Fault, last: list[Chunk], read: int) -> OpwrightError:
    where, row = "before its first row", b""
    if syntax.is_table_operator(step.program.source):
        # a query runs on all the rows at once
        where = f"on its {count(read, 'row')}" if read else "on its rows"
    elif last:
        rows = _rows_of(last)
        at = fault.row - (read - len(rows))
        source, line, row = rows[at if 0 <= at < len(rows) else -1]
        where = f"after reading line {line} of {source}, {cut(row.decode(errors='replace'), 300)}"
    message = f"{step.name} failed {where}:\n{fault.traceback or fault.message}".strip()
    if fault.kind == "model":
        return ModelError(message)
    is_memory = fault.exception == QueryMemoryError.__name__
    error = OutOfMemoryError(message) if is_memory else ApplyError(message)
    error.last_row = row
    return error
