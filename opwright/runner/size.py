"""About how many rows the input holds, for a progress bar."""

from contextlib import suppress
from pathlib import Path

from opwright.data.readers import DataFile, open_raw_lines, read_file
from opwright.errors import InputError
from opwright.runner.checkpoint import is_rereadable
from opwright.sandbox.channel import count_lines


def rough_rows(files: list[DataFile]) -> int | None:
    """None where the input can be read only once, or not at all: the run itself will say why."""
    with suppress(InputError, OSError):
        if all(map(is_rereadable, files)):
            return sum(map(_rows, files))
    return None


def _rows(file: DataFile) -> int:
    with open_raw_lines(file) as lines:
        if lines is None and Path(file).suffix.lower() not in (".csv", ".tsv"):
            return sum(1 for _ in read_file(file))
        with lines or Path(file).open("rb") as stream:
            return sum(map(count_lines, iter(lambda: stream.read(1 << 20), b"")))
