"""A frame's column types, for a Parquet output: as a file, since that is what its writer reads."""

import importlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from opwright.data.files import DataFile, extension
from opwright.data.frames import is_frame
from opwright.data.objects import field_name, index_fields
from opwright.data.writers import require_writer
from opwright.temporary import temporary_folder


@contextmanager
def types_of_frame(data: Any, out: Path | None) -> Iterator[tuple[DataFile, ...]]:
    """No file unless `data` is a frame and `out` is Parquet."""
    if not (out and extension(out) == ".parquet" and is_frame(data)):
        yield ()
        return
    require_writer(out)
    with temporary_folder() as folder:
        path = folder / "frame.parquet"
        importlib.import_module("pyarrow.parquet").write_table(_table(data), path)
        yield (DataFile(path),)


def _table(frame: Any) -> Any:
    """Without the columns that no one type of Parquet's can hold."""
    arrow, parquet = map(importlib.import_module, ("pyarrow", "pyarrow.parquet"))
    kept = {}
    for name, values in _columns(frame):
        with suppress(arrow.ArrowException, OverflowError, ValueError):
            column = arrow.table({name: values})
            parquet.write_table(column.slice(0, 1), arrow.BufferOutputStream())
            kept[name] = column[name]
    return arrow.table(kept)


def _columns(frame: Any) -> Iterator[tuple[str, Any]]:
    if hasattr(frame, "itertuples"):
        levels = index_fields(frame)
        yield from ((field_name(name), frame.index.get_level_values(name)) for name in levels)
        yield from ((field_name(name), column) for name, column in frame.items())
    elif hasattr(frame, "iter_rows"):
        typed = (column for column in frame if not column.dtype.is_object())
        yield from ((column.name, column.to_arrow()) for column in typed)
    else:
        table = frame.with_format("arrow")[:] if hasattr(frame, "with_format") else frame
        yield from zip(table.column_names, table.columns, strict=True)
