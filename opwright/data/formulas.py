"""Keeping text from opening as a formula in a spreadsheet."""

import hashlib
import json
import re
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from opwright.data.records import Record

# spreadsheets skip leading white space, and some take the full-width signs too
_FORMULA = re.compile(r"[\t\r]|\s*[-=+@－＝＋＠]")
_NUMBER = re.compile(r"[-+](\d[\d.,]*|\.\d+)([eE][-+]?\d+)?%?")


def _is_risky(text: str) -> bool:
    return bool(_FORMULA.match(text)) and not _NUMBER.fullmatch(text)


@contextmanager
def formula_guard(input_rows: Iterator[Record]) -> Iterator[Callable[[str | None, str], str]]:
    """Gives a function from a column (None for the header) and a text to the cell to write.

    A cell that stood in the same column of `input_rows` is the user's own, and stays as it is.
    """
    import sqlite3

    loaded = False

    def guard(column: str | None, text: str) -> str:
        nonlocal loaded
        if not _is_risky(text):
            return text
        if not loaded:
            loaded = True
            own.execute("CREATE TABLE cells (key BLOB PRIMARY KEY) WITHOUT ROWID")
            own.executemany("INSERT OR IGNORE INTO cells VALUES (?)", _risky_cells(input_rows))
        found = own.execute("SELECT 1 FROM cells WHERE key = ?", _key(column, text)).fetchone()
        return text if found else "'" + text

    # a database without a name spills to a temporary file, which bounds the memory
    with closing(sqlite3.connect("")) as own:
        try:
            yield guard
        except sqlite3.OperationalError as error:
            raise OSError(None, f"{error} in the temporary folder") from None


def _risky_cells(records: Iterator[Record]) -> Iterator[tuple[bytes]]:
    names: set[str] = set()
    for _, row in records:
        names.update(row)
        yield from (_key(name, text) for name, text in row.items() if _is_risky(text))
    yield from (_key(None, name) for name in names)


def _key(column: str | None, text: str) -> tuple[bytes]:
    return (hashlib.blake2b(json.dumps([column, text]).encode(), digest_size=16).digest(),)
