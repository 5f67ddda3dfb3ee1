"""What it takes to go through a text file quickly, and show that DuckDB reads it as we would."""

import os
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from opwright.operators.sql.tables import sql_list
from opwright.operators.table_files import Files

# the bytes of a row. DuckDB's buffers are a few times as large, for each of its threads
LONGEST = 2 << 20
_MOST_THREADS = 8
_SAMPLES, _SAMPLE_BYTES = 64, 16 << 10


class StoppedError(Exception):
    """A proof is no longer wanted."""


class Prover:
    """Makes the passes over a file. Another thread may stop it."""

    def __init__(self) -> None:
        self._is_stopped, self._lock = False, threading.Lock()
        self._connection: Any = None

    def stop(self) -> None:
        """A query that is only about to start misses this, so call it until the proof has ended."""
        with self._lock:
            self._is_stopped = True
            if self._connection:
                self._connection.interrupt()

    def blocks_of(self, path: str | Path) -> Iterator[bytes]:
        """All but its first line, in blocks that each end with a line, unless that is too long."""
        with Path(path).open("rb") as opened:
            opened.readline(LONGEST)
            while block := opened.read(1 << 18):
                if self._is_stopped:
                    raise StoppedError
                yield block + opened.readline(LONGEST)

    def answer(self, sql: str) -> tuple[Any, ...] | None:
        """The one row of a query of our own, or None if DuckDB refuses its file."""
        import duckdb

        settings: dict[str, Any] = {
            "threads": min(os.cpu_count() or 1, _MOST_THREADS),
            "memory_limit": "256MB",
            "temp_directory": "",
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
        }
        with duckdb.connect(config=settings) as connection:
            self._connection = connection
            try:
                return connection.execute(f"set enable_progress_bar = false; {sql}").fetchone()
            except (duckdb.Error, UnicodeError):
                return None
            except RuntimeError as error:
                # which is what DuckDB makes of Ctrl-C
                if "interrupted" in str(error):
                    raise KeyboardInterrupt from None
                raise
            finally:
                with self._lock:
                    self._connection = None


class Claim(NamedTuple):
    """That DuckDB finds in some files the rows that we would. Their count may be an estimate."""

    files: Files
    # for one of their paths: its rows, or 0 if the claim does not hold. None if there is no need
    proof: Callable[[str, Prover], int] | None = None


def read_csv(paths: list[str], columns: list[str], dialect: str) -> str:
    """SQL that reads them strictly, as text. An empty cell is null."""
    typed = ", ".join(f"{column}: 'varchar'" for column in columns)
    # all that it has left to detect is the line break, but only so does it estimate the rows
    return (
        f"read_csv({sql_list(paths)}, columns = {{{typed}}}, {dialect},"
        " skip = 0, comment = '', strict_mode = true, sample_size = 1, hive_partitioning = false,"
        f" max_line_size = {LONGEST}, buffer_size = {2 * LONGEST})"
    )


def estimated_lines(path: str | Path) -> int:
    """From places all over it; at least 1."""
    size = Path(path).stat().st_size
    with Path(path).open("rb") as opened:
        starts = range(0, size, max(size // _SAMPLES, _SAMPLE_BYTES))
        sample = b"".join(os.pread(opened.fileno(), _SAMPLE_BYTES, start) for start in starts)
    return max(size * times_in(sample, b"\n") // (len(sample) or 1), 1)


def first_line_of(path: str | Path) -> bytes:
    with Path(path).open("rb") as opened:
        return opened.readline(LONGEST)


def tail_of(path: str | Path) -> bytes:
    with Path(path).open("rb") as opened:
        opened.seek(max(opened.seek(0, os.SEEK_END) - 2 * LONGEST, 0))
        return opened.read()


def times_in(block: bytes, part: bytes) -> int:
    # far quicker than bytes.count where there are few
    return (len(block) - len(block.replace(part, b""))) // len(part)
