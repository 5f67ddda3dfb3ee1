"""Finds the rows that a stream or a table step has left out, for `--dropped`."""

import hashlib
import json
import sqlite3
import tempfile
from collections.abc import Iterator
from itertools import groupby, islice
from pathlib import Path

from opwright.operators.contract import Row
from opwright.runner.chunks import Chunk, Original, RemovedRow

_ROWS_A_CHUNK = 1000
_TABLES = """
    pragma journal_mode = off; pragma synchronous = off;
    create table inputs (position integer primary key, source, line, digest, content);
    create table outputs (digest primary key, times) without rowid;
    create table duplicates (position integer primary key, original);
"""
# of equal rows, the earliest are taken to be those that came out
_UNMATCHED = """
    select position from (
        select position, digest, row_number() over (partition by digest order by position) as turn
        from inputs where position not in (select position from duplicates)
    ) left join outputs using (digest) where times is null or turn > times
"""
_REPEATED = """
    select 1 from outputs join (select digest, count(*) as given from inputs group by digest)
    using (digest) where times > given limit 1
"""
_LEFT_OUT = """
    select own.source, own.line, own.content, other.source, other.line, other.content
    from inputs own left join duplicates using (position)
    left join inputs other on other.position = original
    where original is not null {} order by own.position
"""


class LeftOut:
    """A row has come out if the output has it, with or without further fields."""

    def __init__(self, scratch: Path | None) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="opwright-", dir=scratch)
        self._rows = sqlite3.connect(Path(self._folder.name, "rows"), check_same_thread=False)
        self._rows.executescript(_TABLES)
        self._count, self._fields, self._adds_fields = 0, set[str](), False

    def close(self) -> None:
        self._rows.close()
        self._folder.cleanup()

    def see_input(self, chunk: Chunk) -> None:
        entries = []
        for line, content in zip(chunk.lines, chunk.body.split(b"\n"), strict=False):
            self._fields.update(row := json.loads(content))
            source = chunk.source.encode(errors="surrogateescape")
            entries.append((self._count, source, line, _digest(row), content))
            self._count += 1
        self._rows.executemany("insert into inputs values (?, ?, ?, ?, ?)", entries)

    def see_output(self, body: bytes) -> None:
        digests = []
        for content in body.split(b"\n")[:-1]:
            row = json.loads(content)
            own = {name: value for name, value in row.items() if name in self._fields}
            self._adds_fields |= len(own) < len(row)
            digests.append((_digest(own),))
        counting = "insert into outputs values (?, 1) on conflict do update set times = times + 1"
        self._rows.executemany(counting, digests)

    def see_duplicates(self, pairs: list[tuple[int, int]]) -> None:
        self._rows.executemany("replace into duplicates values (?, ?)", pairs)

    def forget(self, position: int) -> None:
        self._rows.execute("delete from inputs where position = ?", (position,))

    def changes_rows(self) -> bool:
        """If so, nothing tells which rows are in its output, apart from the duplicates it named."""
        made = "select 1 from outputs where digest not in (select digest from inputs) limit 1"
        if self._rows.execute(made).fetchone():
            return True
        # a join repeats a row to add fields to it. Otherwise one row was made like another
        return not self._adds_fields and bool(self._rows.execute(_REPEATED).fetchone())

    def chunks(self, step: int) -> Iterator[Chunk]:
        others = "" if self.changes_rows() else f"or own.position in ({_UNMATCHED})"
        found = self._rows.execute(_LEFT_OUT.format(others))
        for source, entries in groupby(found, lambda entry: entry[0]):
            while some := list(islice(entries, _ROWS_A_CHUNK)):
                dropped = [
                    RemovedRow(line, content, step, original=_original(*other))
                    for _, line, content, *other in some
                ]
                yield Chunk(source.decode(errors="surrogateescape"), b"", (), dropped=dropped)


def _original(source: bytes | None, line: int, content: bytes) -> Original | None:
    if source is None:
        return None
    return Original(source.decode(errors="surrogateescape"), line, content)


def _digest(row: Row) -> bytes:
    return hashlib.blake2b(json.dumps(row, sort_keys=True).encode(), digest_size=16).digest()
