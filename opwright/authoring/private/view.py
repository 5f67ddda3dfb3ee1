"""A request and its data, as a prompt may show them."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from opwright.authoring.answers import mark_of
from opwright.authoring.context import Context
from opwright.authoring.private.names import Table, names_that_are_data, tables_in, tell_of
from opwright.authoring.private.screens import Screen, screen_for
from opwright.authoring.request import Request
from opwright.blocking import in_daemon_thread
from opwright.data.examples import Example, choices
from opwright.data.sampling import Sample
from opwright.models.chat import Chat
from opwright.operators.contract import Row
from opwright.storage import stamp
from opwright.text import digest

# it takes a pass over all the data, so each session keeps its last result, under a key
_HIDDEN: WeakKeyDictionary[Chat, tuple[str, dict[str, str]]] = WeakKeyDictionary()


@dataclass(frozen=True)
class View:
    screen: Screen
    # its examples are those that are shown as they are
    request: Request
    sample: Sample
    # the others, with made-up values
    disguised: list[Example] = field(default_factory=list)
    is_private: bool = False


async def view_of(request: Request, context: Context, code: str = "") -> View:
    """`code` is the operator that the prompt will show."""
    sample = await context.sample(request)
    if not context.chat.private:
        return View(Screen(), request, sample)
    typed = await _typed(request, context, sample)
    given = json.dumps([request.options, [e.model_dump() for e in typed]], ensure_ascii=False)
    words = await in_daemon_thread(context.own_words) if context.own_words else None
    # own words are taken only from names that are no data
    names = await _names_that_are_data(request, context, sample, typed) if words is None else {}
    hidden = {name for name in names if f'"{name}"' not in code.replace("'", '"')}
    allowed = request.target, given, *request.files
    screen = screen_for(context.chat, *allowed, own_words=words, hidden=hidden)
    # before the code is allowed, which differs from prompt to prompt, so that the rows do not
    made_up = screen.sample(sample)
    screen.allow(code)
    rows = {
        name: screen.value(value)
        for name, value in request
        if isinstance(value, list) and value and isinstance(value[0], dict)
    }
    shown = request.model_copy(update=rows | {"examples": typed})
    others = [disguised(example, screen) for example in request.examples if example not in typed]
    return View(screen, shown, made_up, others, is_private=True)


def disguised(example: Example, screen: Screen) -> Example:
    output = example.output
    if isinstance(output, dict):
        output = {name: next(iter(choices(value)), None) for name, value in output.items()}
    # whether a row is kept is the user's decision, and no value of the data
    wanted = output if isinstance(output, bool) else screen.value(output)
    return Example(input=screen.value(example.input), output=wanted)


async def _names_that_are_data(
    request: Request, context: Context, sample: Sample, typed: list[Example]
) -> dict[str, str]:
    fields = {name for example in typed for row in example.rows for name in row}
    said = "\n".join([request.target, *map(str, request.options.values()), *sorted(fields)])

    def find() -> dict[str, str]:
        data = Table("the data", sample, context.records)
        return names_that_are_data([data, *tables_in(request.files, request.options)], said)

    files = request.files, [stamp(path) for path in request.files.values()]
    key = digest(context.data_key, files, request.options, said)
    known, hidden = _HIDDEN.get(context.chat, ("", {}))
    if key != known:
        told, hidden = hidden, await in_daemon_thread(find)
        _HIDDEN[context.chat] = key, hidden
        tell_of({name: table for name, table in hidden.items() if name not in told})
    return hidden


async def _typed(request: Request, context: Context, sample: Sample) -> list[Example]:
    typed = [example for example in request.examples if mark_of(example) in context.typed]
    # a file of answers may hold corrected questions, which are rows of the data
    doubtful = [example for example in typed if mark_of(example) in request.answered]
    if not doubtful:
        return typed
    if not context.records:
        return [example for example in typed if example not in doubtful]
    rows = (record.row for record in context.records())
    real = await in_daemon_thread(_found_in, doubtful, rows) + _found_in(doubtful, sample.rows)
    return [example for example in typed if example not in real]


def _found_in(examples: list[Example], rows: Iterable[Row]) -> list[Example]:
    left = [(given, example) for example in examples for given in example.rows]
    found: list[Example] = []
    for row in rows:
        found += [example for given, example in left if given.items() <= row.items()]
        if not (left := [pair for pair in left if pair[1] not in found]):
            break
    return found
