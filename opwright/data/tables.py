"""From a grid of cells to rows: what CSV files and sheets have in common."""

from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, takewhile
from typing import Any

from opwright.data import headers, remarks
from opwright.data.cells import Cells, Finding, is_empty
from opwright.data.records import MAX_ROW_CHARACTERS, Record, Unreadable
from opwright.data.streams import Source
from opwright.data.totals import Totals, may_be_labelled, may_sum_up
from opwright.errors import InputError
from opwright.text import count, show

_LOOKAHEAD, _MAX_FOOTER_ROWS, _MAX_NOTICES = 100, 30, 10

Grid = Iterator[Cells | Unreadable]


def read_table(
    source: Source, grid: Grid, reopen: Callable[[], Grid], sheet: str | None, sure: bool
) -> Iterator[Record | Unreadable]:
    """`reopen` gives the grid again. `sure` says that the user has vouched for the header."""
    start = _look_ahead(grid)
    where = f"{source.file}, line"
    if sheet is not None:
        where = f"{source.file}, sheet {show(sheet, 60)}, row"
        # a sheet does not store the empty cells at the end of a row
        width = max((len(item.values) for item in start if isinstance(item, Cells)), default=0)
        start = [_padded(item, width) if isinstance(item, Cells) else item for item in start]
    titles, header, first_rows = _top(start, where, sure, sheet is not None)
    if header is None:
        return
    for title in titles:
        source.notice(_left_out(title, "above the header", where))
    table = _Table(header, first_rows, f"{where} {header.number}", sheet is not None)

    def read_body() -> Iterator[Cells]:
        yield from (item for item in table.body(reopen()) if isinstance(item, Cells))

    body = table.body(chain(start, grid))
    judged: Iterator[tuple[Cells | Unreadable, Finding | None]] = ((item, None) for item in body)
    if not source.file.all_rows:
        judged = _judged(body, first_rows, Totals(read_body, table.label_column))
    left_out = 0
    for item, finding in judged:
        if isinstance(item, Unreadable):
            yield item
        elif not finding:
            yield table.record(item)
        elif not finding.certain:
            reason = f"may be {finding.what}. Remove it or, if it is data, give --all-rows."
            yield Unreadable(item.number, item.content, reason)
        elif (left_out := left_out + 1) <= _MAX_NOTICES:
            source.notice(f"{_left_out(item, finding.what, where)} --all-rows reads it as data.")
    if left_out > _MAX_NOTICES:
        source.notice(f"Left out {count(left_out - _MAX_NOTICES, 'more row')} of {source.file}.")


def _left_out(row: Cells, what: str, where: str) -> str:
    return f"Left out {where} {row.number}, which is {what}: {show(', '.join(row.texts), 80)}."


def _top(
    start: list[Cells | Unreadable], where: str, sure: bool, is_sheet: bool
) -> tuple[list[Cells], Cells | None, list[Cells]]:
    """The rows above the header, the header, and the first rows below it."""
    rows = [item for item in start if isinstance(item, Cells) and item.filled]
    if not sure:
        headers.require_plain_start(rows, where)
    titles = headers.count_titles(rows, where, is_sheet or sure)
    for item in start:
        # with a bad line at the top, the header is unknown
        if isinstance(item, Unreadable) and (not rows or item.number < rows[titles].number):
            raise InputError(f"{where} {item.number}, {item.reason}")
    if not rows:
        return [], None, []
    header, taken = headers.header_of(rows[titles:])
    body = rows[titles + taken :]
    if not sure:
        headers.require_names(header, body, f"{where} {header.number},")
    return rows[: titles + taken - 1], header, body


