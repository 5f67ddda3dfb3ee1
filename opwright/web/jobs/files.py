"""A job's files in the folder. It is read only if every path that it names is there too."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from opwright.code.naming import name_from
from opwright.errors import InputError
from opwright.pipelines.confining import confined
from opwright.pipelines.folders import looks_like_a_job
from opwright.pipelines.job import SavedJob, is_job
from opwright.pipelines.job_file import read_job
from opwright.pipelines.planning import draft_of
from opwright.pipelines.saving import STEPS_FOLDER
from opwright.storage import is_file
from opwright.store.saved import notes_path
from opwright.web import folder

_DRAFT = ".draft"


@dataclass(frozen=True)
class ListedJob:
    path: Path
    # None where `problem` says why it cannot be read
    job: SavedJob | None
    problem: str = ""

    @property
    def is_draft(self) -> bool:
        return not is_file(self.path)


def job_path(name: str | Path) -> Path:
    path = folder.inside(name)
    if not is_job(path) or path.stem.endswith(_DRAFT):
        raise InputError(f"{path} cannot name a job. Give a name like clean.yaml.")
    folder.require_no_links(draft_of(path))
    # new steps are written there
    folder.inside(path.parent / STEPS_FOLDER)
    return path


def new_path(name: str, target: str, at_work: set[Path]) -> Path:
    """The name that the user has given, or else one after the request."""

    def is_free(path: Path) -> bool:
        return path not in at_work and not any(map(os.path.lexists, (path, draft_of(path))))

    if not name:
        stem = re.sub(r"(?<=.)(?=[A-Z])", "_", name_from(target)).lower() or "job"
        return job_path(next(filter(is_free, folder.names_like(f"{stem}.yaml"))))
    if not is_free(path := job_path(name)):
        raise InputError(f"There is a job {path} already. Choose another name.")
    return path


def exists(path: Path) -> bool:
    return is_file(path) or is_file(draft_of(path))


def read(path: Path) -> SavedJob:
    """The job, or its draft if the plan has not been finished."""
    if not exists(path):
        raise InputError(f"There is no job {path} in the folder.")
    with confined(folder.inside):
        return read_job(job_path(path) if is_file(path) else draft_of(job_path(path)))


def listed(path: Path) -> ListedJob:
    try:
        return ListedJob(path, read(path))
    except InputError as error:
        return ListedJob(path, None, str(error))


def among(files: list[Path]) -> list[Path]:
    """A draft goes by its job's name."""
    found = (path for path in files if is_job(path) and looks_like_a_job(path))
    named = (path.with_name(path.stem.removesuffix(_DRAFT) + path.suffix) for path in found)
    return list(dict.fromkeys(named))


def code_files(job: SavedJob) -> list[Path]:
    """Those of its own operators, and their notes."""
    own = [step.use for step in job.steps if isinstance(step.use, Path)]
    return list(dict.fromkeys(file for path in own for file in (path, notes_path(path))))


def side_files(job: SavedJob) -> list[Path]:
    named = [job.expect]
    for step in job.steps:
        named += step.files.values()
        named += step.operator.file_paths.values() if step.operator else []
        named += [step.reads] if isinstance(step.reads, Path) else []
    return [path for path in named if path]
