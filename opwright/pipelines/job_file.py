"""Reads a job's file. A mistake is reported with its line and the nearest right name."""

import difflib
import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

import yaml

from opwright.code.arguments import argument_names, takes_argument
from opwright.data.examples import read_answers_by_step
from opwright.data.files import extension
from opwright.data.formats import BY_EXTENSION
from opwright.data.yaml_text import JsonLikeLoader, read_yaml
from opwright.errors import InputError
from opwright.pipelines.confining import allowed, open_allowed
from opwright.pipelines.job import DATA, JobStep, SavedJob, default_name, is_job, nearest
from opwright.storage import StrPath, is_file
from opwright.text import printable, show

FORMAT_VERSION = 1
SCHEMA = Path(__file__).with_name("job.schema.json")
_TYPES = {
    "object": "names with values, as in {name: value}",
    "array": "a list, with a dash before each item",
    "string": "text",
    "boolean": "true or false",
}

# keys and indexes from the top of the file
Place = Sequence[str | int]


def read_job(path: StrPath, overridden: Iterable[str] = ()) -> SavedJob:
    """`overridden` are the arguments that a command gives, whose files need not be there."""
    return _Reader(Path(path), overridden).job()


def job_in_file(job: SavedJob) -> SavedJob:
    """As its file has it now, without what a command has given it."""
    assert job.path
    return read_job(job.path, [name for step in job.steps for name in step.files])


def may_name(job_path: Path, file: Path) -> bool:
    """A job can come from someone else, and must not hand its operators just any file."""
    real, folder = Path(os.path.realpath(file)), job_path.resolve().parent
    below = real.relative_to(os.path.commonpath([real, folder]))
    is_hidden = any(part.startswith(".") for part in below.parts)
    is_near = real.is_relative_to(folder) or real.is_relative_to(Path.cwd())
    is_data = extension(real) in BY_EXTENSION or os.path.isdir(real)  # noqa: PTH112
    return not is_hidden and (is_near or is_data)


def read_fields(path: Path) -> tuple[Any, str]:
    """What the file holds, unchecked, and its text."""
    documents, text = read_yaml(path, "Move large values to files.")
    if len(documents) != 1:
        raise InputError(f"{path} must hold one job, and has {len(documents)} YAML documents.")
    return documents[0], text


