"""The rows that an operator fails, found by running it over the data or over a rejects file."""

import json
import os
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from opwright.data.readers import DataFile, Record
from opwright.data.sampling import choose_sample
from opwright.errors import InputError
from opwright.operators.contract import Row
from opwright.runner.chunks import RemovedRow
from opwright.runner.job import Job
from opwright.runner.local import run_job
from opwright.runner.outputs import Outputs
from opwright.runner.rejects import is_rejects_file, read_entries
from opwright.runner.summary import ApplyError
from opwright.text import cut, show

MAX_ROWS_KEPT = 40
_MAX_FAULTS, _ENOUGH_FAILURES = 10, 5000


@dataclass(frozen=True)
class Failures:
    # a few that cover the faults and the shapes of them all
    rows: list[Row]
    # what went wrong first; empty when the whole run was clean
    fault: str = ""


def find_failures(job: Job) -> Failures:
    (step,) = job.steps
    if holds_rejects(job):
        rejects = (entry["row"] for entry in own_entries(job.files, step.name))
        # running many rows through a model is for the user to decide on
        if step.uses_model:
            return Failures(_of_varied_shapes(list(islice(rejects, _ENOUGH_FAILURES))))
        job = replace(job, files=[], data=rejects)
    elif step.uses_model:
        return Failures([])
    found: list[RemovedRow] = []

    def rejected(removed: RemovedRow) -> None:
        # a row set aside on purpose, or a broken line, is no fault of the code
        if removed.kind == "error":
            found.append(removed)
        if len(found) == _ENOUGH_FAILURES:
            raise ApplyError(f"Stopped after {_ENOUGH_FAILURES:,} failing rows.")

    stopped = Failures([])
    # rows that are all rejects would stop the run early, and with them what it has to show
    job = replace(job, settings=replace(job.settings, keep_going=not job.files))
    with Path(os.devnull).open("wb") as nowhere:
        try:
            run_job(replace(job, rejected=rejected), Outputs(None, None, None), stream=nowhere)
        except ApplyError as error:
            stopped = Failures(
                [json.loads(error.last_row)] if error.last_row else [], cut(str(error), 2000)
            )
    if not found:
        return stopped
    rows = [json.loads(removed.content) for removed in found]
    first_of_each: dict[Hashable, Row] = {}
    for removed, row in zip(found, rows, strict=True):
        first_of_each.setdefault(removed.signature, row)
    first = list(first_of_each.values())[:_MAX_FAULTS]
    kept = first + [row for row in _of_varied_shapes(rows) if row not in first]
    return Failures(
        kept[:MAX_ROWS_KEPT], f"{found[0].reason}\nThe failing row: {show(rows[0], 600)}"
    )


def holds_rejects(job: Job) -> bool:
    return bool(job.files) and all(map(is_rejects_file, job.files))


def own_entries(files: list[DataFile], name: str) -> Iterator[Row]:
    """This operator's rows: a chain's rejects hold the others' too."""
    # an operator that ran twice in its chain is listed with its step, as "clean (2)". that may
    # also be the name of another file, so it counts only where the plain name is not listed
    ran_once = any(entry.get("operator") == name for entry in _entries_with_rows(files))
    others, found = set(), False
    for entry in _entries_with_rows(files):
        listed_as = name if ran_once else f"{name} ({entry.get('step')})"
        if entry.get("operator") != listed_as:
            others.add(str(entry.get("operator")))
            continue
        found = True
        if entry.get("kind") != "model":
            yield entry
    if others and not found:
        raise InputError(
            f"These rows failed in {cut(', '.join(sorted(others)), 200)}, not in {name}. "
            "Fix that operator, or give the data itself."
        )


def _entries_with_rows(files: list[DataFile]) -> Iterator[Row]:
    for file in files:
        for item in read_entries(file):
            if isinstance(item, Record) and isinstance(item.row.get("row"), dict):
                yield item.row


def source_of_rejects(job: Job) -> DataFile | None:
    """The file that the rejected rows came from, if they came straight from it."""
    entry = next(own_entries(job.files, job.steps[0].name), {}) if holds_rejects(job) else {}
    if entry.get("step") != 1:
        return None
    given = Path(str(entry.get("file")))
    places = (given, Path(job.files[0]).parent / given.name)
    return next((DataFile(path) for path in places if path.is_file()), None)


def _of_varied_shapes(rows: list[Row]) -> list[Row]:
    return choose_sample(Record(0, row) for row in rows).telling[:MAX_ROWS_KEPT]
