"""Makes one job of what a command was given: jobs, operators, `--set` and `--file`."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from opwright.data.readers import Data, read_rows
from opwright.errors import InputError
from opwright.pipelines.job import JobStep, SavedJob, default_name, is_job, paths_of
from opwright.pipelines.job_file import job_in_file, read_job
from opwright.runner.plan import per_operator
from opwright.storage import StrPath, is_file, require_readable
from opwright.store.saved import open_operator


def job_of(
    given: StrPath | Sequence[StrPath | JobStep],
    options: Mapping[str, Any],
    files: Mapping[str, StrPath],
) -> SavedJob:
    parts = [given] if isinstance(given, str | os.PathLike) else list(given)
    if not parts:
        raise InputError("Give a job, or operators as files or library names, and at least one.")
    if len(parts) == 1 and not isinstance(parts[0], JobStep) and is_job(parts[0]):
        return with_arguments(read_job(parts[0], files), options, files)
    return with_arguments(_joined(parts, files), options, files)


def with_arguments(
    job: SavedJob, options: Mapping[str, Any], files: Mapping[str, StrPath]
) -> SavedJob:
    """NAME goes to every step that takes it; STEP.NAME or NUMBER.NAME to that one."""
    saved, names = [step.saved for step in job.steps], [step.name for step in job.steps]
    own_options = per_operator(next(read_rows([options])).row, saved, names)
    paths = {key: require_readable(Path(path), key) for key, path in files.items()}
    steps = []
    for step, values, more in zip(
        job.steps, own_options, per_operator(paths, saved, names), strict=True
    ):
        given = {*values, *more}
        files_left = {key: path for key, path in step.files.items() if key not in given}
        for key, path in files_left.items():
            require_readable(path, f"{key} of the step {step.name}")
        tables = {key: name for key, name in step.tables.items() if key not in given}
        options = step.options | values
        steps.append(replace(step, options=options, files=files_left | more, tables=tables))
    return replace(job, steps=steps)


def on_data(job: SavedJob, data: Data | None) -> SavedJob:
    """Notes how the data is read, and that the job is to be checked on it, if it has none yet."""
    paths = paths_of(data)
    if not job.data and all(is_file(path) or path.is_dir() for path in paths):
        job = replace(job, data=paths)
    return replace(job, reading=job.reading_for(data))


def reread(job: SavedJob) -> SavedJob:
    """With its steps' code as it is on disk now, and the arguments that it has been given."""
    now = job_in_file(job)
    steps = [
        replace(new, options=old.options, files=new.files | old.files, tables=old.tables)
        for old, new in zip(job.steps, now.steps, strict=True)
    ]
    return replace(now, steps=steps)


def step_using(name: StrPath, job: SavedJob) -> JobStep:
    """A step that could join `job`."""
    operator = open_operator(name)
    use = Path(name) if is_file(Path(name)) else os.fspath(name)
    return JobStep(job.free_name(default_name(use)), use, operator)


def _joined(names: Sequence[StrPath | JobStep], overridden: Iterable[str]) -> SavedJob:
    job = SavedJob([])
    for name in names:
        if isinstance(name, JobStep):
            steps = [name]
        elif is_job(name):
            part = read_job(name, overridden)
            part.require_chain("A chain", "Apply it by itself.")
            steps = part.steps
            job = replace(job, private=job.private or part.private)
            if not job.steps:
                job = replace(job, reading=part.reading)
        else:
            steps = [step_using(name, job)]
        for step in steps:
            step = replace(step, name=job.free_name(step.name), reads=None, entry=None)
            job = replace(job, steps=[*job.steps, step])
    return job
