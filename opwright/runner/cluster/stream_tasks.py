"""What a node does in a chain that has a stream. Between stages, rows wait on shared storage."""

import shutil
from array import array
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from io import BytesIO
from itertools import chain, groupby
from pathlib import Path
from typing import Annotated

import msgspec

from opwright.code import syntax
from opwright.models.config import ModelConfig
from opwright.operators.sql.survey import Survey
from opwright.runner.chunks import Chunk
from opwright.runner.cluster.parts import Part
from opwright.runner.cluster.task import Attempt, NodeJob, Task, attempted, read_part
from opwright.runner.partitions import (
    Piece,
    Stretch,
    merged,
    partitions_of,
    read_piece,
    run_partition,
    split,
    survey_rows,
)
from opwright.runner.pipeline import READER, run_chain
from opwright.runner.plan import Step
from opwright.runner.stream_pass import put_through
from opwright.runner.summary import ApplyError
from opwright.runner.tally import output_name, tallying
from opwright.sandbox.channel import Stream, count_lines

# by the index of a part, a stream's output for it, and how many rows that is
Outputs = dict[int, tuple[Stretch, int]]


@dataclass
class Share:
    """A part, on its way through the chain."""

    index: int
    part: Part
    # the last stream that it has passed, and its rows of that stream's output
    stream: Step | None = None
    stretches: list[Stretch] = field(default_factory=list)
    lines_before: int = 0
    # the folders of the attempts whose rejects and dropped rows go with its own
    earlier: list[Path] = field(default_factory=list)


@dataclass(frozen=True)
class Splitting:
    """What a stream says of the rows that must stay together."""

    step: Step
    fields: list[str]
    has_links: bool


@dataclass
class Held:
    """A part's rows, before a stream."""

    index: int
    rows: Stretch
    count: int
    survey: Survey | None
    # pairs of 64-bit integers: a key of `linked_by`, and the index of a row that has it
    links: Path | None
    # the position of its first row in the stream, and the partition of each row that has a link
    first: int = 0
    linked: dict[int, int] = field(default_factory=dict)


class _Links(msgspec.Struct):
    links: list[Annotated[int, msgspec.Meta(ge=0, le=(1 << 63) - 1)]]


def describe(
    node_job: NodeJob, model: ModelConfig | None, step: Step
) -> tuple[Attempt, Splitting | None]:
    def work(task: Task) -> Splitting:
        with task.factory.start(step) as worker:
            return Splitting(step, worker.partition_by, worker.has_links)

    return attempted(work, node_job, model, 0, [], journal=f"{step.position}-loading")


def hold(
    node_job: NodeJob, start: int, splitting: Splitting, model: ModelConfig | None, share: Share
) -> tuple[Attempt, Held | None]:
    """Runs the steps from `start` up to a stream."""
    step = splitting.step

    def work(task: Task) -> Held:
        spool, count = task.spools["rows"], 0
        is_table = splitting.fields and syntax.is_table_operator(step.program.source)
        survey = Survey() if is_table else None
        for chunk in _through(task, node_job, node_job.steps[start : step.position], share):
            if not chunk.body:
                continue
            if survey:
                survey_rows(survey, chunk.body, step)
            positions = range(count, count := count + len(chunk.lines))
            Piece(positions, chunk.body, chunk.source, chunk.lines).write(spool)
        spool.flush()
        rows = Stretch(task.attempt.folder / "rows", 0, spool.tell())
        is_linked = splitting.has_links and not splitting.fields
        links = _write_links(task, step, rows, count) if is_linked else None
        return Held(share.index, rows, count, survey, links)

    return attempted(work, node_job, model, share.index, share.part, f"{start}-{share.index}")


def finish(node_job: NodeJob, start: int, model: ModelConfig | None, share: Share) -> Attempt:
    """Runs the steps after the last stream."""

    def work(task: Task) -> None:
        for name in ("rejects", "dropped"):
            for folder in share.earlier:
                with (folder / name).open("rb") as file:
                    shutil.copyfileobj(file, task.spools[name])
        for chunk in _through(task, node_job, node_job.steps[start:], share):
            task.spools["rows"].write(chunk.body)

    return attempted(work, node_job, model, share.index, share.part, f"{start}-{share.index}")[0]


