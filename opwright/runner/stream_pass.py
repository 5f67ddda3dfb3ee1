"""One worker's pass over a stream's rows, and what to say when it fails."""

import tempfile
from collections.abc import Iterable, Iterator

from opwright.code import syntax
from opwright.errors import ModelError, OpwrightError
from opwright.runner.chunks import Chunk
from opwright.runner.plan import Step
from opwright.runner.summary import ApplyError
from opwright.runner.supervisor import WorkerFactory
from opwright.sandbox.channel import Fault, Output, Stream
from opwright.sandbox.worker import FaultError, Worker
from opwright.text import count, cut

# as the system and SQLite say it
_DISK_FULL = ("No space left on device", "Disk quota exceeded", "database or disk is full")


def put_through(
    worker: Worker,
    command: Stream,
    batches: Iterable[list[Chunk]],
    step: Step,
    factory: WorkerFactory,
    name: str = "stream",
) -> Iterator[tuple[Output, bytes]]:
    """Each batch is sent as one. `name` tells this pass's model calls from another's."""
    last: list[Chunk] = []
    read = 0

    def bodies() -> Iterator[bytes]:
        nonlocal last, read
        for last in batches:
            read += sum(len(chunk.lines) for chunk in last)
            yield b"".join(chunk.body for chunk in last)

    server = factory.serve(step, lambda row: name)
    try:
        yield from worker.exchange(command, bodies(), server, factory.handover.layout_for)
    except FaultError as error:
        if factory.cancelled():
            raise
        if any(words in error.fault.message for words in _DISK_FULL):
            raise disk_full(step, factory) from None
        read = read or (command.files.count if command.files else 0)
        raise _failure(step, error.fault, last, read) from None


def disk_full(step: Step, factory: WorkerFactory) -> ApplyError:
    scratch = factory.job.scratch
    # the scratch folder is gone by the time that this is read
    folder = scratch.parents[1] if scratch else tempfile.gettempdir()
    return ApplyError(
        f"{step.name} has filled the disk of {folder}, where it keeps the rows that do not fit in "
        "memory. Make room there, or write to another disk."
    )


def _failure(step: Step, fault: Fault, last: list[Chunk], read: int) -> OpwrightError:
    where, row = "before its first row", b""
    if syntax.is_table_operator(step.program.source):
        # a query runs on all the rows at once
        where = f"on its {count(read, 'row')}"
    elif last:
        places = [(chunk, index) for chunk in last for index in range(len(chunk.lines))]
        at = fault.row - (read - len(places))
        chunk, index = places[at if 0 <= at < len(places) else -1]
        row = chunk.body.split(b"\n")[index]
        shown = cut(row.decode(errors="replace"), 300)
        where = f"after reading line {chunk.lines[index]} of {chunk.source}, {shown}"
    message = f"{step.name} failed {where}:\n{fault.traceback or fault.message}".strip()
    if fault.kind == "model":
        return ModelError(message)
    error = ApplyError(message)
    error.last_row = row
    return error
