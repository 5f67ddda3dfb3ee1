"""The unit of work: some lines of JSON, where each came from, and what befell the rest."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["error", "rejected", "model", "unreadable"]


@dataclass(frozen=True)
class Original:
    """The row that a dropped one repeats."""

    source: str
    line: int
    content: bytes


@dataclass(frozen=True)
class RemovedRow:
    """A row that was rejected or dropped. `content` is its JSON, or an unreadable line's bytes."""

    line: int
    content: bytes
    # the position of the operator in its chain; -1 for a line that could not be read
    operator: int
    kind: Kind = "error"
    reason: str = ""
    # equal for rows that failed in the same way; see Fault.signature
    signature: Hashable = None
    original: Original | None = None


@dataclass(frozen=True)
class RowCounts:
    operator: int
    rows_in: int
    rows_out: int
    dropped: int
    seconds: float


@dataclass
class Chunk:
    # a file's name, or the stream whose output this is
    source: str
    # lines that each end in a newline, and the line of the source that each came from
    body: bytes
    lines: Sequence[int]
    # the input is done up to this file and line once the chunk is written
    reaches: tuple[int, int] = (0, 0)
    # straight from the file, so a line may yet prove blank or broken
    raw: bool = False
    rejects: list[RemovedRow] = field(default_factory=list)
    dropped: list[RemovedRow] = field(default_factory=list)
    counts: list[RowCounts] = field(default_factory=list)
