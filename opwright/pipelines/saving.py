"""Writes a job's file and its steps' files. What a person wrote there, comments too, is kept."""

import itertools
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from opwright.errors import InputError
from opwright.models.activity import listener
from opwright.pipelines.job import JobStep, SavedJob, default_name, is_job
from opwright.pipelines.job_file import FORMAT_VERSION, job_in_file, may_name, read_fields
from opwright.storage import require_writable, write_atomically
from opwright.store.notes import Notes, back_up, notes_of, save_operator
from opwright.store.saved import notes_path, open_operator

STEPS_FOLDER = "steps"


def require_job_path(path: Path) -> Path:
    require_writable(path)
    if not is_job(path):
        raise InputError(f"A job is a YAML file, so {path} must end in .yaml.")
    return path


def require_nameable(job_path: Path, file: Path) -> None:
    if not may_name(job_path, file):
        raise InputError(
            f"A job cannot name {file}, which is hidden, or outside this project and no data "
            "file. Copy it beside the job, and give the copy."
        )


def save_job(job: SavedJob, path: Path | None = None) -> SavedJob:
    """To its own file, or as a new one at `path`. Returns it as it then reads."""
    # ruamel is slow to import, and most commands write no job
    from opwright.pipelines.job_text import changed_text, new_text

    destination = require_job_path(path or _file_of(job))
    job = _fit_to_share(job, destination)
    fields = _job_fields(job, destination.parent)
    if path:
        replace_job_file(path, new_text(fields).encode())
    else:
        before = _job_fields(job_in_file(job), destination.parent)
        entries = [step.entry for step in job.steps]
        text = changed_text(read_fields(destination)[1], before, fields, entries)
        write_atomically(destination, text)
    return job_in_file(replace(job, path=destination))


def replace_job_file(path: Path, content: bytes) -> None:
    if path.exists() and path.read_bytes() != content:
        listener.get().notice(f"The earlier {path} is in {back_up(path)}.")
    write_atomically(path, content)


def save_step(job_path: Path, step: JobStep, notes: Notes, may_share: bool = True) -> JobStep:
    """As a new file in the job's folder of steps. The job supplies its data and its files.

    With `may_share`, a file there that holds the very same serves instead.
    """
    folder, stem = job_path.parent / STEPS_FOLDER, re.sub(r"\W+", "_", step.name).strip("_")
    code, notes = step.saved.source, notes.model_copy(update={"data": None, "files": {}})
    for number in itertools.count(1):
        path = folder / f"{stem or 'step'}{f'_{number}' if number > 1 else ''}.py"
        if not path.exists() and not notes_path(path).exists():
            save_operator(path, code, notes)
            break
        if may_share and path.exists() and _holds(path, code, notes):
            break
    return replace(step, use=path, operator=open_operator(path), method="")


def delete_step_file(path: Path) -> None:
    path.unlink(missing_ok=True)
    notes_path(path).unlink(missing_ok=True)
    # the folder goes too if that has left it empty
    with suppress(OSError):
        path.parent.rmdir()


@contextmanager
def editable(job: SavedJob, step: JobStep) -> Iterator[Path]:
    """A file for `fix` or `review` to change, which no other step of the job uses.

    A step that has no such file gets a copy, and keeps that if it changes.
    """
    is_copy = step.is_library or [other.use for other in job.steps].count(step.use) > 1
    own = _copied(step, _file_of(job), may_share=False) if is_copy else step
    path, notes = Path(own.use), notes_of(own.saved)
    try:
        yield path
    finally:
        now = open_operator(path)
        # they were saved with what the job gave the step, which is the job's to give
        supplied = {name: getattr(notes, name) for name in ("options", "data", "files", "lines")}
        kept = notes_of(now).model_copy(update=supplied)
        if now.stored != own.saved.stored:
            save_operator(path, now.source, kept)
        if is_copy and (now.source, kept) == (own.saved.source, notes):
            delete_step_file(path)
        elif is_copy:
            _point_to(path, job_in_file(job), step.name)


def _point_to(path: Path, job: SavedJob, name: str) -> None:
    """The copy's notes hold the step's request from now on."""
    step = job.step(name)
    files = step.saved.file_paths | step.files
    save_job(job.with_step(replace(step, use=path, target="", files=files)))


def _file_of(job: SavedJob) -> Path:
    if not job.path:
        raise InputError("This needs a job that is saved in a file. Save it with --save-job.")
    return job.path


def _holds(path: Path, code: str, notes: Notes) -> bool:
    saved = open_operator(path)
    same = {"target", "examples", "options", "regressions", "set_aside", "private"}
    return saved.source == code and notes_of(saved).model_dump(include=same) == notes.model_dump(
        include=same
    )


def _copied(step: JobStep, job_path: Path, may_share: bool = True) -> JobStep:
    notes = notes_of(step.saved).model_copy(update={"target": step.description, "lines": {}})
    copy = save_step(job_path, step, notes, may_share)
    return replace(copy, files=step.saved.file_paths | step.files)


def _fit_to_share(job: SavedJob, path: Path) -> SavedJob:
    """As a colleague can read it from `path`, who has the built-in library but not the user's."""
    steps = []
    for step in job.steps:
        is_own = step.operator and step.is_library and step.operator.path and step.entry is None
        steps.append(_copied(step, path) if is_own else step)
        for file in (step.reads, *steps[-1].files.values()):
            if isinstance(file, Path):
                require_nameable(path, file)
    # the job runs without these
    data = job.data if all(may_name(path, file) for file in job.data) else ()
    expect = job.expect if data and job.expect and may_name(path, job.expect) else None
    return replace(job, steps=steps, data=data, expect=expect)


def _relative(path: Path, folder: Path) -> str:
    """A link such as latest.csv stays one, so that the job follows it next month."""
    name = os.path.relpath(path, folder)
    if (folder / name).resolve() != path.resolve():
        name = os.path.relpath(path.resolve(), folder.resolve())
    return Path(name).as_posix()


def _job_fields(job: SavedJob, folder: Path) -> dict[str, Any]:
    def relative(path: Path | None) -> str:
        return _relative(path, folder) if path else ""

    steps = []
    for position, step in enumerate(job.steps):
        unnamed = replace(job, steps=job.steps[:position]).free_name(default_name(step.use))
        fields = {
            "use": relative(step.use) if isinstance(step.use, Path) else step.use,
            "name": "" if step.use and step.name == unnamed else step.name,
            "target": step.target,
            "method": step.method,
            "from": step.reads if isinstance(step.reads, str) else "",
            "data": relative(step.reads) if isinstance(step.reads, Path) else "",
            "set": step.options,
            "files": {name: relative(path) for name, path in step.files.items()},
            "tables": step.tables,
        }
        steps.append({name: value for name, value in fields.items() if value})
    whole = {
        "version": FORMAT_VERSION,
        "target": job.target,
        "private": job.private,
        "data": relative(*job.data) if len(job.data) == 1 else [*map(relative, job.data)],
        "read": job.reading,
        "expect": relative(job.expect),
        "ordered": job.ordered,
        "steps": steps,
        "outputs": job.outputs,
        "examples": job.examples,
    }
    return {name: value for name, value in whole.items() if value}
