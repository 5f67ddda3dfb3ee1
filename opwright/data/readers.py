"""Rows from files, an iterable or a DataFrame, each with the number a user would look for."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path
from typing import IO, Any, TypeVar

from opwright.data.files import DataFile, expand
from opwright.data.formats import BY_EXTENSION, format_of
from opwright.data.json_files import is_lines, parse_line, read_json
from opwright.data.objects import read_objects
from opwright.data.records import MAX_ROW_CHARACTERS, Record, Unreadable, strictly
from opwright.data.streams import NAME_THE_ENCODING, Source, cannot_read, open_source
from opwright.errors import InputError

__all__ = [
    "MAX_ROW_CHARACTERS",
    "Data",
    "DataFile",
    "Record",
    "Unreadable",
    "list_files",
    "open_raw_lines",
    "open_text",
    "parse_line",
    "read_file",
    "read_objects",
    "read_rows",
    "with_reading",
]

Data = str | os.PathLike[str] | Iterable[Mapping[str, Any]]
_Given = TypeVar("_Given", bound=Data | None)


def with_reading(
    data: _Given, encoding: str | None, delimiter: str | None, sheet: str | None
) -> _Given | DataFile:
    """The data, bound to a Python caller's options for reading it."""
    if (encoding, delimiter, sheet) == (None, None, None):
        return data
    if not isinstance(data, str | os.PathLike):
        raise InputError(
            "encoding, delimiter and sheet say how to read a file. Give its path as data, or "
            "leave them out."
        )
    if not all(isinstance(value, str | None) for value in (encoding, delimiter, sheet)):
        raise InputError("encoding, delimiter and sheet must be text. Give a sheet by its name.")
    return DataFile(data, encoding, delimiter, sheet)


def list_files(data: str | os.PathLike[str]) -> list[DataFile]:
    return expand(data if isinstance(data, DataFile) else DataFile(data), BY_EXTENSION)


def read_rows(data: Data) -> Iterator[Record]:
    """Every row, or an InputError at the first that cannot be read."""
    if isinstance(data, str | os.PathLike):
        return _read_files(data)
    return strictly(read_objects(data), "The data, row")


def read_file(file: DataFile) -> Iterator[Record | Unreadable]:
    with open_source(file) as source:
        yield from _read_source(source)


@contextmanager
def open_raw_lines(file: DataFile) -> Iterator[IO[bytes] | None]:
    """The bytes of UTF-8 JSON Lines. For any other file None, and `read_file` still reads it."""
    with open_source(file) as source:
        if source.encoding == "utf-8" and format_of(source).read is read_json and is_lines(source):
            source.read_once()
            yield source.stream
        else:
            yield None


@contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    """Open a JSON or YAML file. Lines end at \\n alone: U+2028 is ordinary text in a row."""
    try:
        with path.open("rb") as raw:
            yield TextIOWrapper(raw, json.detect_encoding(raw.peek(4)), newline="\n")
    except OSError as error:
        raise cannot_read(path, error) from None
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def _read_source(source: Source) -> Iterator[Record | Unreadable]:
    try:
        yield from format_of(source).read(source)
    except UnicodeError:
        raise InputError(
            f"{source.file} is cut short, or is not {source.encoding.upper()} text. "
            + NAME_THE_ENCODING
        ) from None


def _read_files(data: str | os.PathLike[str]) -> Iterator[Record]:
    for file in list_files(data):
        with open_source(file) as source:
            format = format_of(source)
            is_array = format.read is read_json and not is_lines(source)
            unit = "row" if format.magic else "item" if is_array else "line"
            yield from strictly(_read_source(source), f"{file}, {unit}")
