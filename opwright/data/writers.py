"""From a finished JSON Lines spool to the format that the output's name asks for."""

import gzip
from collections.abc import Iterator
from pathlib import Path
from typing import IO, cast

from opwright.data.files import DataFile, extension
from opwright.data.formats import BY_EXTENSION, LINES, Format, format_of
from opwright.data.records import Record
from opwright.data.streams import is_spent, open_source
from opwright.errors import InputError


def require_writer(path: Path) -> None:
    _format(path).require(path)


def is_plain_lines(name: Path) -> bool:
    """Whether the spool, as it is, is the output."""
    return _format(name) is LINES and not _is_gzip(name)


def convert(spool: Path, target: IO[bytes], name: Path, inputs: list[DataFile]) -> None:
    """The same spool gives the same bytes. `target` stays open, and its OSErrors pass through."""
    write = _format(name).write
    assert write
    if not _is_gzip(name):
        write(spool, target, _delimited_rows(inputs))
        return
    with gzip.GzipFile("", "wb", 6, target, mtime=0) as zipped:
        write(spool, cast(IO[bytes], zipped), _delimited_rows(inputs))


def _is_gzip(name: Path) -> bool:
    return name.suffix.lower() == ".gz"


def _format(name: Path) -> Format:
    format = LINES if str(name) == "-" else BY_EXTENSION.get(extension(name))
    if format and format.write and not (format.binary and _is_gzip(name)):
        return format
    known = [ending for ending, format in BY_EXTENSION.items() if format.write]
    raise InputError(
        f"Cannot write {name}: its name must end in one of {', '.join(known)}. "
        "Add .gz to compress a text format."
    )


def _delimited_rows(inputs: list[DataFile]) -> Iterator[Record]:
    for file in inputs:
        if is_spent(file):
            continue
        with open_source(file) as source:
            if (format := format_of(source)).delimited:
                yield from (item for item in format.read(source) if isinstance(item, Record))
