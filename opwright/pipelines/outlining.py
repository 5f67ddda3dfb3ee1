"""One model call turns a request into steps: library operators, and steps yet to be written."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import jinja2
from pydantic import BaseModel, Field, ValidationError

from opwright.authoring.private import names as private_names
from opwright.authoring.private.screens import screen_for
from opwright.authoring.steps import reuse
from opwright.blocking import in_daemon_thread
from opwright.code.arguments import takes_argument
from opwright.code.replies import without_reasoning
from opwright.data.summary import describe_fields
from opwright.errors import InputError, UnusableReplyError
from opwright.library.ranking import rank
from opwright.models.chat import Chat, messages_of
from opwright.operators.contract import Row
from opwright.pipelines.job import DATA, JobStep, SavedJob, nearest
from opwright.store.catalog import references
from opwright.store.saved import open_operator
from opwright.target import MAX_TARGET_CHARACTERS
from opwright.text import count, cut, encodable, show

MAX_STEPS = 20
_OFFERED, _ROWS_SHOWN, _ROW_BYTES = 12, 4, 600
# a request often needs these without saying so
_ALWAYS_OFFERED = ("dedup_exact", "sort_rows", "pick_fields")
_TEMPLATE = Path(__file__).with_name("plan.j2")


@dataclass(frozen=True)
class Table(private_names.Table):
    path: Path | None


class _Step(BaseModel):
    name: str = "step"
    does: str = Field(min_length=1, max_length=MAX_TARGET_CHARACTERS)
    method: Literal["map", "keep", "expand", "transform", "query", ""] = ""
    use: str = ""
    set: dict[str, Any] = {}
    tables: list[str] | dict[str, str] = []
    reads: str = Field(default="", alias="from")
    output: str = ""


async def outline(
    job: SavedJob, tables: list[Table], wanted: list[Row], language: str, chat: Chat
) -> SavedJob:
    """`job` has the request and no steps. `tables` are its data, and then its side tables."""
    hidden: dict[str, str] = {}
    if chat.private:
        hidden = await in_daemon_thread(private_names.names_that_are_data, tables, job.target)
        private_names.tell_of(hidden)
    screen = screen_for(chat, job.target, *(table.name for table in tables), hidden=hidden)
    # first, since they name the fields
    tables = [replace(table, sample=screen.sample(table.sample)) for table in tables]
    values = {
        "target": job.target,
        "language": language,
        "private": chat.private,
        "tables": [_described(table, job.target) for table in tables],
        "wanted": [show(row, _ROW_BYTES) for row in screen.value(wanted)],
        "operators": [reuse.offer(references()[name], language) for name in _offered(job.target)],
    }
    template = jinja2.Template(_TEMPLATE.read_text(encoding="utf-8"), trim_blocks=True)
    files = {table.name: table.path for table in tables[1:] if table.path}
    fault = ""
    for _ in range(2):
        prompt = template.render(values, fault=fault).strip()
        reply = await chat.complete(screen.clear(messages_of(prompt)))
        try:
            return _with_steps(job, _steps_in(reply.text), files)
        except InputError as error:
            fault = cut(str(error), 400)
    if len(job.target) > MAX_TARGET_CHARACTERS:
        raise UnusableReplyError(f"The model gave no usable plan. {fault} Try a stronger model.")
    # a request this short can be one operator
    return replace(job, steps=[JobStep("step", target=job.target, files=files)])


def _described(table: Table, target: str) -> dict[str, Any]:
    sample = table.sample
    return {
        "name": table.name,
        "file": table.path and show(table.path.name, 100),
        "count": count(sample.total, "row"),
        "fields": describe_fields(sample, target),
        "rows": list(dict.fromkeys(show(row, _ROW_BYTES) for row in sample.telling))[:_ROWS_SHOWN],
    }


def _offered(target: str) -> list[str]:
    """The best matches of each sentence, since a long request as a whole matches everything."""
    parts = [part for part in re.split(r"[.;。；\n]+\s*|,? then |, and ", target) if part.strip()]
    scores: dict[str, float] = {}
    for part in [target[:MAX_TARGET_CHARACTERS], *parts[:60]]:
        for place, match in enumerate(rank(part, references())[:3]):
            if match.score:
                scores[match.name] = max(scores.get(match.name, 0), match.score / (1 + place))
    best = sorted(scores, key=lambda name: -scores[name])[:_OFFERED]
    return list(dict.fromkeys([*best, *_ALWAYS_OFFERED]))


def _steps_in(reply: str) -> list[_Step]:
    text, found = without_reasoning(reply) or "", None
    decoder = json.JSONDecoder(strict=False)
    # the last, since a model may first repeat the form that it was shown
    for start in re.finditer(r'\{\s*"steps"', text):
        try:
            found = decoder.raw_decode(text, start.start())[0]["steps"]
        except (ValueError, RecursionError) as error:
            found = f"It is not valid JSON: {error}."
    if not isinstance(found, list) or not found:
        raise InputError(found if isinstance(found, str) else 'It held no {"steps": [...]}.')
    if len(found) > MAX_STEPS:
        raise InputError(f"It has over {MAX_STEPS} steps.")
    try:
        given = ({k: v for k, v in dict(step).items() if v is not None} for step in found)
        return [_Step.model_validate(step) for step in given]
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"In a step's {problem['loc'][0]}: {problem['msg']}.") from None
    except (TypeError, ValueError):
        raise InputError("Each step must be an object.") from None


def _with_steps(job: SavedJob, planned: list[_Step], files: Mapping[str, Path]) -> SavedJob:
    # by the model's name for each
    names: dict[str, str] = {}
    for given in planned:
        name = job.free_name(_identifier(given.name, files))
        step = JobStep(name, target=encodable(given.does.strip()), method=given.method)
        pairs = given.tables if isinstance(given.tables, dict) else {t: t for t in given.tables}
        for key, table in pairs.items():
            if table in files:
                step.files[_identifier(key, {})] = files[table]
            elif table in names:
                step.tables[_identifier(key, {})] = names[table]
            elif table not in (DATA, "rows"):
                raise InputError(
                    f"There is no table {show(table)}. {nearest(table, names | {**files})}"
                )
        step = replace(step, reads=_source(given.reads, job, names, files))
        job = replace(job, steps=[*job.steps, _from_library(step, given)])
        if DATA in pairs.values() and not _starts_from_data(job, job.steps[-1]):
            raise InputError(
                f'"tables" cannot hold {DATA}. Start that step "from" {DATA}, with the other table '
                f'in "tables", or name an earlier step that reads {DATA}.'
            )
        names[given.name] = name
        if given.output:
            job = replace(job, outputs=job.outputs | {_identifier(given.output, {}): name})
    is_plain = list(job.outputs.values()) == [job.steps[-1].name]
    return replace(job, outputs={}) if is_plain else job


def _starts_from_data(job: SavedJob, step: JobStep) -> bool:
    source = job.input_of(step)
    if isinstance(source, Path):
        return False
    return source == DATA or _starts_from_data(job, job.step(source))


def _source(
    reads: str, job: SavedJob, names: dict[str, str], files: Mapping[str, Path]
) -> str | Path | None:
    if reads in names:
        return None if names[reads] == job.steps[-1].name else names[reads]
    if reads in (DATA, "rows"):
        return DATA if job.steps else None
    if reads and reads not in files:
        raise InputError(
            f'"from" cannot be {show(reads)}. {nearest(reads, [DATA, *names, *files])}'
        )
    return files.get(reads)


def _from_library(step: JobStep, given: _Step) -> JobStep:
    """An operator that does not fit as it was called is passed over, and the step is written."""
    reference = references().get(given.use)
    arguments = [*given.set, *step.files, *step.tables]
    if not reference or not all(takes_argument(reference.source, name) for name in arguments):
        return step
    if not set(reference.needed_files) <= {*step.files, *step.tables}:
        return step
    if not reuse.suit(reference, given.set):
        return step
    return replace(step, use=given.use, operator=open_operator(given.use), options=given.set)


def _identifier(text: str, taken: Mapping[str, object]) -> str:
    name = re.sub(r"\W+", "_", text).strip("_")[:50] or "step"
    return f"step_{name}" if not name.isidentifier() or name in taken else name
