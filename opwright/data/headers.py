"""Finds a table's header, below any titles, and names its columns."""

import re
from itertools import islice, pairwise, zip_longest
from typing import Any

from opwright.data.cells import Cells, is_empty, is_number
from opwright.errors import InputError
from opwright.text import show

_MAX_TITLE_ROWS = 10
_SAY_SO = "say so by giving --delimiter (for a workbook, --sheet)."
_YEAR = re.compile(r"(19|20)\d\d")
_ADDRESS = re.compile(r"[^\s@]+@[^\s@]+\.\w+|https?://\S+")


def require_plain_start(rows: list[Cells], unit: str) -> None:
    if rows and rows[0].content.startswith("```"):
        raise InputError(f"{unit} {rows[0].number}, is a Markdown fence. Remove both fences.")
    # above a single column, a title is no narrower than the table
    if len(rows) > 2 and all(len(row.filled) == 1 for row in rows):
        gaps = [
            at for at, (row, below) in enumerate(pairwise(rows)) if below.is_set_apart_from(row)
        ]
        name = str(rows[0].values[rows[0].filled[0]])
        if name.startswith("# ") or (" " in name.strip() and len(gaps) == 1 and gaps[0] < 3):
            raise InputError(
                f"{unit} {rows[0].number}, {show(name, 60)}, is either a title or the name of "
                "the only column. Remove the lines above the header or, if this is the header, "
                + _SAY_SO
            )


def count_titles(rows: list[Cells], unit: str, sure: bool) -> int:
    """How many rows stand above the header. They are narrower than the table under them."""
    for index, row in islice(enumerate(rows[:-1]), 1, _MAX_TITLE_ROWS + 1):
        above, last = rows[:index], rows[index - 1]
        widest = max(len(title.filled) for title in above)
        if len(row.filled) <= widest or not _could_be_header(row, rows[index + 1 :]):
            continue
        set_apart = row.is_set_apart_from(last)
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
        if set_apart or sure or padded or rows[0].covered or not (one_word or _is_prose(row)):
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


def require_names(header: Cells, body: list[Cells], where: str) -> None:
    """Refuse a file that has no header, whose first row would be lost to the names."""
    like_values = []
    for index in header.filled:
        name = header.values[index]
        cells = (row.values[index] for row in body if index < len(row.values))
        column = [value for value in cells if not is_empty(value)]
        for test in (is_number, _is_address):
            if column and test(name) and all(map(test, column)):
                like_values.append(str(name).strip())
        if column and not is_number(name) and all(map(is_number, column)):
            # a word above numbers is a name
            return
    counting = [str(number) for number in range(len(like_values) + 1)]
    numbered = like_values == counting[:-1] or (len(counting) > 2 and like_values == counting[1:])
    if not (numbered or all(map(_YEAR.fullmatch, like_values))):
        raise InputError(
            f"{where} has {show(like_values[0], 60)} where a column's name should be. Add a "
            f"header above it or, if this is the header, {_SAY_SO}"
        )


def _is_address(value: Any) -> bool:
    return bool(_ADDRESS.fullmatch(str(value).strip()))


def header_of(rows: list[Cells]) -> tuple[Cells, int]:
    """The header, and how many of the rows it takes: in a sheet, groups may be merged above it."""
    header, taken = rows[0], 1
    while taken < len(rows) and (joined := _joined(header, rows[taken])):
        header, taken = joined, taken + 1
    lowest = zip_longest(header.values, rows[taken - 1].values)
    own = [full if is_empty(name) else name for full, name in lowest]
    names = [name for name in own if not is_empty(name)]
    # a group's name is needed only where it tells 2023's Q1 from 2024's
    return header._replace(values=own) if len(set(names)) == len(names) else header, taken


def _joined(header: Cells, row: Cells) -> Cells | None:
    """One header from two rows, if `Sales` is merged above `Q1` and `Q2`."""
    spanned = {*header.covered, *(index - 1 for index in header.covered)}
    if row.is_set_apart_from(header) or not set(header.covered) & set(row.filled):
        return None
    names: list[str | None] = []
    for index, (above, value) in enumerate(zip_longest(header.values, row.values)):
        above, value = header.covered.get(index, above), row.covered.get(index, value)
        if is_number(value) and not _YEAR.fullmatch(str(value)):
            return None
        if index not in spanned and not (is_empty(above) or is_empty(value) or above == value):
            return None
        parts = dict.fromkeys(str(part).strip() for part in (above, value) if not is_empty(part))
        names.append(" ".join(parts) or None)
    covered = {index: names[index] for index in row.covered if index < len(names)}
    values = [None if index in covered else name for index, name in enumerate(names)]
    return Cells(row.number, values, row.content, covered)


def columns_of(header: Cells, body: list[Cells], where: str) -> dict[str, int]:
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
