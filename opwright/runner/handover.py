"""Lets DuckDB itself read a run's Parquet files, and write its Parquet output.

That is for a table operator at either end of the chain, and only where the rows are the same
as they would be by way of JSON.
"""

from dataclasses import dataclass, field
from pathlib import Path

from opwright.code import syntax
from opwright.data.files import DataFile, extension
from opwright.data.formats import BY_EXTENSION
from opwright.operators.sql.tables import ParquetFiles
from opwright.runner.job import Job
from opwright.runner.plan import Step
from opwright.sandbox.channel import Layout


@dataclass
class Handover:
    # for the first step
    files: ParquetFiles | None = None
    # the position of the step that may give Parquet, and the files whose types that keeps
    writer: int | None = None
    inputs: list[DataFile] = field(default_factory=list)
    # set once it has: the output's chunks are then pieces of that file
    gave_parquet: bool = False

    def files_for(self, step: Step) -> ParquetFiles | None:
        return self.files if step.position == 0 else None

    def layout_for(self, types: dict[str, str]) -> Layout:
        from opwright.runner.parquet_sql import layout_for

        return layout_for(types, self.inputs)


def handover_for(job: Job, out: Path | None, keep_dropped: bool) -> Handover:
    handover, first, last = Handover(), job.steps[0], job.steps[-1]
    # finding the rows that were left out takes every row that goes in and comes out
    if keep_dropped:
        return handover
    if out and _is_parquet(out) and syntax.is_table_operator(last.program.source):
        handover.writer, handover.inputs = last.position, job.typed_inputs()
    is_parquet = job.rereadable() and all(_is_parquet(file.path) for file in job.files)
    if is_parquet and not job.settings.limit and syntax.is_table_operator(first.program.source):
        BY_EXTENSION[".parquet"].require(job.files[0])
        from opwright.runner.parquet_sql import for_duckdb

        handover.files = for_duckdb(job.files)
    return handover


def _is_parquet(path: Path) -> bool:
    return extension(path) == path.suffix.lower() == ".parquet"
