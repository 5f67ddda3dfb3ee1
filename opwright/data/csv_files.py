"""Reading CSV and TSV. Cells stay text."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from opwright.data.backslashes import backslash_advice, needs_backslashes, standard_quoting
from opwright.data.cells import Block, Grid
from opwright.data.files import DataFile
from opwright.data.records import MAX_ROW_CHARACTERS, TOO_LONG, Record, TextRows, Unreadable
from opwright.data.streams import HEAD_BYTES, Source, open_source
from opwright.data.tables import read_table
from opwright.errors import InputError
from opwright.text import show

USUAL_DELIMITERS = {".csv": ",", ".tsv": "\t"}
_DELIMITERS = ",;\t|"
_BLOCK_CHARACTERS = 64 << 10
_SEP_LINE = re.compile(r'"?sep=([^\r\n"])"?[,;\t]*(\r\n?|\n)', re.IGNORECASE)
_QUOTING = 'Put quotes around the whole cell, and write each " inside it as "".'


def read_csv(source: Source, usual: str) -> Iterator[Record | TextRows | Unreadable]:
    """`usual` is the delimiter that the file's extension stands for."""
    dialect, has_sep_line, escaped = _sniffed(source, usual)

    def again() -> Grid:
        with open_source(source.file) as reopened:
            yield from _grid(reopened, dialect, has_sep_line, escaped)

    grid = _grid(source, dialect, has_sep_line, escaped)
    sure = has_sep_line or bool(source.file.delimiter)
    return read_table(source, grid, again(), sheet=None, sure=sure)


def plain_delimiter(file: DataFile) -> str | None:
    """Its delimiter, if it is UTF-8 and its dialect is otherwise the standard one."""
    with open_source(file) as source:
        if source.zipped or source.encoding != "utf-8" or "\0" in source.start:
            return None
        usual = "\t" if file.path.suffix.lower() == ".tsv" else ","
        dialect, *oddities = _sniffed(source, usual)
    is_plain = not (any(oddities) or dialect["skipinitialspace"] or "quoting" in dialect)
    return dialect["delimiter"] if is_plain and dialect["delimiter"] in _DELIMITERS else None


def _sniffed(source: Source, usual: str) -> tuple[dict[str, Any], bool, bool]:
    """The dialect, whether a first line declares it, and whether a backslash escapes a quote."""
    # the limit is the whole process's, so it is only ever raised
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARACTERS))
    sample, delimiter = source.start, source.file.delimiter
    if is_cut := len(source.head) > HEAD_BYTES - 4:
        sample = sample[: sample.rfind("\n") + 1] or sample
    if declared := _SEP_LINE.match(sample):
        sample, delimiter = sample[declared.end() :], delimiter or declared[1]
    escaped = source.file.backslashes or needs_backslashes(sample, delimiter or _DELIMITERS, is_cut)
    if escaped:
        sample = standard_quoting(sample)
    dialect = _dialect(sample, delimiter or _delimiter(sample, usual, source.file))
    return dialect, bool(declared), escaped


def _is_even(sample: str, **dialect: Any) -> bool:
    """Whether the first rows are all split into the same number of cells."""
    reader = csv.reader(io.StringIO(sample.replace("\0", ""), newline=""), **dialect)
    widths = [len(row) for row in islice((row for row in reader if "".join(row).strip()), 200)]
    return len(set(widths)) == 1 and widths[0] > 1


def _delimiter(sample: str, usual: str, file: DataFile) -> str:
    lines = [line for line in sample.splitlines(True) if line.strip()][:100]
    # a stray semicolon in a single column of text is no delimiter
    marks = [
        mark
        for mark in _DELIMITERS
        if lines and (mark in lines[0] or 3 * sum(mark in line for line in lines) > len(lines))
    ]
    even = [mark for mark in marks if _is_even(sample, delimiter=mark)]
    if len(even) > 1 and usual != "\t":
        raise InputError(
            f"{file} is a table both when split at {show(even[0])} and at {show(even[1])}. "
            "Say which with --delimiter."
        )
    if usual in even or marks in ([], [usual]):
        return usual
    if len(even) == 1:
        return even[0]
    # imported late, since it takes longer than reading most files
    from clevercsv import Detector

    found = Detector().detect("".join(lines)[:16384], delimiters=marks)
    return (found and found.delimiter) or usual


