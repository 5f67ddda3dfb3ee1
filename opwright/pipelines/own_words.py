"""A step such as a pivot turns values into field names, which `--private` must not show."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial

from opwright.authoring.private.screens import PrivateScreen, words_in
from opwright.data.records import Record
from opwright.data.sampling import choose_sample
from opwright.pipelines.job import JobStep
from opwright.pipelines.results import StepInput, StepResult
from opwright.pipelines.running import Results
from opwright.sandbox.side_tables import is_table, side_table

# the library's code for chats has these in a module of its own
_OF_CHATS = "messages role content conversations from value instruction input output tool calls"


def own_words(
    step: JobStep, rows: StepInput | None, earlier: Results
) -> Callable[[], set[str]] | None:
    """The words that are known to be no values: the user's own field names, and the steps' code."""
    if not rows or not earlier:
        return None
    return cache(partial(_words, step, rows, list(earlier.values())))


def _words(step: JobStep, rows: StepInput, earlier: list[StepResult]) -> set[str]:
    texts = [_OF_CHATS]
    for table in _own_tables(step, rows, earlier):
        texts += [field.path for field in PrivateScreen().sample(choose_sample(table)).fields]
    for program in (result.program for result in earlier):
        texts += [program.source, *map(str, program.options.values()), *program.files]
    return {word for text in texts for word in words_in(text)}


def _own_tables(
    step: JobStep, rows: StepInput, earlier: list[StepResult]
) -> Iterator[Iterable[Record]]:
    """All that the steps read, but for each other's results."""
    inputs = {id(given.data): given for given in (rows, *(result.input for result in earlier))}
    yield from (given.rows() for given in inputs.values() if not given.result)
    for result in earlier:
        tables = result.program.tables().items()
        yield from (table.records() for name, table in tables if name not in result.step.tables)
    own = step.program({}) if step.operator else step
    for name, path in own.files.items():
        if is_table(path):
            yield side_table(name, path, own.options).records()
