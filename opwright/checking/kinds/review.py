"""Groups the data's rows into kinds, and asks about those that no example speaks for."""

from collections.abc import Iterable, Sequence

from pydantic import BaseModel, Field

from opwright.data.examples import Example
from opwright.data.records import Record
from opwright.models.chat import Chat
from opwright.operators.contract import Row
from opwright.sandbox.limits import Limits
from opwright.sandbox.worker import Program


class Question(BaseModel):
    # the whole real row; for a stream a few rows, and `output` is what it makes of just those
    input: Row | list[Row]
    # in an example's form; None where the operator raised or set the row aside
    output: bool | Row | list[Row] | None
    line: int
    rows: int
    why: str
    # the same for the same code, so that a kind that was skipped need not be asked again
    kind: str = Field(default="", exclude=True)


class Coverage(BaseModel):
    rows: int
    kinds: int
    confirmed_kinds: int
    confirmed_rows: int


class Review(Coverage):
    questions: list[Question]


async def review(
    program: Program,
    limits: Limits,
    records: Iterable[Record],
    examples: list[Example],
    chat: Chat,
    *,
    target: str = "",
    most: int = 5,
    settled: Sequence[Row] = (),
    rivals: Sequence[Program] = (),
) -> Review:
    raise NotImplementedError