def _dialect(sample: str, delimiter: str) -> dict[str, Any]:
    # typed by hand as `a, b, c`, from the header on
    names = sample.lstrip().partition("\n")[0].split(delimiter)[1:]
    is_spaced = bool(names) and all(re.match(r" +\S", name) for name in names)
    dialect = {"delimiter": delimiter, "skipinitialspace": is_spaced}
    # many programs write TSV with no quoting at all, so that a quote is just a character
    unquoted = dialect | {"quoting": csv.QUOTE_NONE}
    if delimiter == "\t" and _is_even(sample, **unquoted):
        try:
            _is_even(sample, strict=True, **dialect)
        except csv.Error:
            return unquoted
    return dialect


def _grid(source: Source, dialect: dict[str, Any], has_sep_line: bool, escaped: bool) -> Grid:
    text, padding = source.text(""), " \t\r\n" + dialect["delimiter"]
    # the lines of the row in hand, their size, and the number of the first
    held: list[str] = []
    size, number, ended = 0, 1, False
    # read already, for a block that ended before them
    waiting: deque[str] = deque()
    if has_sep_line:
        text.readline()
        number = 2

    def lines() -> Iterator[str]:
        nonlocal size, number, ended
        while line := waiting.popleft() if waiting else text.readline(MAX_ROW_CHARACTERS + 1):
            if not (held or line.lstrip(padding) or len(line) > MAX_ROW_CHARACTERS):
                number += 1
                continue
            if (size := size + len(line)) > MAX_ROW_CHARACTERS:
                reason = f"has a quote that is never closed, or {TOO_LONG}" if held else TOO_LONG
                raise InputError(f"{source.file}, line {number}, {reason}")
            held.append(line)
            # only inside quotes does a row go on to another line
            yield standard_quoting(line, quoted=len(held) > 1) if escaped else line
        ended = True

    reader = csv.reader(lines(), strict=True, **dialect)
    while True:
        while not (waiting or escaped) and (part := text.read(_BLOCK_CHARACTERS)):
            part += text.readline(MAX_ROW_CHARACTERS + 1)
            waiting += (ahead := io.StringIO(part, newline="").readlines())
            if len(part) <= MAX_ROW_CHARACTERS:
                yield (block := _block(number, ahead, dialect))
                number, waiting = number + block.starts[-1], deque(ahead[block.starts[-1] :])
        try:
            values = next(reader)
            yield from Block(number, held, [values], [0, len(held)]).singly()
        except StopIteration:
            return
        except csv.Error as error:
            advice = _QUOTING if escaped else _QUOTING + backslash_advice("".join(held))
            if len(held) > 1:
                # where the next row starts is no longer known
                raise InputError(
                    f"{source.file}, line {number}, has a quote that is not properly closed by "
                    f"line {number + len(held) - 1}. {advice}"
                ) from None
            problem = "a quote that is never closed" if ended else error
            reason = f"is not valid CSV: {problem}. {advice}"
            yield Unreadable(number, held[0].rstrip("\r\n"), reason)
        number, size = number + len(held), 0
        held.clear()


def _block(number: int, lines: list[str], dialect: dict[str, Any]) -> Block:
    """The rows before the first that is faulty, or that goes on past these lines."""
    reader = csv.reader(lines, strict=True, **dialect)
    rows, starts = [], [0]
    with suppress(csv.Error):
        for values in reader:
            rows.append(values)
            starts.append(reader.line_num)
    return Block(number, lines, rows, starts)
