"""What a draft's steps were planned with, beside the request. A comment in the draft says."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from opwright.commands.setup import Setup
from opwright.pipelines.job import SavedJob, paths_of
from opwright.pipelines.job_file import read_job
from opwright.storage import write_atomically
from opwright.text import canonical, digest

_NOTE = re.compile(rb"# planned with the inputs (\w+)\r?\n")


class Inputs(NamedTuple):
    digest: str
    files: set[Path]


def inputs_of(job: SavedJob, setup: Setup, language: str, draft: Path) -> Inputs:
    """Files go by their paths, so that mending a row costs no finished step."""

    def named(path: Path) -> str:
        return os.path.relpath(path, draft.parent)

    data, tables = paths_of(setup.data), {name: Path(path) for name, path in setup.files.items()}
    paths = [[*map(named, data)], {name: named(path) for name, path in tables.items()}]
    return Inputs(
        digest(canonical([paths, job.reading, setup.options, language]))[:16],
        {path.resolve() for path in (*data, *tables.values())},
    )


def note_inputs(draft: Path, inputs: Inputs) -> None:
    note = f"# planned with the inputs {inputs.digest}\n"
    write_atomically(draft, note.encode() + draft.read_bytes())


def without_inputs(draft: Path) -> bytes:
    return _NOTE.sub(b"", draft.read_bytes(), count=1)


def was_planned_with(draft: Path, inputs: Inputs) -> bool:
    if note := _NOTE.search(draft.read_bytes()):
        return note[1].decode() == inputs.digest
    # one without the comment must at least name no other file
    job = read_job(draft)
    named = [*job.data, *(path for s in job.steps for path in (s.reads, *s.files.values()))]
    return all(path.resolve() in inputs.files for path in named if isinstance(path, Path))