class _Reader:
    def __init__(self, path: Path, overridden: Iterable[str]) -> None:
        self._path, self._overridden = path, {name.rpartition(".")[2] for name in overridden}
        self._fields, self._text = read_fields(path)

    def job(self) -> SavedJob:
        self._require_schema()
        fields = self._fields
        job = SavedJob(
            [],
            self._path,
            fields.get("target", ""),
            data=self._data(fields.get("data", [])),
            expect=self._file(["expect"], fields.get("expect")),
            ordered=fields.get("ordered", False),
            examples=fields.get("examples", []),
            reading=fields.get("read", {}),
            private=fields.get("private", False),
        )
        if job.expect and not job.data:
            self._fail(["expect"], "`expect` is the result wanted of `data`. Name that file too.")
        with self._located(["read"]):
            job.to_read(self._path)
        for entry, given in enumerate(fields["steps"]):
            job = replace(job, steps=[*job.steps, self._step(job, entry, given)])
        with self._located(["examples"]):
            for step, _ in read_answers_by_step(job.examples):
                if step is not None:
                    job.step(str(step))
        if job.expect and fields.get("outputs"):
            self._fail(["expect"], "`expect` is about one output, and this job has named ones.")
        for name, step in fields.get("outputs", {}).items():
            if not re.fullmatch(r"[\w-]{1,60}", str(name)):
                self._fail(["outputs", name], "An output's name takes letters, digits, _ and -.")
            self._require_step(["outputs", name], step, job)
        return replace(job, outputs={str(k): v for k, v in fields.get("outputs", {}).items()})

    def _data(self, given: str | list[str]) -> tuple[Path, ...]:
        names = [given] if isinstance(given, str) else given
        files = (self._file(["data", index], name) for index, name in enumerate(names))
        return tuple(filter(None, files))

    def _step(self, earlier: SavedJob, entry: int, given: dict[str, Any]) -> JobStep:
        at: list[str | int] = ["steps", entry]
        if "use" not in given and "target" not in given:
            self._fail(at, "A step needs `use`: a library name, or an operator's file.")
        use = self._use([*at, "use"], given.get("use", ""))
        if isinstance(use, Path):
            self._require_file([*at, "use"], use, given["use"])
        with self._located([*at, "use"]):
            operator = open_allowed(use) if use else None
        name = given.get("name") or earlier.free_name(default_name(use) or "step")
        if name != earlier.free_name(name):
            self._fail([*at, "name"], f"The name {name} is taken. Give each step its own.")
        for part in ("set", "files", "tables"):
            for key in given.get(part, {}):
                if operator and not takes_argument(operator.source, str(key)):
                    hint = nearest(key, argument_names(operator.source) or [])
                    self._fail([*at, part, key], f"{name} takes no {show(key, 80)}. {hint}")
        for key, step in given.get("tables", {}).items():
            self._require_step([*at, "tables", key], step, earlier)
        if "from" in given and "data" in given:
            self._fail([*at, "data"], "A step reads either `from` a step or `data`. Remove one.")
        if given.get("from", DATA) != DATA:
            self._require_step([*at, "from"], given["from"], earlier)
        files = {k: self._file([*at, "files", k], v) for k, v in given.get("files", {}).items()}
        for key, file in files.items():
            if file and key not in self._overridden:
                self._require_file([*at, "files", key], file, given["files"][key])
        return JobStep(
            name,
            use,
            operator,
            given.get("target", ""),
            given.get("method", ""),
            given.get("set", {}),
            {key: file for key, file in files.items() if file},
            given.get("tables", {}),
            self._file([*at, "data"], given.get("data")) or given.get("from"),
            entry,
        )

    def _use(self, at: Place, use: str) -> str | Path:
        """A bare name is the library's, whatever files lie about."""
        if is_job(use):
            self._fail(at, "A step uses one operator, not a job. Copy that job's steps here.")
        return self._beside(use) if "." in use or "/" in use else use

    def _file(self, at: Place, name: str | None) -> Path | None:
        if name is None:
            return None
        if "\0" in name:
            self._fail(at, "That is not a path.")
        file = self._beside(name)
        if not may_name(self._path, file):
            self._fail(
                at,
                f"{name} is hidden, or outside this project and no data file. Move it beside the "
                "job, or take it out of the job and give it yourself, with --file NAME=PATH.",
            )
        return file

    def _require_file(self, at: Place, file: Path, name: str) -> None:
        if not is_file(file):
            others = (str(Path(name).with_name(other.name)) for other in file.parent.glob("[!.]*"))
            near = difflib.get_close_matches(name, others, 1)
            hint = f"Did you mean {near[0]}?" if near else "Paths are relative to the job."
            self._fail(at, f"There is no file {name}. {hint}")

    def _beside(self, name: str) -> Path:
        path = allowed(self._path.parent / name)
        # out/../orders.csv reads better as orders.csv, unless out is a link
        short = Path(os.path.normpath(path))
        return short if os.path.realpath(short) == os.path.realpath(path) else path

    def _require_step(self, at: Place, name: str, earlier: SavedJob) -> None:
        names = [step.name for step in earlier.steps]
        if name not in names:
            self._fail(at, f"No step before this is named {show(name, 80)}. {nearest(name, names)}")

    def _require_schema(self) -> None:
        # it is slow to import, and a command on one operator does without
        import jsonschema

        version = self._fields.get("version") if isinstance(self._fields, dict) else None
        if type(version) is int and version > FORMAT_VERSION:
            raise InputError(f"{self._path} is from a newer Opwright. Upgrade to read it.")
        try:
            json.dumps(self._fields)
        except (TypeError, ValueError) as error:
            self._fail([], f"A job holds only JSON's kinds of value: {error}.")
        validator = jsonschema.Draft202012Validator(json.loads(SCHEMA.read_bytes()))
        errors = list(validator.iter_errors(self._fields))
        # a misspelt name also makes a needed one go missing
        errors.sort(key=lambda error: error.validator != "additionalProperties")
        if errors:
            self._fail(*_explained(errors[0]))

    @contextmanager
    def _located(self, at: Place) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self._fail(at, str(error))

    def _fail(self, at: Place, problem: str) -> NoReturn:
        raise InputError(printable(f"{self._path}, line {self._line(at)}: {problem}")) from None

    def _line(self, at: Place) -> int:
        node: Any = yaml.compose(self._text, JsonLikeLoader)
        line = 0
        for part in at:
            if isinstance(node, yaml.SequenceNode):
                node = node.value[part]
                line = node.start_mark.line
            elif isinstance(node, yaml.ScalarNode):
                break
            elif found := [pair for pair in node.value if pair[0].value == str(part)]:
                key, node = found[0]
                line = key.start_mark.line
            else:
                break
        return line + 1


def _explained(error: Any) -> tuple[Place, str]:
    at, given, rule = list(error.absolute_path), error.instance, error.validator_value
    subject = "The job" if not at else "This item" if type(at[-1]) is int else f"`{at[-1]}`"
    match error.validator:
        case "additionalProperties":
            known = error.schema["properties"]
            unknown = next(key for key in given if key not in known)
            return [*at, unknown], f"{show(unknown, 80)} means nothing here. " + nearest(
                unknown, known
            )
        case "required":
            return at, f"{subject} needs `{next(key for key in rule if key not in given)}`."
        case "type":
            kinds = " or ".join(_TYPES[kind] for kind in ([rule] if type(rule) is str else rule))
            return at, f"{subject} must be {kinds}, not {show(given, 80)}."
        case "enum":
            return at, f"{subject} cannot be {show(given, 80)}. {nearest(given, rule)}"
        case "const":
            return at, f"{subject} must be {rule}."
        case "maxItems":
            return at, f"{subject} has over {rule} items. Split the job."
    return at, f"{subject} is empty."
