"""From a grid of cells to rows: what CSV files and sheets have in common."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice, pairwise
from typing import Any, NamedTuple

from opwright.data.records import MAX_ROW_CHARACTERS, Record, Unreadable
from opwright.errors import InputError
from opwright.text import count, show

_LOOKAHEAD = 100
_MAX_TITLE_ROWS = 10


class Cells(NamedTuple):
    number: int
    values: Sequence[Any]
    # as it stands in the file
    content: str

    @property
    def filled(self) -> list[int]:
        return [index for index, value in enumerate(self.values) if not is_empty(value)]


def is_empty(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def read_table(
    grid: Iterator[Cells | Unreadable], where: str, is_sheet: bool = False, sure: bool = False
) -> Iterator[Record | Unreadable]:
    """`sure` says that the user has vouched for the table with a flag."""
    start = _look_ahead(grid)
    if is_sheet:
        # a sheet does not store the empty cells at the end of a row
        width = max((len(item.values) for item in start if isinstance(item, Cells)), default=0)
        start = [_padded(item, width) if isinstance(item, Cells) else item for item in start]
    rows = [item for item in start if isinstance(item, Cells) and item.filled]
    unit = f"{where}, {'row' if is_sheet else 'line'}"
    if not sure:
        _require_plain_start(rows, unit)
    header = rows[_count_titles(rows, unit, is_sheet or sure)] if rows else None
    for item in start:
        # with a bad line at the top, the header is unknown
        if isinstance(item, Unreadable) and (not header or item.number < header.number):
            raise InputError(f"{unit} {item.number}, {item.reason}")
    if not header:
        return
    body = [row for row in rows if row.number > header.number]
    columns = _columns(header, body, f"{unit} {header.number}")
    needed = max(columns.values()) + 1
    # a delimiter at the end of every row is a habit; at the end of one, cells may have shifted
    widths = {needed, len(header.values), _usual_width(body or [header])}
    unnamed = sorted(set(range(max(widths))) - set(columns.values()))
    for item in chain(start, grid):
        if item.number <= header.number:
            continue
        if isinstance(item, Unreadable):
            yield item
            continue
        number, values, content = item
        if all(map(is_empty, values)) and not (needed == len(values) == 1 and content == '""'):
            continue
        if is_sheet:
            values = _padded(item, len(header.values)).values
        if len(values) < needed or (not is_sheet and len(values) not in widths):
            yield Unreadable(number, content, _ragged(len(values), needed))
        elif (unnamed or len(values) > needed) and (stray := _stray(values, unnamed, needed)):
            reason = (
                f"has a value in column {stray}, which has no name. Name it in the header."
                if is_sheet or stray <= len(header.values)
                else _ragged(len(values), needed)
            )
            yield Unreadable(number, content, reason)
        elif needed > 1 and values == header.values:
            yield Unreadable(number, content, "repeats the header. Remove it.")
        else:
            yield Record(number, {name: values[index] for name, index in columns.items()})


def _look_ahead(grid: Iterator[Cells | Unreadable]) -> list[Cells | Unreadable]:
    start: list[Cells | Unreadable] = []
    size = 0
    for item in grid:
        if not start and isinstance(item, Cells) and not item.filled:
            continue
        start.append(item)
        if len(start) == _LOOKAHEAD or (size := size + len(item.content)) > MAX_ROW_CHARACTERS // 4:
            break
    return start


def _padded(row: Cells, width: int) -> Cells:
    return row._replace(values=[*row.values, *[None] * (width - len(row.values))])


def _stray(values: Sequence[Any], unnamed: list[int], needed: int) -> int | None:
    places = chain(unnamed, range(needed, len(values)))
    return next((at + 1 for at in places if at < len(values) and not is_empty(values[at])), None)


def _ragged(found: int, needed: int) -> str:
    return (
        f"has {count(found, 'cell')} where the header has {needed}. Mend the row, and quote "
        "cells that hold the delimiter; or, if the delimiter is wrong, give --delimiter."
    )


def _usual_width(rows: list[Cells]) -> int:
    return Counter(len(row.values) for row in rows).most_common(1)[0][0]


def _has_gap(row: Cells, following: Cells) -> bool:
    return following.number > row.number + row.content.count("\n") + 1


def _require_plain_start(rows: list[Cells], unit: str) -> None:
    if rows and rows[0].content.startswith("```"):
        raise InputError(f"{unit} {rows[0].number}, is a Markdown fence. Remove both fences.")
    # above a single column, a title is no narrower than the table
    if len(rows) > 2 and all(len(row.filled) == 1 for row in rows):
        gaps = [index for index, pair in enumerate(pairwise(rows)) if _has_gap(*pair)]
        name = str(rows[0].values[rows[0].filled[0]])
        if name.startswith("# ") or (" " in name.strip() and len(gaps) == 1 and gaps[0] < 3):
            raise InputError(
                f"{unit} {rows[0].number}, {show(name, 60)}, is either a title or the name of "
                "the only column. Remove the lines above the header or, if this is the header, "
                "say so by giving --delimiter (for a workbook, --sheet)."
            )


def _count_titles(rows: list[Cells], unit: str, sure: bool) -> int:
    """How many rows stand above the header. They are narrower than the table under them."""
    for index, row in islice(enumerate(rows[:-1]), 1, _MAX_TITLE_ROWS + 1):
        above, last = rows[:index], rows[index - 1]
        widest = max(len(title.filled) for title in above)
        if len(row.filled) <= widest or not _could_be_header(row, rows[index + 1 :]):
            continue
        set_apart = _has_gap(last, row)
        if widest > 1:
            shorter = all(len(title.values) < len(row.values) for title in above)
            if set_apart and (shorter or 2 * widest <= len(row.filled)):
                return index
            continue
        first = rows[0].filled[0]
        if not set_apart and first > row.filled[0]:
            continue
        one_word = len(str(rows[0].values[first]).split()) == 1
        padded = len(rows[0].values) > 2
        if set_apart or sure or padded or not (one_word or _is_prose(row)):
            return index
        raise InputError(
            f"{unit} {rows[0].number}, {show(rows[0].values[first], 60)}, is either a title or "
            "the name of the only column. For a title, give the table's --delimiter. For one "
            "column, give a --delimiter that is not in the file."
        )
    return 0


def _is_prose(row: Cells) -> bool:
    return any(str(value).startswith(" ") for value in row.values[1:])


def _could_be_header(row: Cells, below: list[Cells]) -> bool:
    first = row.values[row.filled[0]]
    return (
        isinstance(first, str)
        and not re.fullmatch(r"[-+\d\s.,:/]+", first)
        and 2 * sum(len(other.values) > row.filled[-1] for other in below) > len(below)
        and 2 * sum(len(other.filled) > 1 for other in below) >= len(below)
        and 2 * sum(other.filled[-1] > row.filled[-1] for other in below) <= len(below)
    )


def _columns(header: Cells, body: list[Cells], where: str) -> dict[str, int]:
    """Each field's place. A column with neither name nor values is a spreadsheet's padding."""
    used = {index for row in body for index in row.filled}
    columns: dict[str, int] = {}
    for index, value in enumerate(header.values):
        name = "" if value is None else str(value).strip()
        # pandas and R leave the first column, their index, without a name
        if not name and (index or index not in used):
            continue
        if name in columns:
            raise InputError(
                f"{where}, the header, has {show(name, 60)} in columns {columns[name] + 1} and "
                f"{index + 1}. Give each column its own name."
            )
        columns[name] = index
    return columns
