"""The rows that an operator fails: read from a rejects file, or found by running it."""

import json
import os
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from opwright.data.readers import DataFile, Record, list_files
from opwright.data.sampling import choose_sample
from opwright.operators.contract import Row
from opwright.runner.job import Job
from opwright.runner.local import run_job
from opwright.runner.outputs import Outputs
from opwright.runner.rejects import is_rejects_file, read_entries
from opwright.runner.summary import ApplyError

MAX_ROWS_KEPT = 40
_MAX_REASONS = 10


@dataclass(frozen=True)
class Failures:
    # a few that cover the reasons and the shapes of them all
    rows: list[Row]
    # the file that they came from, whose other rows show what the operator must go on doing
    source: DataFile | None = None


def find_failures(job: Job) -> Failures:
    (link,) = job.links
    if job.files and all(map(is_rejects_file, job.files)):
        return _from_rejects(job.files, link.name)
    # running the whole data through a model is for the user to decide on
    if link.uses_model:
        return Failures([])
    with tempfile.TemporaryDirectory() as folder, Path(os.devnull).open("wb") as nowhere:
        rejects = Path(folder, "rejects.jsonl")
        try:
            run_job(job, Outputs(None, rejects, None), stream=nowhere)
        except ApplyError as error:
            # it fails on nearly everything, which a sample will show, or it is a stream
            return Failures([json.loads(error.last_row)] if error.last_row else [])
        return _from_rejects(list_files(rejects) if rejects.exists() else [], link.name)


def _from_rejects(files: list[DataFile], name: str) -> Failures:
    by_reason: dict[str, Row] = {}
    sources: list[Path] = []

    def entries() -> Iterator[Row]:
        found = (
            item.row for file in files for item in read_entries(file) if isinstance(item, Record)
        )
        # a row that the model's service failed is no fault of the code
        return (e for e in found if e.get("kind") != "model" and isinstance(e.get("row"), dict))

    def own(entry: Row) -> bool:
        return str(entry.get("operator")).partition(" (")[0] == name

    # a chain's rejects hold other operators' rows; but an operator may have been renamed since
    in_chain = len({entry.get("operator") for entry in entries()}) > 1

    def rows() -> Iterator[Record]:
        for entry in filter(own, entries()) if in_chain else entries():
            reason = str(entry.get("reason"))
            if len(by_reason) < _MAX_REASONS and not any(r[:30] == reason[:30] for r in by_reason):
                by_reason[reason] = entry["row"]
            if not sources and entry.get("step") == 1:
                name_given = str(entry.get("file"))
                sources.extend([Path(name_given), Path(files[0]).parent / Path(name_given).name])
            yield Record(0, entry["row"])

    sample = choose_sample(rows())
    kept = [*by_reason.values(), *(row for row in sample.telling if row not in by_reason.values())]
    source = next((DataFile(path) for path in sources if path.is_file()), None)
    return Failures(kept[:MAX_ROWS_KEPT], source)
