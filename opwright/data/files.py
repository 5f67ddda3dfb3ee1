"""A data file with the options for reading it, and the names that stand for several."""

import glob
import io
import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from opwright.data.dataset_folders import is_bookkeeping, require_no_table_log
from opwright.data.declared import Declared, declared
from opwright.data.records import Notice
from opwright.errors import InputError
from opwright.text import count, show

_OWN_FILES = (".rejects.jsonl", ".opwright.json")
# in the folder that `apply` fills on Ray: the first is written at the start, the second at the end
PARTS_PLAN, PARTS_SUMMARY = Path(".opwright", "plan.json"), "summary.opwright.json"
# the field in which a narrowed row says where it is among all the rows of the run's files
POSITION = "opwright:position"


class Narrowing(NamedTuple):
    """A Parquet file is read for some of its columns. The writer fetches the others itself."""

    columns: tuple[str, ...]
    # in the files before this one
    rows_before: int
    stamp: object


@dataclass(frozen=True, init=False)
class DataFile(os.PathLike[str]):
    """A file, a folder, a glob, or `-` for standard input."""

    path: Path
    encoding: str | None
    delimiter: str | None
    sheet: str | None
    # take nothing below a table's header for a total, a footnote or a row of units
    all_rows: bool
    types: Declared
    # in a quoted CSV cell, a backslash escapes a quote
    backslashes: bool
    narrowing: Narrowing | None
    is_side_table: bool

    def __init__(
        self,
        path: str | os.PathLike[str],
        encoding: str | None = None,
        delimiter: str | None = None,
        sheet: str | None = None,
        all_rows: bool = False,
        types: Mapping[str, str | type] | Iterable[tuple[str, str]] | None = None,
        backslashes: bool = False,
        *,
        narrowing: Narrowing | None = None,
        is_side_table: bool = False,
    ) -> None:
        if not os.fspath(path) or "\0" in os.fspath(path):
            raise InputError(f"{os.fspath(path)!r} is not a path. Give the name of a file.")
        if delimiter in ("\\t", "tab"):
            delimiter = "\t"
        if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n\0'):
            raise InputError(f"--delimiter is {delimiter!r}. Give one character, or `tab`.")
        try:
            if encoding is not None:
                encoding = io.TextIOWrapper(io.BytesIO(), encoding).encoding
        except (LookupError, ValueError):
            raise InputError(
                f"--encoding {encoding!r} is not a text encoding. Give one like cp1252 or gb18030."
            ) from None
        vars(self).update(path=Path(path), encoding=encoding, delimiter=delimiter, sheet=sheet)
        vars(self).update(all_rows=all_rows, types=declared(types), backslashes=backslashes)
        vars(self).update(narrowing=narrowing, is_side_table=is_side_table)

    def __fspath__(self) -> str:
        return str(self.path)

    def __str__(self) -> str:
        return "standard input" if self.is_stdin else str(self.path)

    @property
    def is_stdin(self) -> bool:
        return str(self.path) == "-"


@dataclass(frozen=True)
class DataFiles(os.PathLike[str]):
    """Several that are read one after another. Like a glob, it is a path that names no file."""

    parts: tuple[DataFile, ...]

    def __fspath__(self) -> str:
        return " + ".join(map(str, self.parts))

    __str__ = __fspath__


def one_or_several(files: list[DataFile]) -> DataFile | DataFiles:
    return files[0] if len(files) == 1 else DataFiles(tuple(files))


def parts_of(data: str | os.PathLike[str]) -> tuple[DataFile, ...]:
    if isinstance(data, DataFiles):
        return data.parts
    return (data if isinstance(data, DataFile) else DataFile(data),)


def extension(path: Path) -> str:
    """The one that names the format: `.csv` for `rows.CSV.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def expand(given: DataFile, extensions: Collection[str], notice: Notice) -> list[DataFile]:
    path = given.path
    if given.is_stdin or (os.path.lexists(path) and not os.path.isdir(path)):  # noqa: PTH112
        return [given]
    if os.path.lexists(path):
        matches = [path]
    elif glob.escape(str(path)) != str(path):
        matches = [Path(name) for name in glob.iglob(str(path), recursive=True)]  # noqa: PTH207
    else:
        raise InputError(f"Cannot read {path}: No such file or directory. Check the path.")
    # a pattern that spells out an extension, like *.log, says itself which files are data
    spelled = path.suffix and glob.escape(path.suffix) == path.suffix and path.suffix != ".gz"
    found: set[Path] = set()
    others: set[Path] = set()
    bookkeeping: set[Path] = set()
    for match in matches:
        for file in _walk(match) if match.is_dir() else [match]:
            if _is_hidden(file.name) or file.name.endswith(_OWN_FILES):
                continue
            named = extension(file) in extensions or (spelled and file == match)
            if is_bookkeeping(file, path):
                bookkeeping.add(file)
            # a broken link stays, so that reading it says what is missing
            elif named and (file.is_file() or not file.exists()):
                found.add(file)
            else:
                others.add(file)
    if not found:
        raise InputError(
            f"There is no data file at {path}. Check the path: data files end in "
            f"{', '.join(extensions)}, or one of these and .gz."
        )
    require_no_table_log(found)
    for folder in {file.parent for file in found}:
        if (folder / PARTS_PLAN).exists() and not (folder / PARTS_SUMMARY).exists():
            raise InputError(
                f"{folder} is the output of a run on Ray that has not finished, so rows are "
                "missing. Finish that run with --resume, or name single parts."
            )
    if others:
        names = show([str(file) for file in sorted(others)], 200)
        notice(f"Left out {count(len(others), 'name')} of no known data format: {names}.")
    if bookkeeping:
        names = show([str(file) for file in sorted(bookkeeping)], 200)
        notice(f"Left out what describes the dataset or is unfinished: {names}.")
    return [replace(given, path=file) for file in sorted(found)]


def _is_hidden(name: str) -> bool:
    # ~$ starts the lock file of an open workbook
    return name.startswith((".", "~$"))


def _walk(folder: Path) -> Iterator[Path]:
    """The files, and the links to folders, which it does not enter."""

    def refuse(error: OSError) -> None:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}. Check its permissions.")

    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not _is_hidden(name)]
        yield from (Path(parent, name) for name in names)
        yield from (Path(parent, name) for name in folders if Path(parent, name).is_symlink())
