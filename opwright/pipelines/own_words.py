"""A step such as a pivot turns values into field names, which `--private` must not show."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from opwright.authoring.private.names import Table, names_that_are_data
from opwright.authoring.private.screens import PrivateScreen, words_in
from opwright.commands.setup import Setup
from opwright.data.readers import read_rows
from opwright.data.records import Record
from opwright.data.sampling import choose_sample
from opwright.errors import InputError
from opwright.pipelines.folders import steps_using
from opwright.pipelines.job import JobStep, SavedJob
from opwright.pipelines.results import StepInput
from opwright.pipelines.running import Results
from opwright.sandbox.side_tables import is_table, side_table
from opwright.store.saved import SavedOperator

# the library's code for chats has these in a module of its own
_OF_CHATS = "messages role content conversations from value instruction input output tool calls"

Rows = Callable[[], Iterable[Record]]


def own_words(
    step: JobStep, rows: StepInput | None, earlier: Results, others: Sequence[Rows] = ()
) -> Callable[[], set[str]] | None:
    """The words that are known to be no values: the user's own field names, and the steps' code.

    `others` are tables that the step does not read, whose values may show a name to be data.
    """
    if not rows or not (earlier or others):
        return None
    inputs = {id(given.data): given for given in (rows, *(r.input for r in earlier.values()))}
    data = [given.rows for given in inputs.values() if not given.result]
    before = [result.step for result in earlier.values()]
    return cache(lambda: _of_code(before) | _of_fields([*before, step], data, others))


def unread_by(step: JobStep, setup: Setup, data: StepInput | None) -> list[Rows]:
    """Of the side tables and the data that the command was given."""

    def records(name: str, path: Path) -> Iterator[Record]:
        with suppress(InputError):
            yield from side_table(name, path, setup.options).records()

    files = {name: Path(file) for name, file in setup.files.items() if is_table(Path(file))}
    unread: list[Rows] = [
        partial(records, name, path)
        for name, path in files.items()
        if path not in step.files.values()
    ]
    if isinstance(step.reads, Path) and data and data.can_be_reread:
        unread.append(data.rows)
    return unread


def as_in_its_jobs(setup: Setup, saved: SavedOperator) -> Setup:
    """For a command on one operator: a job's step is as private alone as it is in the job."""
    uses = steps_using(saved)
    setup = setup.with_privacy_of(saved)
    for job, _ in uses:
        setup = job.with_privacy(setup)
    later = [job.up_to(step.name) for job, step in uses if step is not job.steps[0]]
    return replace(setup, own_words=cache(partial(_of_jobs, later))) if later else setup


def _of_jobs(jobs: list[SavedJob]) -> set[str]:
    """The rows that the command was given may be any step's, so only a job's own `data` counts."""
    words = set[str]()
    for job in jobs:
        words |= _of_code([step for step in job.steps if step.operator])
        with suppress(InputError):
            data = [partial(read_rows, job.to_read(job.own_data))] if job.own_data else []
            words |= _of_fields(job.steps, data)
    return words


def _of_code(steps: list[JobStep]) -> set[str]:
    texts = [_OF_CHATS]
    for step in steps:
        saved = step.saved
        texts += [saved.source, *map(str, (saved.options | step.options).values())]
        texts += [*saved.file_paths, *step.files, *step.tables]
    return {word for text in texts for word in words_in(text)}


def _of_fields(steps: list[JobStep], data: Sequence[Rows], others: Sequence[Rows] = ()) -> set[str]:
    read = [*data, *_side_tables(steps), *others]
    tables = [Table("", choose_sample(rows()), rows) for rows in read]
    said = [str(text) for step in steps for text in (step.description, *step.options.values())]
    screen = PrivateScreen(hidden=names_that_are_data(tables, "\n".join(said)))
    fields = (field for table in tables for field in screen.sample(table.sample).fields)
    return {word for field in fields for word in words_in(field.path)}


def _side_tables(steps: list[JobStep]) -> Iterator[Rows]:
    """But for the results of steps. The last step's code may not read its own yet."""
    *before, last = steps
    for step in before:
        yield from (table.records for table in step.program({}).tables().values())
    own = last.program({}) if last.operator else last
    for name, path in own.files.items():
        if is_table(path):
            yield side_table(name, path, own.options).records
