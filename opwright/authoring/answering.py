"""What a front end makes of a question, once a person has said something of it."""

from opwright.authoring.answers import needed_of, only
from opwright.authoring.session import Session
from opwright.checking.kinds.review import Question
from opwright.code import syntax
from opwright.data.examples import Example


def as_example(question: Question, session: Session) -> Example:
    """What came out, or where nothing did, something of the right form to correct."""
    if question.output is not None and question.output != {}:
        return Example(input=question.input, output=question.output, absent=question.absent)
    base = syntax.base_of(session.draft.code)
    if base == "FilterOperator":
        return Example(input=question.input, output=True)
    if base != "MapOperator" or isinstance(question.input, list):
        return Example(input=question.input, output=[])
    row, outputs = question.input, [example.output for example in session.request.examples]
    fields = next((list(output) for output in outputs if isinstance(output, dict)), [])
    if question.output is None and fields:
        return Example(input=row, output={field: row.get(field) for field in fields})
    # a map that changed nothing is to leave what it reads as it is
    read = only(row, needed_of(session.request, session.draft.code, {*row, *session.history.keys}))
    return Example(input=row, output=read or row)
