"""Which files DuckDB may read itself: those in which it is sure to find the rows that we would."""

import glob
import os

from opwright.data.files import DataFile
from opwright.data.formats import BY_EXTENSION
from opwright.errors import InputError
from opwright.operators.table_files import Files
from opwright.text import encodable

# with less, showing that takes longer than reading them ourselves
LEAST_BYTES = 1 << 20


def are_large(files: list[DataFile]) -> bool:
    return all(map(os.path.isfile, files)) and sum(map(os.path.getsize, files)) >= LEAST_BYTES


def for_duckdb(files: list[DataFile]) -> Files | None:
    """They must be files that can be read again."""
    paths = [str(file.path.resolve()) for file in files]
    endings = {file.path.suffix.lower() for file in files}
    # DuckDB would take such a name for a pattern
    if any(glob.escape(path) != path or encodable(path) != path for path in paths):
        return None
    if endings == {".parquet"}:
        BY_EXTENSION[".parquet"].require(files[0])
        from opwright.data import parquet_sql

        return parquet_sql.for_duckdb(files, paths)
    if not are_large(files):
        return None
    from opwright.data import csv_sql, json_sql

    try:
        if endings <= {".csv", ".tsv"}:
            return csv_sql.for_duckdb(files, paths)
        if endings <= {".jsonl", ".ndjson", ".json"}:
            return json_sql.for_duckdb(files, paths)
    except (InputError, OSError):
        # our reader will say what is wrong, when it gets there
        pass
    return None
