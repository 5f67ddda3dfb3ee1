"""The rows on which two operators differ, grouped by kind."""

from collections.abc import Iterable

from pydantic import BaseModel

from opwright.data.records import Record
from opwright.models.chat import Chat
from opwright.operators.contract import Row
from opwright.sandbox.limits import Limits
from opwright.sandbox.worker import Program


class ChangedKind(BaseModel):
    input: Row | list[Row]
    # in an example's form; None where the operator raised or set the row aside
    old: bool | Row | list[Row] | None
    new: bool | Row | list[Row] | None
    line: int
    rows: int


class Diff(BaseModel):
    rows: int
    changed: int
    kinds: list[ChangedKind]


async def diff(
    old: Program, new: Program, limits: Limits, records: Iterable[Record], chat: Chat
) -> Diff:
    raise NotImplementedError
