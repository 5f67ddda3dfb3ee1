"""Looks through the data for kinds of row that no example speaks for."""

from collections.abc import Iterable, Iterator
from itertools import islice

from opwright.authoring.context import Context
from opwright.authoring.draft import Draft
from opwright.authoring.request import Request
from opwright.checking.kinds.review import Review, review
from opwright.code.inputs import inputs_of
from opwright.code.syntax import calls_model
from opwright.data.records import Record
from opwright.data.sampling import Sample
from opwright.errors import InputError
from opwright.models.chat import Chat
from opwright.models.remembering import RememberingChat
from opwright.operators.inputs import InputWatch
from opwright.sandbox.worker import Program
from opwright.text import canonical

QUESTIONS, MAX_QUESTIONS = 5, 100
# every verdict says its reach, so that must cost little beside the check
_FIRST_ROWS = 2000
_RIVALS = 2


async def questions(
    request: Request, context: Context, draft: Draft, others: list[Draft], most: int
) -> Review:
    """Over all the data. `others` are the session's other drafts."""
    if not context.records:
        raise InputError(
            "There are no rows to look through. Give a file with --data, or in Python a list: "
            "a pipe or a generator can be read only once."
        )
    model = RememberingChat(context.replies, context.chat)
    records = suiting(request.program(draft.code), context.records(), "The operator")
    return await _review(request, draft, others, records, model, most)


async def reach(
    request: Request, context: Context, draft: Draft, others: list[Draft]
) -> Review | None:
    """A quick review, which calls no model. None where there is no data to speak of."""
    sample = await context.sample(request)
    if sample.stands_in:
        return None
    records: Iterable[Record] = [record for record in sample.records if record.number]
    if context.records and not calls_model(draft.code):
        records = _first_and_odd_rows(context.records(), sample)
    known = RememberingChat(context.replies, None)
    return await _review(request, draft, others, records, known, QUESTIONS)


def suiting(program: Program, records: Iterable[Record], name: str) -> Iterator[Record]:
    """Ends by refusing data that `apply` would, since no row holds what the operator reads."""
    options = program.options | dict.fromkeys(program.files)
    watch = InputWatch(name, inputs_of(program.source).needs(options))
    rest = iter(records)
    while watch.unmet and (record := next(rest, None)):
        watch.see(record.row)
        yield record
    yield from rest
    if problem := watch.problem():
        raise InputError(problem)


def require_number_of_questions(most: object) -> None:
    if type(most) is not int or not 1 <= most <= MAX_QUESTIONS:
        raise InputError(f"questions cannot be {most!r}. Give a number from 1 to {MAX_QUESTIONS}.")


async def _review(
    request: Request,
    draft: Draft,
    others: list[Draft],
    records: Iterable[Record],
    model: Chat,
    most: int,
) -> Review:
    # a row on which another draft that passed differs is telling
    rivals = [other.code for other in others if other.passed and other.code != draft.code]
    return await review(
        request.program(draft.code),
        request.limits,
        records,
        request.examples,
        model,
        target=request.target,
        most=most,
        settled=request.set_aside,
        rivals=[request.program(code) for code in rivals[-_RIVALS:]],
    )


def _first_and_odd_rows(records: Iterable[Record], sample: Sample) -> Iterator[Record]:
    """The data's first rows, and then those of the sample that lie further on."""
    later = [record for record in sample.records if record.number]
    lines = {record.number for record in later}
    seen = set()
    for record in islice(records, _FIRST_ROWS):
        # several files have the same line numbers
        if record.number in lines:
            seen.add(canonical(record))
        yield record
    if sample.total > _FIRST_ROWS:
        yield from (record for record in later if canonical(record) not in seen)
