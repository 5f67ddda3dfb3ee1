"""The formats. To add one, write its reader and writer, and list it in FORMATS."""

from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import IO, NamedTuple

from opwright.data import csv_files, csv_writer, json_files, parquet_files, xlsx_files, xlsx_writer
from opwright.data.files import DataFile, extension
from opwright.data.records import Record, TextRows, Unreadable
from opwright.data.streams import Source
from opwright.errors import InputError


class Format(NamedTuple):
    extensions: tuple[str, ...]
    read: Callable[[Source], Iterator[Record | TextRows | Unreadable]]
    # takes the JSON Lines spool, the target, and the inputs, whose column types it may keep
    write: Callable[[Path, IO[bytes], list[DataFile]], None] | None = None
    binary: bool = False
    # whether it is a grid of cells, whose columns can be given types
    has_cells: bool = False
    # the extra that installs it, and the module that shows it is there
    extra: tuple[str, str] | None = None

    def require(self, name: object) -> None:
        if self.extra and not find_spec(self.extra[1]):
            raise InputError(
                f"{name} needs {self.extra[1]}. Run: pip install 'opwright[{self.extra[0]}]'"
            )


def _delimited(extensions: tuple[str, ...], delimiter: str) -> Format:
    read = partial(csv_files.read_csv, usual=delimiter)
    return Format(
        extensions, read, partial(csv_writer.write_csv, delimiter=delimiter), has_cells=True
    )


LINES = Format((".jsonl", ".ndjson"), json_files.read_json, json_files.write_lines)
CSV = _delimited((".csv",), ",")
_XLSX = Format(
    (".xlsx",),
    xlsx_files.read_xlsx,
    xlsx_writer.write_xlsx,
    binary=True,
    has_cells=True,
    extra=("xlsx", "openpyxl"),
)
FORMATS = (
    LINES,
    Format((".json",), json_files.read_json, json_files.write_array),
    CSV,
    _delimited((".tsv",), "\t"),
    Format(
        (".parquet",),
        parquet_files.read_parquet,
        parquet_files.write_parquet,
        binary=True,
        extra=("parquet", "pyarrow"),
    ),
    _XLSX,
    # a workbook that is named so must have macros
    _XLSX._replace(extensions=(".xlsm",), write=None),
)
BY_EXTENSION = {name: format for format in FORMATS for name in format.extensions}


def format_of(source: Source) -> Format:
    format = _recognize(source)
    if source.file.types and not format.has_cells:
        raise InputError(
            f"--type is for CSV, TSV and xlsx, and {source.file} has types of its own. Leave it "
            "out, and have an operator convert the field."
        )
    return format


def _recognize(source: Source) -> Format:
    file = source.file
    format = BY_EXTENSION.get(extension(file.path))
    if format and format.binary:
        format.require(file)
        if source.pipe or source.zipped:
            raise InputError(
                f"{file} is {format.extensions[0]}, which cannot be piped or gzipped. "
                "Give the plain file."
            )
        return format
    if "\0" in source.start.partition("\n")[0]:
        raise InputError(
            f"{file} is not a text file. Unpack it, or save it as one of {', '.join(BY_EXTENSION)}."
        )
    if format:
        return format
    if json_files.looks_like_json(source):
        return LINES
    # lines of prose would pass for CSV, and lose the first of them as the header
    if source.pipe or file.delimiter or "\t" in source.start.partition("\n")[0]:
        return CSV
    raise InputError(
        f"{file} is not JSON, and its name does not say what it is. End the name in one of "
        f"{', '.join(BY_EXTENSION)}, or give --delimiter to read it as CSV."
    )
