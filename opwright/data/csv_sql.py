"""SQL that reads and writes CSV as our reader and writer do, for the files where it can.

Our reader settles the dialect and the header, and must find nothing but data in the first rows.
One pass of DuckDB then shows that it drops no byte of the file, and that no row needs judging.
"""

import csv
import io
import re
import sys
from codecs import BOM_UTF8
from contextlib import closing
from functools import partial
from itertools import islice, zip_longest
from operator import itemgetter
from typing import NamedTuple

from opwright.data.cells import Cells
from opwright.data.csv_files import plain_delimiter
from opwright.data.csv_writer import csv_lines
from opwright.data.files import DataFile
from opwright.data.proofs import (
    Claim,
    Prover,
    estimated_lines,
    first_line_of,
    read_csv,
    tail_of,
    times_in,
)
from opwright.data.readers import Record, read_file
from opwright.data.remarks import TOTAL_LABEL, may_be_footer
from opwright.operators.sql.survey import MOST_COLUMNS
from opwright.operators.sql.tables import Layout, sql_text
from opwright.operators.table_files import Files

_FIRST_ROWS = 200
# what Python's `strip` removes, for RE2
_SPACE = r"[\t-\r\x1c-\x1f\x85\pZ]"
_TOTAL = TOTAL_LABEL.replace(r"\w", r"[\pL\pN_]").replace(r"\W", r"[^\pL\pN_]")
_NO_DATA = sql_text(f"(?i){_SPACE}*({_TOTAL})?{_SPACE}*")
_QUOTE_AFTER_SPACE = re.compile(rb'" +(?=")')


class _Start(NamedTuple):
    header: tuple[str, ...]
    delimiter: str

    def reader(self, paths: list[str]) -> str:
        dialect = (
            f"""header = true, delim = {sql_text(self.delimiter)}, quote = '"', escape = '"'"""
        )
        return read_csv(paths, [f"c{at}" for at in range(len(self.header))], dialect)


def claim_for(files: list[DataFile], paths: list[str]) -> Claim | None:
    firsts = list(map(_first_rows, files))
    starts = set(map(_start, files, firsts))
    if len(starts) > 1 or not (start := starts.pop()):
        return None
    if not all(_ends_with_data(file, start) for file in files):
        return None
    count = sum(map(_estimated_rows, paths, firsts))
    size = sum(file.path.stat().st_size for file in files) + 16 * count * len(start.header)
    cells = ", ".join(f"coalesce(c{at}, '') as c{at}" for at in range(len(start.header)))
    types = {name.strip(): "VARCHAR" for name in start.header}
    query = f"select {cells} from {start.reader(paths)}"
    return Claim(Files(paths, count, size, types, query), partial(_proved_rows, start))


def _first_rows(file: DataFile) -> list[Record]:
    """Empty if our reader finds anything else among them."""
    notices: list[str] = []
    with closing(item for item in read_file(file, notices.append)) as items:
        first = list(islice(items, _FIRST_ROWS))
    records = [item for item in first if isinstance(item, Record)]
    return records if len(records) == len(first) and not notices else []


