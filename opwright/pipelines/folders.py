"""The jobs and operators in a folder."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from opwright.data.readers import open_text
from opwright.errors import InputError
from opwright.pipelines.job import JobStep, SavedJob, is_job
from opwright.pipelines.job_file import read_job
from opwright.storage import is_file
from opwright.store.saved import SavedOperator, notes_path

# other programs keep YAML files too. A job with a mistake in it must still be found
_MARKS = (
    r"""^\{?\s*["']?(version|steps)["']?\s*:""",
    r"""[-{,\s]\s*["']?use["']?\s*:|^version: *1 *$[\s\S]*^steps:""",
)
_PRIVATE = r"""(?i)\bprivate["']?\s*:\s*true"""


def jobs_in(folder: Path) -> list[Path]:
    return [file for file in _files(folder) if is_job(file) and looks_like_a_job(file)]


def checkable_in(folder: Path) -> list[Path]:
    """Its jobs, and then the operators with notes that none of those uses."""
    jobs, used = jobs_in(folder), set()
    for file in jobs:
        with suppress(InputError):
            used |= {Path(step.use).resolve() for step in read_job(file).steps}
    operators = (f for f in _files(folder) if f.suffix == ".py" and is_file(notes_path(f)))
    return jobs + [file for file in operators if file.resolve() not in used]


def steps_using(saved: SavedOperator) -> list[tuple[SavedJob, JobStep]]:
    """Of the jobs in the operator's folder, in the one above that, and in the working folder."""
    if not saved.path:
        return []
    path, uses = saved.path.resolve(), list[tuple[SavedJob, JobStep]]()
    folders = dict.fromkeys([*path.parents[:2], Path.cwd()])
    for file in (file for folder in folders for file in folder.glob("*.[yY]*") if is_job(file)):
        text = _start_of(file)
        if saved.path.name in text and _has_marks(text):
            try:
                job = read_job(file)
            except InputError:
                # a mistake in a job must not end its privacy, and any step may come before this one
                steps = [JobStep("unknown"), JobStep("step", path, saved)]
                job = SavedJob(steps, private=bool(re.search(_PRIVATE, text)))
            uses += [(job, step) for step in job.steps if Path(step.use).resolve() == path]
    return uses


def _files(folder: Path) -> Iterator[Path]:
    """Without drafts and hidden folders."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (Path(parent, name) for name in sorted(names) if ".draft." not in name)


def looks_like_a_job(file: Path) -> bool:
    return _has_marks(_start_of(file))


def _has_marks(text: str) -> bool:
    return all(re.search(mark, text, re.M) for mark in _MARKS)


def _start_of(file: Path) -> str:
    with suppress(InputError), open_text(file) as stream:
        return stream.read(1 << 20)
    return ""
