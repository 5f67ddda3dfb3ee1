"""Joins a chain into one flow of chunks: row-wise operators in parallel, streams one by one."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import groupby

from opwright.errors import ModelError, OpwrightError
from opwright.runner.chunks import Chunk, Counted
from opwright.runner.plan import Link
from opwright.runner.sources import FIRST_CHUNK_ROWS, in_pieces
from opwright.runner.station import Crew, Station
from opwright.runner.summary import ApplyError
from opwright.sandbox.channel import Fault, count_lines
from opwright.sandbox.worker import FaultError, Program
from opwright.text import cut

# a stream cannot set a broken line aside, so raw lines pass through this first
_READER = Link(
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


def flow(
    chunks: Iterable[Chunk],
    links: list[Link],
    crew: Crew,
    workers: int,
    account: Callable[[Chunk], None],
    cleanup: ExitStack,
) -> Iterable[Chunk]:
    """`account` sees each chunk once, in order, when its counts, rejects and drops are final."""
    links = [_READER] * links[0].is_stream + links
    for is_stream, group in groupby(links, lambda link: link.is_stream):
        run = list(group)
        if is_stream:
            for link in run:
                chunks = cleanup.enter_context(closing(_stream(chunks, link, crew, account)))
            continue
        # a model makes rows slow: small chunks keep all workers busy, and the progress moving
        most = crew.threads * (2 if workers > 1 else 8) if any(k.uses_model for k in run) else None
        pieces = in_pieces(chunks, min(FIRST_CHUNK_ROWS, most or FIRST_CHUNK_ROWS), most)
        feeds_stream = run[-1] is not links[-1]
        chunks = cleanup.enter_context(
            closing(_in_parallel(pieces, run, crew, workers, feeds_stream, account))
        )
    return chunks


def _in_parallel(
    chunks: Iterable[Chunk],
    links: list[Link],
    crew: Crew,
    workers: int,
    feeds_stream: bool,
    account: Callable[[Chunk], None],
) -> Flow:
    own, everyone = threading.local(), list[Station]()
    # a stream below may finish early, which ends these workers and no others
    ended, cancelled = threading.Event(), crew.cancelled
    crew = replace(crew, cancelled=lambda: ended.is_set() or cancelled())

    def process(chunk: Chunk) -> Chunk:
        if not hasattr(own, "stations"):
            own.stations = [Station(link, crew) for link in links]
            everyone.extend(own.stations)
        for station in own.stations:
            chunk = station.process(chunk, feeds_stream or station is not own.stations[-1])
        return chunk

    def finished(future: Future[Chunk]) -> Chunk:
        account(chunk := future.result())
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
        for station in everyone:
            station.close()


def _stream(
    chunks: Iterable[Chunk], link: Link, crew: Crew, account: Callable[[Chunk], None]
) -> Flow:
    last: Chunk | None = None
    read = written = 0

    def bodies() -> Iterator[bytes]:
        nonlocal last, read
        for chunk in chunks:
            if chunk.body:
                last, read = chunk, read + len(chunk.lines)
                account(
                    Chunk("", b"", (), counts=[Counted(link.position, len(chunk.lines), 0, 0, 0)])
                )
                yield chunk.body

    with crew.start(link) as worker:
        try:
            for body in worker.stream(bodies(), crew.serve(link, lambda row: "stream")):
                rows = count_lines(body)
                account(Chunk("", b"", (), counts=[Counted(link.position, 0, rows, 0, 0)]))
                yield Chunk(
                    f"the output of {link.name}", body, range(written + 1, written + rows + 1)
                )
                written += rows
        except FaultError as error:
            if crew.cancelled():
                raise
            raise _stream_failure(link, error.fault, last, read) from None
    account(Chunk("", b"", (), counts=[Counted(link.position, 0, 0, max(read - written, 0), 0)]))


def _stream_failure(link: Link, fault: Fault, last: Chunk | None, read: int) -> OpwrightError:
    where, row = "before its first row", b""
    if last:
        index = fault.row - (read - len(last.lines))
        index = index if 0 <= index < len(last.lines) else len(last.lines) - 1
        row = last.body.split(b"\n")[index]
        shown = cut(row.decode(errors="replace"), 300)
        where = f"after reading line {last.lines[index]} of {last.source}, {shown}"
    message = f"{link.name} failed {where}:\n{fault.traceback or fault.message}".strip()
    if fault.kind == "model":
        return ModelError(message)
    error = ApplyError(message)
    error.last_row = row
    return error