def _estimated_rows(path: str, first: list[Record]) -> int:
    """A row may have many lines."""
    lines_a_row = max((first[-1].number - 1) // len(first), 1)
    return max(estimated_lines(path) // lines_a_row, 1)


def _start(file: DataFile, first: list[Record]) -> _Start | None:
    if file.types or not (first and (delimiter := plain_delimiter(file))):
        return None
    header, names = _only_row(first_line_of(file.path), delimiter), list(first[0].row)
    if [name.strip() for name in header] != names or not 1 < len(names) <= MOST_COLUMNS:
        return None
    return _Start(tuple(header), delimiter)


def _only_row(line: bytes, delimiter: str) -> list[str]:
    """Empty unless it is just one row."""
    try:
        text = io.StringIO(line.removeprefix(BOM_UTF8).decode(), newline="")
        (row,) = csv.reader(text, delimiter=delimiter, strict=True)
    except (csv.Error, ValueError):
        return []
    return row


def _ends_with_data(file: DataFile, start: _Start) -> bool:
    tail = tail_of(file.path).rstrip(b"\r\n")
    last = _only_row(tail[_row_start(tail, len(tail)) :], start.delimiter)
    return len(last) == len(start.header) and not may_be_footer(Cells(0, last, ""))


def _proved_rows(start: _Start, path: str, prover: Prover) -> int:
    """How many rows it has; or 0 if DuckDB might read any otherwise than we would."""
    header, delimiter = start
    # the bytes below the header, but for quotes and line breaks
    size, has_quotes = 0, False
    for block in prover.blocks_of(path):
        quotes = times_in(block, b'"')
        if b"\0" in block or (quotes and _has_two_quotings(block, delimiter)):
            return 0
        size += len(block) - quotes - times_in(block, b"\n") - times_in(block, b"\r")
        has_quotes |= bool(quotes)

    cells = columns = [f"c{at}" for at in range(len(header))]
    for mark in '"\r\n' if has_quotes else "":
        cells = [f"replace({cell}, '{mark}', '')" for cell in cells]
    is_header = " and ".join(
        f"coalesce({column}, '') = {sql_text(name)}"
        for column, name in zip(columns, header, strict=True)
    )
    found = prover.answer(
        f"select count(*), bool_or(({is_header})"
        f" or regexp_full_match(coalesce({', '.join(columns)}, ''), {_NO_DATA})),"
        f" {', '.join(f'sum(strlen({cell}))' for cell in cells)} from {start.reader([path])}"
    )
    if not found or found[1]:
        return 0
    count, _, *sizes = found
    # DuckDB passes over spaces beside quotes, and empty cells at a row's end
    return int(count) if size == sum(filter(None, sizes)) + count * (len(header) - 1) else 0


def _has_two_quotings(block: bytes, delimiter: str) -> bool:
    """As in `"a" "b"`, which is one cell to DuckDB and a fault to us."""
    for found in _QUOTE_AFTER_SPACE.finditer(block):
        start = end = found.start() + 1
        while block[start - 1 : start] == b'"':
            start -= 1
        # otherwise they are doubled quotes, inside a cell
        if (end - start) % 2 or block[start - 1 : start] in f"\r\n{delimiter}".encode():
            return True
    return False


def _row_start(text: bytes, end: int, quotes: int = 0) -> int:
    """The latest line start before `end` that leaves an even number of quotes with these."""
    while True:
        start = text.rfind(b"\n", 0, end) + 1
        quotes += text.count(b'"', start, end)
        if not (quotes % 2 and start):
            return start
        end = start - 1


def layout_for(types: dict[str, str], delimiter: str) -> Layout | None:
    """The rows alone, with formulas as they are and # in quotes. `CsvFinisher` does the rest."""
    # its csv module cannot read NUL, which our writer therefore spells out
    if sys.version_info < (3, 11):
        return None
    values = []
    for at, kind in enumerate(types.values()):
        value = f"c{at}"
        if kind == "VARCHAR":
            # DuckDB puts empty text in quotes
            value = f"nullif({value}, '')"
        elif re.fullmatch(r"DOUBLE|DECIMAL\([\d, ]+\)", kind):
            value = f"to_json({value})::varchar"
        elif not re.fullmatch(r'U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|BOOLEAN|DATE|"NULL"', kind):
            return None
        values.append(value)
    if len(values) == 1:
        # an empty line is no row
        values = [f"coalesce(({values[0]})::varchar, '')"]
    options = "format csv, header false, new_line '\r\n'"
    return Layout(values, f"{options}, delimiter {sql_text(delimiter)}")


class CsvFinisher:
    """Adds the header to what DuckDB wrote, and guards its formulas, outside the sandbox."""

    _SIGNS = b"-=+@\xef"
    # quotes, and each byte of any white space
    _SKIPPED = b'"\0' + "".join(filter(str.isspace, map(chr, range(0x3001)))).encode()
    # in text that has been translated: a cell that starts with a sign, and is no negative number
    _MAY_RUN = re.compile(rb",(=|-(?![0-9.]*,))")

    def __init__(self, names: list[str], delimiter: str) -> None:
        self._delimiter, self._header, self._rest = delimiter, csv_lines(zip(names), delimiter), b""
        separators = f"\n{delimiter}".encode()
        # a byte that is no sign stands in for a comma that is no delimiter
        self._table = bytes.maketrans(b"," + separators + self._SIGNS, b"a,,-====")
        self._skipped = self._SKIPPED.translate(None, separators)
        # a cell that is in quotes only for a #, which DuckDB takes for the start of a comment
        self._needless_quotes = re.compile(
            rb'"(?<![^%s]")([^"\r%s#]*#[^"\r%s]*)"(?!")' % (separators, separators, separators)
        )

    def __call__(self, piece: bytes) -> bytes:
        """Takes the file's pieces in order, and gives those of the output."""
        block = self._rest + piece
        end = _row_start(block, len(block), times_in(block, b'"'))
        block, self._rest = block[:end], block[end:]
        if any(sign in block for sign in self._SIGNS) and self._MAY_RUN.search(
            b"," + block.translate(self._table, self._skipped)
        ):
            csv.field_size_limit(max(csv.field_size_limit(), len(block)))
            text = io.StringIO(block.decode(errors="replace"), newline="")
            rows = csv.reader(text, delimiter=self._delimiter)
            block = csv_lines(zip_longest(*rows), self._delimiter)
        elif b"#" in block:
            block = self._needless_quotes.sub(itemgetter(1), block)
        header, self._header = self._header, b""
        return header + block
