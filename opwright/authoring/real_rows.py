"""The way from a saved answer back to its whole row, which a repair may need more of."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from opwright.authoring.answers import key_of, only
from opwright.authoring.narrowing import STAND_IN
from opwright.data.examples import Answer, Example, SetAside
from opwright.data.readers import Record, read_rows
from opwright.errors import InputError
from opwright.operators.contract import Row


def lines_of(answers: Sequence[Answer], records: Iterable[Record]) -> dict[str, int]:
    """By `key_of`, for those whose row is among the records."""
    todo = [answer for answer in answers if _can_be_restored(answer)]
    lines: dict[str, int] = {}
    for line, row in records if todo else ():
        lines |= {key_of(answer): line for answer in todo if answer.input == row}
        if not (todo := [answer for answer in todo if answer.input != row]):
            break
    return lines


def restored(answers: Sequence[Answer], lines: Mapping[str, int], data: Path) -> list[Answer]:
    """Each with its whole row, if the data still has such a row on that line."""
    wanted, rows = set(lines.values()), {}
    last = max(wanted, default=0)
    for line, row in records_in(data) if wanted else ():
        if line in wanted:
            rows[line] = row
        if line >= last:
            break
    return [_on_row(answer, rows.get(lines.get(key_of(answer), 0))) for answer in answers]


def may_be_about(saved: Answer, rows: list[Row]) -> bool:
    """Whether these may be the whole rows of a saved answer."""
    made_up = {STAND_IN, *getattr(saved, "absent", ())}
    return len(saved.rows) == len(rows) and all(
        only(part, set(part) - made_up) == only(row, set(part) - made_up)
        for part, row in zip(saved.rows, rows, strict=True)
    )


def _can_be_restored(answer: Answer) -> bool:
    """A list of rows is expected exactly, so it could not do with more fields."""
    return isinstance(answer, SetAside) or not isinstance(answer.output, list)


def _on_row(answer: Answer, row: Row | None) -> Answer:
    if row is None or not isinstance(answer.input, dict) or not may_be_about(answer, [row]):
        return answer
    if isinstance(answer, SetAside):
        return SetAside(row)
    whole = only(answer.input, {STAND_IN}) | row
    return Example(input=whole, output=answer.output, absent=answer.absent)


def records_in(data: Path) -> Iterator[Record]:
    # without the data, the answers stay as they were saved
    with suppress(InputError):
        yield from read_rows(data)
