"""Splits a stream's rows into partitions, runs one, and merges their outputs again.

Each output row takes the position of the last row that had been read when it was made. So what a
stream gives as it reads keeps the order of the input, and what it gives at the end comes last.
"""

import heapq
import json
import marshal
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from io import BytesIO
from itertools import accumulate, chain
from operator import itemgetter
from pathlib import Path
from typing import IO, Any, NamedTuple

import msgspec

from opwright.operators.contract import ContractError
from opwright.operators.partitions import key_hash
from opwright.operators.sql.survey import Survey
from opwright.runner.chunks import Chunk
from opwright.runner.plan import Step
from opwright.runner.sources import CHUNK_BYTES
from opwright.runner.stream_pass import put_through
from opwright.runner.summary import ApplyError
from opwright.runner.supervisor import WorkerFactory
from opwright.sandbox.channel import Stream
from opwright.sandbox.worker import Worker

# the position of a row that was made after the last one had been read
END = 1 << 62
# a merge holds this much of every partition
_MERGED_BYTES = 64 << 10


class Piece(NamedTuple):
    """Some rows, with the position of each in the whole stream."""

    positions: Sequence[int]
    body: bytes
    # as in a chunk; an output row has none
    source: str = ""
    lines: Sequence[int] = ()

    def chunk(self) -> Chunk:
        return Chunk(self.source, self.body, self.lines)

    def write(self, file: IO[bytes]) -> None:
        positions, lines = array("q", self.positions), array("q", self.lines)
        marshal.dump((positions.tobytes(), self.body, self.source, lines.tobytes()), file)


class Stretch(NamedTuple):
    """The pieces between two offsets of a file."""

    path: Path
    start: int
    end: int

    def pieces(self) -> Iterator[Piece]:
        # opened anew for each, since a merge may have more stretches than a process has files
        at = self.start
        while at < self.end:
            with self.path.open("rb") as file:
                file.seek(at)
                piece, at = read_piece(file), file.tell()
            yield piece


def read_piece(file: IO[bytes]) -> Piece:
    positions, body, source, lines = marshal.load(file)
    return Piece(array("q", positions), body, source, array("q", lines))


def partitions_of(body: bytes, fields: Sequence[str], count: int) -> list[int]:
    """For each line."""
    try:
        keys: Iterable[Iterable[Any]] = map(msgspec.structs.astuple, _keys_of(*fields)(body))
    except ValueError:
        keys = (map(json.loads(line).get, fields) for line in BytesIO(body))
    return [key_hash(key) % count for key in keys]


@cache
def _keys_of(*fields: str) -> Callable[[bytes], list[Any]]:
    """Raises ValueError for what msgspec cannot read, such as NaN, or a name with a quote."""
    names = {f"field_{at}": field for at, field in enumerate(fields)}
    shape = msgspec.defstruct("Key", [(name, Any, None) for name in names], rename=names)
    return msgspec.json.Decoder(shape).decode_lines


def split(chunk: Chunk, first: int, partitions: Iterable[int]) -> Iterator[tuple[int, Piece]]:
    """`first` is the position of the chunk's first row."""
    members, lines, numbers = defaultdict(list), BytesIO(chunk.body).readlines(), chunk.lines
    for index, partition in enumerate(partitions):
        members[partition].append(index)
    for partition, own in members.items():
        body = b"".join([lines[index] for index in own])
        positions = [first + index for index in own]
        yield partition, Piece(positions, body, chunk.source, [numbers[index] for index in own])


def survey_rows(survey: Survey, body: bytes, step: Step) -> None:
    """So that a query finds the same columns, of the same types, in every partition."""
    try:
        survey.see(body)
    except ContractError as error:
        raise ApplyError(f"{step.name} cannot run: {error}") from None


def run_partition(
    worker: Worker,
    pieces: Iterable[Piece],
    step: Step,
    factory: WorkerFactory,
    number: int,
    types: dict[str, str] | None,
    duplicates: Callable[[list[tuple[int, int]], Sequence[int]], None],
    rejected: Callable[[int, Chunk], None] | None = None,
) -> Iterator[Piece]:
    """`duplicates` gets pairs that count this partition's rows, and the positions of those."""
    positions, latest = array("q"), 0

    def batches() -> Iterator[list[Chunk]]:
        batch, size = [], 0
        for piece in pieces:
            positions.extend(piece.positions)
            batch.append(piece.chunk())
            if (size := size + len(piece.body)) > CHUNK_BYTES // 2:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch

    def place(turn: int) -> int:
        if turn > len(positions):
            return END
        return positions[turn - 1] if turn else 0

    command = Stream(factory.keep_dropped, tells_turns=True, types=types)
    name = f"stream {number}"
    for message, body in put_through(worker, command, batches(), step, factory, name, rejected):
        duplicates(message.duplicates, positions)
        if not body:
            continue
        # a worker is not trusted to count upwards
        places = list(accumulate(map(place, message.turns), max, initial=latest))[1:]
        latest, lines = places[-1], BytesIO(body)
        while some := lines.readlines(_MERGED_BYTES):
            yield Piece(places[: len(some)], b"".join(some))
            del places[: len(some)]


def merged(outputs: Iterable[Stretch]) -> Iterator[bytes]:
    """The partitions' outputs as chunks of lines, by position, and else in the order given."""

    def placed(piece: Piece) -> Iterator[tuple[int, bytes]]:
        return zip(piece.positions, BytesIO(piece.body), strict=True)

    rows = [chain.from_iterable(map(placed, output.pieces())) for output in outputs]
    body = bytearray()
    for _, line in heapq.merge(*rows, key=itemgetter(0)):
        body += line
        if len(body) > CHUNK_BYTES:
            yield bytes(body)
            body.clear()
    if body:
        yield bytes(body)
