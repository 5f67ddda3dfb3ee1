"""Rows from files, an iterable or a DataFrame, each with the number a user would look for."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path
from typing import IO, Any, TypeGuard

from opwright.data.files import DataFile, expand, extension, one_or_several, parts_of
from opwright.data.formats import BY_EXTENSION, format_of
from opwright.data.json_files import is_lines, read_json
from opwright.data.json_text import json_line, parse_line
from opwright.data.objects import read_objects
from opwright.data.records import (
    MAX_ROW_CHARACTERS,
    Notice,
    Record,
    TextRows,
    Unreadable,
    ignore,
    one_by_one,
    strictly,
)
from opwright.data.streams import NAME_THE_ENCODING, Source, cannot_read, open_source
from opwright.errors import InputError

__all__ = [
    "MAX_ROW_CHARACTERS",
    "Data",
    "DataFile",
    "GivenData",
    "Notice",
    "Record",
    "Unreadable",
    "ignore",
    "json_line",
    "list_files",
    "open_raw_lines",
    "open_text",
    "parse_line",
    "read_file",
    "read_in_bulk",
    "read_objects",
    "read_rows",
    "with_reading",
]

Data = str | os.PathLike[str] | Iterable[Mapping[str, Any]]
# what a user may give: a list of paths too, which `with_reading` makes one value
GivenData = Data | Sequence[str | os.PathLike[str]]


def with_reading(
    data: GivenData | None,
    encoding: str | None = None,
    delimiter: str | None = None,
    sheet: str | None = None,
    all_rows: bool = False,
    types: Mapping[str, str | type] | None = None,
    backslashes: bool = False,
) -> Any:
    """The user's data, bound to the options for reading it. Several paths become one value."""
    options = (encoding, delimiter, sheet)
    has_options = all_rows or types or backslashes or any(option is not None for option in options)
    if _is_paths(data):
        paths = data
    elif not has_options:
        return data
    elif isinstance(data, str | os.PathLike):
        paths = [data]
    else:
        raise InputError(
            "encoding, delimiter, sheet, all_rows, types and backslashes say how to read a file. "
            "Give its path as data, or leave them out."
        )
    if not all(isinstance(option, str | None) for option in options):
        raise InputError("encoding, delimiter and sheet must be text. Give a sheet by its name.")
    return one_or_several(
        [DataFile(path, *options, all_rows, types, backslashes) for path in paths]
    )


def _is_paths(data: object) -> TypeGuard[Sequence[str | os.PathLike[str]]]:
    if not (isinstance(data, list | tuple) and data):
        return False
    if not all(isinstance(item, str | os.PathLike) for item in data):
        return False
    # a list of sentences is better told that rows are dicts
    return any(os.path.lexists(item) or extension(Path(item)) in BY_EXTENSION for item in data)


def list_files(data: str | os.PathLike[str], notice: Notice = ignore) -> list[DataFile]:
    """In order. A file that is reached twice is listed once."""
    files: dict[str, DataFile] = {}
    for part in parts_of(data):
        for file in expand(part, BY_EXTENSION, notice):
            files.setdefault(os.path.realpath(file), file)
    return list(files.values())


def read_rows(data: Data, notice: Notice = ignore, exact: bool = False) -> Iterator[Record]:
    """Every row, or an InputError at the first that cannot be read."""
    if isinstance(data, str | os.PathLike):
        return _read_files(data, notice, exact)
    return strictly(read_objects(data), "The data, row")


def read_file(
    file: DataFile, notice: Notice = ignore, exact: bool = False
) -> Iterator[Record | Unreadable]:
    """With `exact`, JSON numbers keep their spelling, and the rows are fit only for `json_line`."""
    with open_source(file, notice, exact) as source:
        yield from one_by_one(_read_source(source))


def read_in_bulk(file: DataFile, notice: Notice) -> Iterator[Record | TextRows | Unreadable]:
    """As `read_file` with `exact`, but rows that were read together stay so."""
    with open_source(file, notice, exact=True) as source:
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


def _read_source(source: Source) -> Iterator[Record | TextRows | Unreadable]:
    try:
        yield from format_of(source).read(source)
    except UnicodeError:
        raise InputError(
            f"{source.file} is cut short, or is not {source.encoding.upper()} text. "
            + NAME_THE_ENCODING
        ) from None


def _read_files(data: str | os.PathLike[str], notice: Notice, exact: bool) -> Iterator[Record]:
    for file in list_files(data, notice):
        with open_source(file, notice, exact) as source:
            format = format_of(source)
            is_array = format.read is read_json and not is_lines(source)
            unit = "row" if format.binary else "item" if is_array else "line"
            yield from strictly(one_by_one(_read_source(source)), f"{file}, {unit}")
