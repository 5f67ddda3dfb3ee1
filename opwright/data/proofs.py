"""What it takes to go through a text file quickly, before DuckDB may read it for a query."""

import os
from collections.abc import Iterator
from typing import Any

from opwright.data.files import DataFile
from opwright.operators.sql.tables import sql_list

# the bytes of a row. DuckDB's buffers are a few times as large, for each of its threads
LONGEST = 2 << 20
_MOST_THREADS = 8


def answer(sql: str) -> tuple[Any, ...] | None:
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
        try:
            return connection.execute(f"set enable_progress_bar = false; {sql}").fetchone()
        except (duckdb.Error, UnicodeError):
            return None
        except RuntimeError as error:
            # which is what DuckDB makes of Ctrl-C
            if "interrupted" in str(error):
                raise KeyboardInterrupt from None
            raise


def read_csv(paths: list[str], columns: list[str], dialect: str) -> str:
    """SQL that reads them strictly, as text. An empty cell is null."""
    typed = ", ".join(f"{column}: 'varchar'" for column in columns)
    # all that it has left to detect is the line break, but only so does it estimate the rows
    return (
        f"read_csv({sql_list(paths)}, columns = {{{typed}}}, {dialect},"
        " skip = 0, comment = '', strict_mode = true, sample_size = 1, hive_partitioning = false,"
        f" max_line_size = {LONGEST}, buffer_size = {2 * LONGEST})"
    )


def blocks_of(file: DataFile) -> Iterator[bytes]:
    """Its first line, then blocks that each end with a line, unless that is too long for a row."""
    with file.path.open("rb") as opened:
        yield opened.readline(LONGEST)
        while block := opened.read(1 << 18):
            yield block + opened.readline(LONGEST)


def tail_of(file: DataFile) -> bytes:
    with file.path.open("rb") as opened:
        opened.seek(max(opened.seek(0, os.SEEK_END) - 2 * LONGEST, 0))
        return opened.read()


def times_in(block: bytes, part: bytes) -> int:
    # far quicker than bytes.count where there are few
    return (len(block) - len(block.replace(part, b""))) // len(part)
