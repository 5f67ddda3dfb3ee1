"""From Parquet to Parquet, row operators are given only the columns that they can see."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from opwright.code.reach import fields_in_reach
from opwright.data.files import POSITION, extension
from opwright.data.formats import BY_EXTENSION
from opwright.data.readers import Unreadable, json_line, parse_line
from opwright.operators.contract import Row
from opwright.runner.chunks import Chunk, RemovedRow
from opwright.runner.job import Job


def narrowed(job: Job, out: Path | None) -> Job:
    """The job itself where whole rows are needed, or where a model sets the pace anyway."""
    paths = [out, *(file.path for file in job.files)]
    are_parquet = all(path and extension(path) == ".parquet" for path in paths)
    if not (are_parquet and job.rereadable()) or job.uses_model():
        return job
    wanted: set[str] = set()
    for program in (step.program for step in job.steps):
        # an argument that is a file holds a path, which names no field
        fields = fields_in_reach(program.source, program.options | dict.fromkeys(program.files))
        if fields is None:
            return job
        wanted |= fields
    BY_EXTENSION[".parquet"].require(out)
    from opwright.data.parquet_narrowing import narrowed_to

    return replace(job, files=narrowed_to(wanted, job.files))


@contextmanager
def widening(job: Job) -> Iterator[Callable[[Chunk], list[RemovedRow]]]:
    """Gives a function for a chunk's rejects as whole rows. It takes the chunks in order."""
    starts = [file.narrowing.rows_before for file in job.files if file.narrowing]
    if not starts:
        yield lambda chunk: chunk.rejects
        return
    from opwright.data.parquet_narrowing import Cursor

    def whole(removed: RemovedRow, rows_before: int) -> RemovedRow:
        narrow = parse_line(removed.line, removed.content, exact=True)
        if removed.kind == "unreadable" or isinstance(narrow, Unreadable):
            return removed
        source = cursor.row(rows_before + removed.line)
        if isinstance(source, Unreadable):
            reason = f"{removed.reason} It also {source.reason}"
            return replace(removed, content=_line(narrow.row), reason=reason)
        return replace(removed, content=_line(source.row | narrow.row))

    def rejects_of(chunk: Chunk) -> list[RemovedRow]:
        in_order = sorted(chunk.rejects, key=lambda removed: removed.line)
        return [whole(removed, starts[chunk.reaches[0]]) for removed in in_order]

    with closing(Cursor(job.files)) as cursor:
        yield rejects_of


def _line(row: Row) -> bytes:
    return json_line({name: value for name, value in row.items() if name != POSITION})[:-1]