def split_up(fields: list[str], count: int, held: Held) -> dict[int, bytes]:
    """By partition, its pieces of a part."""
    shares, own = defaultdict[int, BytesIO](BytesIO), held.index % count
    for piece in held.rows.pieces():
        first = held.first + piece.positions[0]
        if fields:
            partitions = partitions_of(piece.body, fields, count)
        else:
            partitions = [held.linked.get(held.first + at, own) for at in piece.positions]
        for number, share in split(piece.chunk(), first, partitions):
            share.write(shares[number])
    return {number: share.getvalue() for number, share in shares.items()}


def run_gathered(
    node_job: NodeJob,
    step: Step,
    firsts: list[int],
    types: dict[str, str] | None,
    model: ModelConfig | None,
    number: int,
    shares: list[bytes],
) -> tuple[Attempt, Outputs | None]:
    """One partition. `firsts` has the position of each part's first row."""

    def pieces() -> Iterator[Piece]:
        for share in sorted(shares, key=lambda share: read_piece(BytesIO(share)).positions[0]):
            file = BytesIO(share)
            while file.tell() < len(share):
                yield read_piece(file)

    def work(task: Task) -> Outputs:
        return _by_part(task, _made(task, step, pieces(), number, types), firsts)

    return attempted(work, node_job, model, number, [], f"{step.position}-stream-{number}")


def run_whole(
    node_job: NodeJob, step: Step, model: ModelConfig | None, held: list[Held]
) -> tuple[Attempt, Outputs | None]:
    """All the rows. Each part gets as many of the output as it gave, and the last one the rest."""

    def numbered(pieces: Iterable[Piece]) -> Iterator[Piece]:
        count = 0
        for piece in pieces:
            yield Piece(range(count, count := count + len(piece.positions)), piece.body)

    def work(task: Task) -> Outputs:
        pieces = chain.from_iterable(own.rows.pieces() for own in held)
        made = numbered(_made(task, step, pieces, 0, None))
        return _by_part(task, made, [own.first for own in held])

    return attempted(work, node_job, model, 0, [], f"{step.position}-stream-0")


def _through(task: Task, node_job: NodeJob, steps: list[Step], share: Share) -> Iterator[Chunk]:
    def output_of(stream: Step) -> Iterator[Chunk]:
        line = share.lines_before + 1
        for body in merged(share.stretches):
            yield Chunk(output_name(stream), body, range(line, line := line + count_lines(body)))

    if share.stream:
        chunks = output_of(share.stream)
    else:
        chunks, steps = read_part(node_job, share.part, task.attempt.summary), steps or [READER]
    with run_chain(chunks, steps, task.factory, task.record) as output:
        yield from output


def _write_links(task: Task, step: Step, rows: Stretch, count: int) -> Path:
    path, index = task.attempt.folder / "links", 0
    batches, command = ([piece.chunk()] for piece in rows.pieces()), Stream(links_only=True)
    unusable = ApplyError(f"{step.name} did not give a list of links for each row.")
    with task.factory.start(step) as worker, path.open("wb") as file:
        for _, body in put_through(worker, command, batches, step, task.factory, "links"):
            try:
                found = msgspec.json.Decoder(_Links).decode_lines(body)
            except ValueError:
                raise unusable from None
            for row in found:
                file.write(array("q", [number for key in row.links for number in (key, index)]))
                index += 1
    if index != count:
        raise unusable
    return path


def _made(
    task: Task, step: Step, pieces: Iterable[Piece], number: int, types: dict[str, str] | None
) -> Iterator[Piece]:
    factory = task.factory
    with tallying(step, factory, task.record) as tally, factory.start(step) as worker:

        def counted(piece: Piece) -> Piece:
            tally.input(piece.chunk())
            return piece

        def duplicates(pairs: list[tuple[int, int]], _: Sequence[int]) -> None:
            tally.duplicates(pairs)

        given = map(counted, pieces)
        made = run_partition(
            worker, given, step, factory, number, types, duplicates, tally.rejected
        )
        for piece in made:
            tally.output(piece.body)
            yield piece


def _by_part(task: Task, pieces: Iterable[Piece], firsts: list[int]) -> Outputs:
    spool, path, outputs = task.spools["rows"], task.attempt.folder / "rows", Outputs()
    for piece in pieces:
        rows = zip(piece.positions, BytesIO(piece.body), strict=True)
        for index, own in groupby(rows, lambda row: bisect_right(firsts, row[0]) - 1):
            positions, lines = zip(*own, strict=True)
            stretch, count = outputs.get(index, (Stretch(path, spool.tell(), 0), 0))
            Piece(positions, b"".join(lines)).write(spool)
            outputs[index] = stretch._replace(end=spool.tell()), count + len(lines)
    return outputs
