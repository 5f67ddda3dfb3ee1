"""The task file: requests as a user would give them, each with cases that the writer never sees."""

import difflib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from opwright.data.examples import Example, read_examples
from opwright.data.files import DataFile
from opwright.data.json_files import is_lines
from opwright.data.readers import list_files, read_rows
from opwright.data.streams import open_source
from opwright.errors import InputError
from opwright.operators.contract import Row
from opwright.storage import StrPath, checksum, require_readable
from opwright.target import bounded_target
from opwright.text import digest, encodable, show

_REQUIRED = ("id", "task", "examples", "hidden")
_REQUIRED_OF_A_JOB = ("id", "task", "data", "expect")
_OPTIONAL = ("samples", "solution")


@dataclass(frozen=True)
class JobFiles:
    """For a task that is a whole job. The planner never sees `expect`."""

    data: Path
    expect: Path
    files: dict[str, Path]
    ordered: bool


@dataclass(frozen=True)
class Task:
    id: str
    target: str
    examples: list[Example]
    samples: list[Row]
    hidden: list[Example]
    solution: str
    # the file and line, for messages
    place: str
    job: JobFiles | None = None

    @property
    def digest(self) -> str:
        if job := self.job:
            paths = (job.data, job.expect, *job.files.values())
            return digest(self.target, list(job.files), job.ordered, list(map(checksum, paths)))
        cases = [[case.model_dump() for case in part] for part in (self.examples, self.hidden)]
        return digest(self.target, cases, self.samples, self.solution)


def read_tasks(path: StrPath) -> list[Task]:
    tasks: dict[str, Task] = {}
    for file in list_files(path):
        records = list(read_rows(file))
        unit = _unit(file)
        for number, fields in records:
            place = f"{file}, {unit} {number}"
            try:
                is_job = "expect" in fields and "hidden" not in fields
                task = (
                    _job_task(fields, place, file.path.parent) if is_job else _task(fields, place)
                )
            except InputError as error:
                raise InputError(f"{place}: {error}") from None
            if first := tasks.get(task.id):
                raise InputError(
                    f"{place}: the id {show(task.id, 80)} is taken by {first.place}. "
                    "Give each task its own."
                )
            tasks[task.id] = task
    if not tasks:
        raise InputError(f"{path} holds no tasks. Give one JSON object a line.")
    return list(tasks.values())


def pick(tasks: list[Task], ids: Sequence[str]) -> list[Task]:
    """Those with these ids, in the file's order; all of them if there is no id."""
    known = [task.id for task in tasks]
    for wanted in ids:
        if wanted not in known:
            near = difflib.get_close_matches(wanted, known, 3, 0)
            raise InputError(f"No task has the id {show(wanted, 80)}. The nearest: {show(near)}.")
    return [task for task in tasks if not ids or task.id in ids]


def _unit(file: DataFile) -> str:
    # a pipe cannot be read a second time
    if file.is_stdin or not file.path.is_file():
        return "task"
    with open_source(file) as source:
        return "line" if is_lines(source) else "item"


def _task(fields: Row, place: str) -> Task:
    if missing := [name for name in _REQUIRED if name not in fields]:
        raise InputError(f"it lacks {show(missing)}. A task needs {show(list(_REQUIRED))}.")
    # other fields are the author's own notes, but a misspelling must not silently lose the samples
    for name in fields:
        for meant in difflib.get_close_matches(name.strip().lower(), _OPTIONAL, 1, 0.85):
            if meant not in fields:
                raise InputError(f'it has the field {show(name, 80)}. Call that "{meant}".')
    if type(fields["id"]) is int:
        fields = fields | {"id": str(fields["id"])}
    examples, hidden = _cases(fields, "examples"), _cases(fields, "hidden")
    if not hidden:
        raise InputError('"hidden" is empty. Give at least one case to score the operator on.')
    return Task(
        id=_text(fields, "id").strip(),
        target=bounded_target(_text(fields, "task")),
        examples=examples,
        samples=_objects(fields, "samples"),
        hidden=hidden,
        solution="" if fields.get("solution") in (None, "") else _text(fields, "solution"),
        place=place,
    )


def _job_task(fields: Row, place: str, folder: Path) -> Task:
    if missing := [name for name in _REQUIRED_OF_A_JOB if name not in fields]:
        raise InputError(f"it lacks {show(missing)}. A job needs {show(list(_REQUIRED_OF_A_JOB))}.")
    tables = fields.get("files") or {}
    if not isinstance(tables, dict):
        raise InputError(f'"files" is {show(tables, 60)}. Give an object of names and paths.')

    def file(holder: Row, name: str) -> Path:
        return require_readable(folder / _text(holder, name), name)

    files = {name: file(tables, name) for name in tables}
    job = JobFiles(file(fields, "data"), file(fields, "expect"), files, bool(fields.get("ordered")))
    name = _text({"id": str(fields["id"])}, "id").strip()
    return Task(name, _text(fields, "task"), [], [], [], "", place, job)


def _text(fields: Row, name: str) -> str:
    value = fields[name]
    if not isinstance(value, str) or not value.strip():
        raise InputError(f'"{name}" is {show(value, 60)}. Give text that is not blank.')
    return encodable(value)


def _objects(fields: Row, name: str) -> list[Row]:
    value = [] if fields.get(name) is None else fields[name]
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise InputError(f'"{name}" is {show(value, 60)}. Give a list of objects.')
    return value


def _cases(fields: Row, name: str) -> list[Example]:
    items = _objects(fields, name)
    try:
        return read_examples(items)
    except InputError as error:
        raise InputError(f'in "{name}": {error}') from None
