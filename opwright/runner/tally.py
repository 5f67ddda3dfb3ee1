"""Counts the rows that go into a stream and come out, and records those that it left out."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager

from opwright.models.activity import listener
from opwright.runner.chunks import Chunk, RowCounts
from opwright.runner.left_out import LeftOut
from opwright.runner.plan import Step
from opwright.runner.stream_pass import disk_full
from opwright.runner.supervisor import WorkerFactory
from opwright.sandbox.channel import count_lines

Record = Callable[[Chunk], None]


class Tally:
    def __init__(
        self, step: Step, factory: WorkerFactory, record: Record, left_out: LeftOut | None
    ) -> None:
        self._step, self._factory, self._record, self._left_out = step, factory, record, left_out
        self.read = self.written = self.set_aside = 0

    def inputs(self, chunks: Iterable[Chunk]) -> Iterator[Chunk]:
        return (self.input(chunk) for chunk in chunks if chunk.body)

    def input(self, chunk: Chunk) -> Chunk:
        self._factory.see(self._step, chunk)
        self.add(rows_in=len(chunk.lines))
        if self._left_out:
            self._left_out.see_input(chunk)
        return chunk

    def output(self, body: bytes) -> Chunk:
        if self._left_out:
            self._left_out.see_output(body)
        first = self.written + 1
        self.add(rows_out=count_lines(body))
        return Chunk(output_name(self._step), body, range(first, self.written + 1))

    def duplicates(self, pairs: list[tuple[int, int]]) -> None:
        if self._left_out:
            self._left_out.see_duplicates(pairs)

    def rejected(self, position: int, chunk: Chunk) -> None:
        self.set_aside += 1
        self._record(chunk)
        if self._left_out:
            self._left_out.forget(position)

    def add(self, rows_in: int = 0, rows_out: int = 0, dropped: int = 0) -> None:
        self.read, self.written = self.read + rows_in, self.written + rows_out
        counts = RowCounts(self._step.position, rows_in, rows_out, dropped, 0)
        self._record(Chunk("", b"", (), counts=[counts]))


def output_name(step: Step) -> str:
    return f"the output of {step.name}"


@contextmanager
def tallying(step: Step, factory: WorkerFactory, record: Record) -> Iterator[Tally]:
    try:
        with ExitStack() as cleanup:
            left_out = None
            if factory.keep_dropped:
                left_out = cleanup.enter_context(closing(LeftOut(factory.job.scratch)))
            yield (tally := Tally(step, factory, record, left_out))
            listed = 0
            for chunk in left_out.chunks(step.position) if left_out else ():
                record(chunk)
                listed += len(chunk.dropped)
            if left_out and not factory.job.settings.is_trace and left_out.changes_rows():
                listener.get().notice(
                    f"{step.name} makes new rows, so --dropped cannot list those that it left out."
                )
    except sqlite3.OperationalError as error:
        if "disk" not in str(error):
            raise
        raise disk_full(step, factory) from None
    # a join may repeat as many rows as it loses
    tally.add(dropped=max(tally.read - tally.written - tally.set_aside, listed))
