"""Finds a table's header, below any titles, and names its columns."""

import re
from itertools import islice, pairwise

from opwright.data.cells import Cells
from opwright.errors import InputError
from opwright.text import show

_MAX_TITLE_ROWS = 10
_SAY_SO = "say so by giving --delimiter (for a workbook, --sheet)."


def require_plain_start(rows: list[Cells], where: str) -> None:
    if rows and rows[0].content.startswith("```"):
        raise InputError(f"{where} {rows[0].number}, is a Markdown fence. Remove both fences.")
    # above a single column, a title is no narrower than the table
    if len(rows) > 2 and all(len(row.filled) == 1 for row in rows):
        gaps = [
            at for at, (row, below) in enumerate(pairwise(rows)) if below.is_set_apart_from(row)
        ]
        name = str(rows[0].values[rows[0].filled[0]])
        if name.startswith("# ") or (" " in name.strip() and len(gaps) == 1 and gaps[0] < 3):
            raise InputError(
                f"{where} {rows[0].number}, {show(name, 60)}, is either a title or the name of "
                "the only column. Remove the lines above the header or, if this is the header, "
                + _SAY_SO
            )


def count_titles(rows: list[Cells], where: str, sure: bool) -> int:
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
            f"{where} {rows[0].number}, {show(rows[0].values[first], 60)}, is either a title or "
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
    """Refuse a table that has no header, whose first row would be lost to the names."""
    numeric = set.intersection(*(row.numeric for row in body)) if body else set()
    names = [str(header.values[at]).strip() for at in sorted(numeric & header.numeric)]
    are_years = all(re.fullmatch(r"(19|20)\d\d", name) for name in names)
    are_counted = names[:1] == ["0"] or names[:2] == ["1", "2"]
    if numeric <= header.numeric and not (are_years or are_counted):
        raise InputError(
            f"{where} {header.number}, has {show(names[0], 60)} where a column's name should be. "
            f"Add a header above it or, if this is the header, {_SAY_SO}"
        )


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
                f"{where} {header.number}, the header, has {show(name, 60)} in columns "
                f"{columns[name] + 1} and {index + 1}. Give each column its own name."
            )
        columns[name] = index
    return columns
