"""The rows that an operator fails, found by running it over the data or over a rejects file."""

import json
import os
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from opwright.checking.wording import leading_fields
from opwright.data.readers import Record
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
    # running many rows through a model is for the user to decide on
    if job.uses_model():
        return Failures(varied_rejects(job))
    if holds_rejects(job):
        job = replace(job, files=[], data=(entry["row"] for entry in _own_entries(job)))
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
    named = leading_fields(job.steps[found[0].operator].program, "", rows[:1])
    fault = f"{found[0].reason}\nThe failing row: {show(rows[0], 600, named)}"
    return Failures(kept[:MAX_ROWS_KEPT], fault)


def holds_rejects(job: Job) -> bool:
    return bool(job.files) and all(map(is_rejects_file, job.files))


def varied_rejects(job: Job) -> list[Row]:
    rejects = islice(_own_entries(job), _ENOUGH_FAILURES)
    return _of_varied_shapes([entry["row"] for entry in rejects])


def source_of_rejects(job: Job) -> Path | None:
    """The file that the rejected rows came from, if they came straight from it."""
    entry = next(_own_entries(job), {})
    if entry.get("step") != 1:
        return None
    given = Path(str(entry.get("file")))
    return next(filter(Path.is_file, (given, job.files[0].path.parent / given.name)), None)


def _own_entries(job: Job) -> Iterator[Row]:
    """This operator's rejects: those of a chain hold the others' too."""
    name = job.steps[0].name
    # an operator that ran twice in its chain is listed with its step, as "clean (2)". that may
    # also be the name of another file, so it counts only where the plain name is not listed
    ran_once = any(entry.get("operator") == name for entry in _entries(job))
    others, found = set(), False
    for entry in _entries(job):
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


def _entries(job: Job) -> Iterator[Row]:
    for file in job.files if holds_rejects(job) else ():
        for item in read_entries(file):
            if isinstance(item, Record) and isinstance(item.row.get("row"), dict):
                yield item.row


def _of_varied_shapes(rows: list[Row]) -> list[Row]:
    return choose_sample(Record(0, row) for row in rows).telling[:MAX_ROWS_KEPT]
