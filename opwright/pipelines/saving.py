"""Writes a job's file and its steps' files. What a person wrote there, comments too, is kept."""

import io
import itertools
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap
from ruamel.yaml.scalarstring import LiteralScalarString

from opwright.errors import InputError
from opwright.models.activity import listener
from opwright.pipelines.job import JobStep, SavedJob, default_name, is_job
from opwright.pipelines.job_file import FORMAT_VERSION, job_in_file, read_fields
from opwright.storage import require_writable, write_atomically
from opwright.store.notes import Notes, back_up, notes_of, save_operator
from opwright.store.saved import notes_path, open_operator

STEPS_FOLDER = "steps"


def require_job_path(path: Path) -> Path:
    require_writable(path)
    if not is_job(path):
        raise InputError(f"A job is a YAML file, so {path} must end in .yaml.")
    return path


def save_job(job: SavedJob, path: Path | None = None) -> SavedJob:
    """To its own file, or as a new one at `path`. Returns it as it then reads."""
    destination = require_job_path(path or _file_of(job))
    job = replace(job, steps=[_travelling(step, destination) for step in job.steps])
    fields = _job_fields(job, destination.parent)
    writer = YAML()
    writer.indent(mapping=2, sequence=4, offset=2)
    writer.width, writer.preserve_quotes = 100, True
    document: Any = CommentedMap()
    before: dict[str, Any] = {}
    if not path:
        before, text = read_fields(destination)
        document = writer.load(text)
    entries = []
    for step, new in zip(job.steps, fields["steps"], strict=True):
        if before and step.entry is not None:
            entries.append(
                _updated(document["steps"][step.entry], before["steps"][step.entry], new)
            )
        else:
            entries.append(_updated(CommentedMap(), {}, new))
    if [step.entry for step in job.steps] == list(range(len(before.get("steps", ())))):
        # a new list would lose the comments above its first item
        fields["steps"] = before["steps"]
    else:
        fields["steps"] = entries
    written = io.StringIO()
    writer.dump(_updated(document, before, fields), written)
    if path and path.exists() and path.read_bytes() != written.getvalue().encode():
        listener.get().notice(f"The earlier {path} is in {back_up(path)}.")
    write_atomically(destination, written.getvalue())
    return job_in_file(replace(job, path=destination))


def save_step(job_path: Path, step: JobStep, notes: Notes) -> JobStep:
    """As a new file in the job's folder of steps. The job supplies its data and its files."""
    folder, stem = job_path.parent / STEPS_FOLDER, re.sub(r"\W+", "_", step.name).strip("_")
    code, notes = step.saved.source, notes.model_copy(update={"data": None, "files": {}})
    for number in itertools.count(1):
        path = folder / f"{stem or 'step'}{f'_{number}' if number > 1 else ''}.py"
        if not path.exists() and not notes_path(path).exists():
            save_operator(path, code, notes)
            break
        if path.exists() and _holds(path, code, notes):
            break
    return replace(step, use=path, operator=open_operator(path), method="")


@contextmanager
def editable(job: SavedJob, step: JobStep) -> Iterator[Path]:
    """A file for `fix` or `review` to change. A library step gets a copy, kept if it changes."""
    own = _copied(step, _file_of(job)) if step.is_library else step
    path, notes = Path(own.use), notes_of(own.saved)
    try:
        yield path
    finally:
        now = open_operator(path)
        # they were saved with what the job gave the step, which is the job's to give
        supplied = {name: getattr(notes, name) for name in ("options", "data", "files")}
        kept = notes_of(now).model_copy(update=supplied | {"lines": {}})
        if now.stored != own.saved.stored:
            save_operator(path, now.source, kept)
        if step.is_library and (now.source, kept) != (own.saved.source, notes):
            save_job(job_in_file(job).with_step(replace(own, target="", **_saved(job, step))))
        elif step.is_library and not _is_used(path, job):
            path.unlink()
            notes_path(path).unlink()


def _saved(job: SavedJob, step: JobStep) -> dict[str, Any]:
    """Its arguments as the file has them, without those of --set and --file."""
    in_file = job_in_file(job).step(step.name)
    return {"options": in_file.options, "files": step.saved.file_paths | in_file.files}


def _is_used(path: Path, job: SavedJob) -> bool:
    return any(step.use == path for step in job.steps)


def _file_of(job: SavedJob) -> Path:
    if not job.path:
        raise InputError("This needs a job that is saved in a file. Save it with --save-job.")
    return job.path


def _holds(path: Path, code: str, notes: Notes) -> bool:
    saved = open_operator(path)
    same = {"target", "examples", "options", "regressions", "set_aside"}
    return saved.source == code and notes_of(saved).model_dump(include=same) == notes.model_dump(
        include=same
    )


def _copied(step: JobStep, job_path: Path) -> JobStep:
    notes = notes_of(step.saved).model_copy(update={"target": step.description})
    copy = save_step(job_path, step, notes)
    return replace(copy, files=step.saved.file_paths | step.files)


def _travelling(step: JobStep, job_path: Path) -> JobStep:
    """A colleague has the built-in library, but not the user's own."""
    is_own = step.operator and step.is_library and step.operator.path
    return _copied(step, job_path) if is_own and step.entry is None else step


def _job_fields(job: SavedJob, folder: Path) -> dict[str, Any]:
    def relative(path: Path | None) -> str:
        return Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix() if path else ""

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
        "data": relative(job.data),
        "read": job.reading,
        "expect": relative(job.expect),
        "ordered": job.ordered,
        "steps": steps,
        "outputs": job.outputs,
        "examples": job.examples,
    }
    return {name: value for name, value in whole.items() if value}


def _updated(mapping: Any, before: dict[str, Any], after: dict[str, Any]) -> Any:
    """Touches only the values that have changed."""
    for name in before.keys() - after.keys():
        mapping.pop(name, None)
    for name, value in after.items():
        if name in before and repr(value) == repr(before[name]):
            continue
        is_prose = isinstance(value, str) and "\n" in value and " \n" not in value
        if is_prose and value.replace("\n", "").isprintable() and value == value.strip():
            value = LiteralScalarString(value)
        mapping[name] = value
    return mapping
