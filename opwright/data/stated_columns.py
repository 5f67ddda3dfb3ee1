"""The columns that a file names apart from its rows, and so has even when it has no rows."""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from opwright.data.csv_files import USUAL_DELIMITERS, read_csv
from opwright.data.files import DataFile, extension
from opwright.data.streams import open_source
from opwright.data.xlsx_files import EXTENSIONS, read_xlsx
from opwright.errors import InputError


def stated_columns(file: DataFile) -> list[str]:
    """There are none for JSON, for a pipe, or for a file that cannot be read."""
    ending = extension(file.path)
    if file.is_stdin or not file.path.is_file():
        return []
    with suppress(InputError, UnicodeError):
        if ending == ".parquet":
            from opwright.data.parquet_reader import open_parquet

            with open_parquet(file) as opened:
                return list(opened.schema_arrow.names)
        with open_source(file) as source:
            if ending in USUAL_DELIMITERS:
                next(read_csv(source, USUAL_DELIMITERS[ending]), None)
            elif ending in EXTENSIONS:
                next(read_xlsx(source), None)
            return source.header
    return []


def save_columns_if_empty(spool: Path, columns: list[str] | None) -> None:
    """JSON Lines cannot name the columns of no rows, so they go in a file beside the spool."""
    path = _columns_path(spool)
    path.unlink(missing_ok=True)
    if columns and not spool.stat().st_size:
        path.write_text(json.dumps(columns), encoding="ascii")


def columns_without_rows(spool: Path, inputs: Iterable[DataFile]) -> list[str]:
    """Those that were saved for the spool, or else the data's."""
    if (path := _columns_path(spool)).exists():
        return list(json.loads(path.read_bytes()))
    names = (name for file in inputs if not file.is_side_table for name in stated_columns(file))
    return list(dict.fromkeys(names))


def _columns_path(spool: Path) -> Path:
    return spool.with_suffix(".columns.json")
