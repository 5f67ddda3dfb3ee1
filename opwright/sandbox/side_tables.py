"""Reads an operator's side tables, with the readers that read its data."""

import os
import tempfile
import threading
import weakref
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from opwright.code import syntax
from opwright.data.files import DataFile, extension
from opwright.data.formats import BY_EXTENSION
from opwright.data.readers import Record, json_line, parse_line, read_rows
from opwright.errors import InputError
from opwright.operators.side_tables import READING_OPTIONS, chunks_in
from opwright.storage import stamp

_READING = threading.Lock()


class SideTable:
    """Its rows as JSON Lines, in a file that has no name and is open only for reading."""

    def __init__(self, file: DataFile) -> None:
        self.file, self.count = file, 0
        # on what was not read as data
        self.notices: list[str] = []
        with tempfile.NamedTemporaryFile(prefix="opwright-") as spool:
            self.descriptor = os.open(spool.name, os.O_RDONLY)
            weakref.finalize(self, os.close, self.descriptor)
            for _, row in read_rows(file, self.notices.append, exact=True):
                spool.write(json_line(row))
                self.count += 1
            self.size = spool.tell()

    def chunks(self) -> Iterator[bytes]:
        return chunks_in(self.descriptor)

    def records(self) -> Iterator[Record]:
        lines = (line for chunk in self.chunks() for line in chunk.splitlines())
        parsed = (parse_line(number, line) for number, line in enumerate(lines, 1))
        return (item for item in parsed if isinstance(item, Record))


def is_table(path: Path) -> bool:
    return extension(path) in BY_EXTENSION


def side_tables(
    source: str, options: Mapping[str, Any], files: Mapping[str, Path]
) -> dict[str, SideTable]:
    """None, for an operator that only opens its files itself."""
    if not files or not syntax.reads_tables(source):
        return {}
    return {name: side_table(name, path, options) for name, path in files.items() if is_table(path)}


def side_table(name: str, path: Path, options: Mapping[str, Any]) -> SideTable:
    if name.lower() == "rows":
        raise InputError("`rows` is the name of the data itself. Give the side table another.")
    given = (options.get(f"{name}_{option}") for option in READING_OPTIONS)
    encoding, delimiter, sheet = (None if value is None else str(value) for value in given)
    try:
        # workers start side by side, and each would read it
        with _READING:
            return _read(DataFile(path.absolute(), encoding, delimiter, sheet), stamp(path))
    except InputError as error:
        raise InputError(
            f"The side table {name} cannot be read. {error}\nA side table's --encoding, "
            f"--delimiter and --sheet are its options {name}_encoding, {name}_delimiter and "
            f"{name}_sheet: give them with --set, or under `set` in a job."
        ) from None
    except OSError as error:
        raise InputError(
            f"Cannot hold the side table {name} in {tempfile.gettempdir()}: {error.strerror}. "
            "Make room there, or set TMPDIR to another folder."
        ) from None


@lru_cache(maxsize=16)
def _read(file: DataFile, stamp: object) -> SideTable:
    return SideTable(file)
