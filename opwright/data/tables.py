"""From a grid of cells to rows: what CSV files and sheets have in common."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain

from opwright.data.backslashes import backslash_advice
from opwright.data.cells import Block, Cells, Grid, is_empty, singly
from opwright.data.declared import TYPES, Declared, as_declared
from opwright.data.headers import columns_of, count_titles, require_names, require_plain_start
from opwright.data.records import MAX_ROW_CHARACTERS, Record, TextRows, Unreadable
from opwright.data.remarks import with_remarks
from opwright.data.streams import Source
from opwright.errors import InputError
from opwright.text import count, show

_LOOKAHEAD, _MAX_NOTICES = 100, 10


def read_table(
    source: Source, grid: Grid, again: Grid, sheet: str | None, sure: bool
) -> Iterator[Record | TextRows | Unreadable]:
    """`again` is the same grid, not yet begun. `sure` says that the user vouched for the header."""
    where = f"{source.file}, line" if sheet is None else f"{source.file}, sheet {show(sheet)}, row"
    ahead = _look_ahead(grid)
    start = ahead[:_LOOKAHEAD]
    rows = [item for item in start if isinstance(item, Cells) and item.filled]
    if not sure:
        require_plain_start(rows, where)
    titles = count_titles(rows, where, sure or sheet is not None)
    for line in start:
        # with a bad line at the top, the header is unknown
        if isinstance(line, Unreadable) and (not rows or line.number < rows[titles].number):
            raise InputError(f"{where} {line.number}, {line.reason}")
    if not rows:
        return
    for title in rows[:titles]:
        source.notice(_left_out(title, "above the header", where))
    header, *first_rows = rows[titles:]
    if not sure:
        require_names(header, first_rows, where)
    table = _Table(header, first_rows, where, source.file.types)
    source.header[:] = table.columns
    body = table.body(chain(ahead, grid))
    if source.file.all_rows:
        yield from chain.from_iterable(map(table.records, body))
        return
    left_out = 0
    for item, remark in with_remarks(body, singly(table.body(again)), first_rows):
        if not remark or not isinstance(item, Cells):
            yield from table.records(item)
        elif not remark.certain:
            reason = f"may be {remark.what}. Remove it or, if it is data, give --all-rows."
            yield Unreadable(item.number, item.content, reason)
        elif (left_out := left_out + 1) <= _MAX_NOTICES:
            source.notice(f"{_left_out(item, remark.what, where)} --all-rows reads it as data.")
    if left_out > _MAX_NOTICES:
        source.notice(f"Left out {count(left_out - _MAX_NOTICES, 'more row')} of {source.file}.")


def _look_ahead(grid: Grid) -> list[Cells | Unreadable]:
    start: list[Cells | Unreadable] = []
    size = 0
    for item in grid:
        start += (rows := list(singly([item])))
        size += sum(len(row.content) for row in rows)
        if len(start) >= _LOOKAHEAD or size > MAX_ROW_CHARACTERS // 4:
            break
    return start


def _left_out(row: Cells, what: str, where: str) -> str:
    return f"Left out {where} {row.number}, which is {what}: {show(', '.join(row.texts), 80)}."


class _Table:
    def __init__(self, header: Cells, first_rows: list[Cells], where: str, types: Declared) -> None:
        self._header, self._types = header, types
        self.columns = columns_of(header, first_rows, where)
        for name, _ in types:
            if name not in self.columns:
                raise InputError(
                    f"{where} {header.number}, the header, has no column {show(name, 60)}. "
                    f"Give --type one of {show([*self.columns])}."
                )
        self._needed = max(self.columns.values()) + 1
        # a delimiter at the end of every row is a habit; at the end of one, cells may have shifted
        usual = Counter(len(row.values) for row in first_rows or [header]).most_common(1)[0][0]
        self._widths = {self._needed, len(header.values), max(usual, self._needed)}
        self._unnamed = sorted(set(range(max(self._widths))) - set(self.columns.values()))

    def body(self, grid: Grid) -> Grid:
        for item in grid:
            if isinstance(item, Block) and self._is_plain(item):
                yield item
                continue
            for row in singly([item]):
                # in a single column, "" is how an empty cell is written
                if row.number > self._header.number and (row.content != '""' or self._needed == 1):
                    yield row

    def _is_plain(self, block: Block) -> bool:
        """Whether each of its rows holds something, and has just one cell for each name."""
        rows, width = block.rows, len(self._header.values)
        return (
            block.number > self._header.number
            and len(self.columns) == width
            and set(map(len, rows)) == {width}
            and self._header.values not in rows
            and all(row[0].strip() or "".join(row).strip() for row in rows)
        )

    def records(self, item: Cells | Block | Unreadable) -> Iterator[Record | TextRows | Unreadable]:
        # as JSON, each row repeats the names, however long they are
        most = MAX_ROW_CHARACTERS // 8 // (len(self._header.content) + 1)
        if not isinstance(item, Block) or self._types or len(item.rows) > most:
            return map(self._record, singly([item]))
        return iter([TextRows(item.numbers, tuple(self.columns), item.rows)])

    def _record(self, row: Cells | Unreadable) -> Record | Unreadable:
        if isinstance(row, Unreadable):
            return row
        number, values, content, covered = row
        if len(values) not in self._widths or "".join(values[len(self._header.values) :]).strip():
            reason = (
                f"has {count(len(values), 'cell')} where the header has {self._needed}. Mend the "
                "row, and quote cells that hold the delimiter; or, if the delimiter is wrong, "
                "give --delimiter."
            )
            reason += backslash_advice(content)
            return Unreadable(number, content, reason)
        for index in self._unnamed:
            if index < len(values) and not is_empty(values[index]):
                reason = (
                    f"has a value in column {index + 1}, which has no name. Name every column in "
                    "the header, which must be one row."
                )
                return Unreadable(number, content, reason)
        if self._needed > 1 and values == self._header.values:
            return Unreadable(number, content, "repeats the header. Remove it.")
        if covered:
            values = [covered.get(index, value) for index, value in enumerate(values)]
        fields = {name: values[index] for name, index in self.columns.items()}
        for name, kind in self._types:
            try:
                fields[name] = as_declared(fields[name], kind)
            except ValueError:
                reason = (
                    f"has {show(str(fields[name]), 60)} in {show(name, 60)}, which is not "
                    f"{TYPES[kind].wanted}. Mend the cell, or leave out that column's --type."
                )
                return Unreadable(number, content, reason)
        return Record(number, fields)
