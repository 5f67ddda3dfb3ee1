"""What a step did to each of its rows, read from its result. Nothing is run."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, islice

from opwright.checking.changes import runs_of
from opwright.checking.evidence import Evidence, Run
from opwright.pipelines.origins import places_of
from opwright.pipelines.results import A_FILE, REJECTS, ROWS, StepResult
from opwright.sandbox.channel import Fault

# a stream's rows are matched by their content, in memory
MAX_STREAM_ROWS, _MAX_STREAM_BYTES = 20_000, 32 << 20


def can_be_followed(result: StepResult) -> bool:
    if not result.is_stream:
        return True
    size = result.about.sizes[ROWS] + sum(file.path.stat().st_size for file in result.input.files)
    rows = max(result.counts.rows_in, result.counts.rows_out)
    return rows <= MAX_STREAM_ROWS and size <= _MAX_STREAM_BYTES


def runs_in(result: StepResult) -> Iterator[Run]:
    """A run's line is its position among the step's rows, until it has been through `placed`."""
    given = islice(result.input.rows(), result.counts.rows_in)
    if result.is_stream:
        records = list(given)
        before, after = [row for _, row in records], [row for _, row in result.rows()]
        whole = Run("", before, after, lines=[position for position, _ in records])
        yield from runs_of(Evidence(base="StreamOperator", whole=whole))
        return
    faults = _faults(result)
    made = groupby(zip(result.origins(), result.rows(), strict=True), key=lambda pair: pair[0])
    origin, pairs = next(made, (None, iter(())))
    for position, row in given:
        after = []
        if position == origin:
            after = [record.row for _, record in pairs]
            origin, pairs = next(made, (None, iter(())))
        yield Run("", [row], after, faults.get(position), position)


def placed(result: StepResult, runs: list[Run], file: str) -> list[Run]:
    """With their lines in `file`. A row from anywhere else has a label instead."""
    places = places_of(result.input, {run.line for run in runs if run.line})

    def one(run: Run) -> Run:
        if not run.line:
            return run
        name, line = places[run.line]
        if name == file:
            return replace(run, line=line)
        return replace(run, line=None, label=f"{line:,} of {name}")

    return list(map(one, runs))


def _faults(result: StepResult) -> dict[int, Fault]:
    starts = {name: index * A_FILE for index, name in enumerate(result.input.names)}
    return {
        starts[entry["file"]] + entry["line"]: Fault(
            "raised" if entry["kind"] == "error" else entry["kind"], entry["reason"]
        )
        for entry in result.entries(REJECTS)
        if "row" in entry
    }
