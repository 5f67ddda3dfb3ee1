"""Lets DuckDB itself read a run's files, and write its output.

That is for a table operator at either end of the chain, and only where the rows are the same
as they would be by way of our readers and writers.
"""

from dataclasses import dataclass, replace
from pathlib import Path

from opwright.code import syntax
from opwright.data.proofs import Claim
from opwright.data.sql_files import are_large, claim_for
from opwright.runner import shortcuts
from opwright.runner.job import Job
from opwright.runner.plan import Step
from opwright.runner.query_file import QueryFile, duckdb_can_write
from opwright.runner.rejects import is_rejects_file
from opwright.runner.workspace import workspace_folder
from opwright.store.saved import open_operator


@dataclass
class Handover:
    # for the first step, and the query that may stand in for that
    claim: Claim | None = None
    shortcut: Step | None = None
    # set once a query has read them itself
    read_files: bool = False
    # the position of the step that may write the output's file, and that file
    writer: int | None = None
    output: QueryFile | None = None
    # of the last step, where that is a query which has told them
    columns: list[str] | None = None

    @property
    def gave_file(self) -> bool:
        return bool(self.output and self.output.is_whole)

    def close(self) -> None:
        if self.output:
            self.output.discard()

    def queries_for(self, step: Step) -> list[Step]:
        """Those that may read the files in its place, to be tried in turn."""
        if not (self.claim and step.position == 0):
            return []
        queries = [self.shortcut] if self.shortcut else []
        return [*queries, step] if syntax.is_table_operator(step.program.source) else queries

    def file_for(self, step: Step) -> QueryFile | None:
        return self.output if step.position == self.writer else None


def handover_for(job: Job, out: Path | None, keep_dropped: bool) -> Handover:
    handover, first, last = Handover(), job.steps[0], job.steps[-1]
    # finding the rows that were left out takes every row that goes in and comes out
    if keep_dropped or not (first.is_stream or last.is_stream):
        return handover
    if out and duckdb_can_write(out):
        handover.writer = last.position
        handover.output = QueryFile(
            workspace_folder(out) / "scratch" / "output", out, job.typed_inputs()
        )
    is_whole = job.rereadable() and not job.settings.limit
    if first.is_stream and is_whole and not any(map(is_rejects_file, job.files)):
        shortcut = _shortcut(first) if are_large(job.files) else None
        if shortcut or syntax.is_table_operator(first.program.source):
            claim = handover.claim = claim_for(job.files)
            # with long rows they are as quick in Python, and need less memory
            if claim and not claim.files.has_long_rows:
                handover.shortcut = shortcut
    return handover


def _shortcut(step: Step) -> Step | None:
    for name in shortcuts.NAMES:
        if step.program.source == open_operator(name).source:
            source = Path(shortcuts.__file__).with_name(f"{name}.py").read_text(encoding="utf-8")
            return replace(step, program=replace(step.program, source=source))
    return None