class _Table:
    def __init__(self, header: Cells, first_rows: list[Cells], where: str, is_sheet: bool) -> None:
        self._header, self._is_sheet = header, is_sheet
        self._columns = headers.columns_of(header, first_rows, where)
        self._needed = max(self._columns.values()) + 1
        # a delimiter at the end of every row is a habit; at the end of one, cells may have shifted
        self._widths = {self._needed, len(header.values), _usual_width(first_rows or [header])}
        self._unnamed = sorted(set(range(max(self._widths))) - set(self._columns.values()))
        first = min(self._columns.values())
        unlabelled = sum(first not in row.filled for row in first_rows)
        self.label_column = first if unlabelled <= 1 else None

    def body(self, grid: Grid) -> Grid:
        for item in grid:
            if item.number <= self._header.number:
                continue
            if isinstance(item, Unreadable):
                yield item
            elif self._is_sheet:
                yield _padded(item, len(self._header.values))
            # in a single column, that is how an empty cell is written
            elif "".join(item.values).strip() or (self._needed == 1 and item.content == '""'):
                yield item

    def record(self, row: Cells) -> Record | Unreadable:
        number, values, content, covered = row
        needed = self._needed
        if len(values) < needed or not (self._is_sheet or len(values) in self._widths):
            return Unreadable(number, content, _ragged(len(values), needed))
        if (self._unnamed or len(values) > needed) and (stray := self._stray(values)):
            if self._is_sheet or stray <= len(self._header.values):
                reason = (
                    f"has a value in column {stray}, which has no name. Name every column in "
                    "the header, which must be one row."
                )
                return Unreadable(number, content, reason)
            return Unreadable(number, content, _ragged(len(values), needed))
        if needed > 1 and values == self._header.values:
            return Unreadable(number, content, "repeats the header. Remove it.")
        if covered:
            values = [covered.get(index, value) for index, value in enumerate(values)]
        return Record(number, {name: values[index] for name, index in self._columns.items()})

    def _stray(self, values: Sequence[Any]) -> int | None:
        places = chain(self._unnamed, range(self._needed, len(values)))
        filled = (at for at in places if at < len(values) and not is_empty(values[at]))
        return next((at + 1 for at in filled), None)


def _judged(
    body: Grid, first_rows: list[Cells], totals: Totals
) -> Iterator[tuple[Cells | Unreadable, Finding | None]]:
    """Each row, and whether it is no data. The last few are held back until the end is known."""

    def above_the_end(item: Cells | Unreadable) -> Finding | None:
        if isinstance(item, Unreadable):
            return None
        if first_rows and item.number == first_rows[0].number:
            return remarks.units(item, first_rows[1:]) or labelled(item)
        return labelled(item)

    def labelled(row: Cells) -> Finding | None:
        return totals.judge(row, at_end=False) if may_be_labelled(row) else None

    held: deque[Cells | Unreadable] = deque()
    for item in body:
        held.append(item)
        if len(held) > _MAX_FOOTER_ROWS:
            earliest = held.popleft()
            yield earliest, above_the_end(earliest)
    # the first that is held stays out of the footer, so that the footer has a row above it
    footer = list(takewhile(_may_be_footer, reversed(list(held)[1:])))[::-1]
    above = list(held)[: len(held) - len(footer)]
    yield from ((item, above_the_end(item)) for item in above)

    data = [row for row in first_rows if above and row.number < above[0].number]
    data += [item for item in above if isinstance(item, Cells) and item.filled]
    previous, follows_one = data[-1] if data else None, False
    for item in footer:
        if isinstance(item, Unreadable) or not (previous and item.filled):
            yield item, None
            continue
        finding = remarks.footnote(item, previous, data, follows_one)
        if not finding and may_sum_up(item):
            finding = totals.judge(item, at_end=True)
        if not finding:
            data.append(item)
        previous, follows_one = item, bool(finding and finding.certain)
        yield item, finding


def _may_be_footer(item: Cells | Unreadable) -> bool:
    if isinstance(item, Unreadable) or not item.filled:
        return True
    return remarks.is_one_text(item) or may_sum_up(item)


def _look_ahead(grid: Grid) -> list[Cells | Unreadable]:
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


def _ragged(found: int, needed: int) -> str:
    return (
        f"has {count(found, 'cell')} where the header has {needed}. Mend the row, and quote "
        "cells that hold the delimiter; or, if the delimiter is wrong, give --delimiter."
    )


def _usual_width(rows: list[Cells]) -> int:
    return Counter(len(row.values) for row in rows).most_common(1)[0][0]
