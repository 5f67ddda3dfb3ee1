"""From a finished JSON Lines spool to the format that the output's name asks for."""

import gzip
from pathlib import Path
from typing import IO, cast

from opwright.data.files import DataFile, extension
from opwright.data.formats import BY_EXTENSION, LINES, Format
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
        write(spool, target, inputs)
        return
    with gzip.GzipFile("", "wb", 6, target, mtime=0) as zipped:
        write(spool, cast(IO[bytes], zipped), inputs)


def convert_alike(outputs: list[tuple[Path, IO[bytes], list[DataFile]]], name: Path) -> None:
    """Several spools, each with its target and inputs. Parquet files agree on their types."""
    if extension(name) == ".parquet":
        from opwright.data.parquet_writer import write_alike

        write_alike(outputs)
        return
    for spool, target, inputs in outputs:
        convert(spool, target, name, inputs)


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
