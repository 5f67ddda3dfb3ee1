"""Writing CSV and TSV as the csv module would, but a column at a time, which is far quicker."""

import io
import sys
from collections.abc import Iterable, Sequence
from itertools import chain, repeat
from pathlib import Path
from typing import IO, Any

import simplejson

from opwright.data.files import DataFile
from opwright.data.formulas import all_guarded
from opwright.data.json_files import spooled_batches, spooled_names
from opwright.data.json_text import json_text
from opwright.data.stated_columns import columns_without_rows

_CELLS_AT_ONCE = 1 << 16


def write_csv(spool: Path, target: IO[bytes], inputs: list[DataFile], delimiter: str) -> None:
    if not (rows := next(spooled_batches(spool), [])):
        target.write(csv_lines(zip(columns_without_rows(spool, inputs)), delimiter))
        return
    # the first rows mostly have all the fields, which saves a pass where the file can be rewritten
    if isinstance(target, io.BufferedWriter) and target.seekable():
        start = target.tell()
        if _wrote(spool, target, list(dict.fromkeys(chain.from_iterable(rows))), delimiter):
            return
        target.truncate(target.seek(start))
    _wrote(spool, target, spooled_names(spool), delimiter)


def _wrote(spool: Path, target: IO[bytes], names: list[str], delimiter: str) -> bool:
    """It stops at a row that has other fields too."""
    known, most = set(names), _CELLS_AT_ONCE // (len(names) or 1) + 1
    target.write(csv_lines(zip(names), delimiter))
    for rows in spooled_batches(spool, exact=True):
        if not all(map(known.issuperset, rows)):
            return False
        for start in range(0, len(rows), most):
            part = rows[start : start + most]
            columns = [list(map(dict.get, part, repeat(name))) for name in names]
            target.write(csv_lines(columns, delimiter))
    return True


def csv_lines(columns: Iterable[Sequence[Any]], delimiter: str) -> bytes:
    cells = [_cells(column, delimiter) for column in columns]
    # an empty line is no row
    if len(cells) == 1:
        cells = [[cell or '""' for cell in cells[0]]]
    text = "\r\n".join([*map(delimiter.join, zip(*cells, strict=True)), ""])
    if sys.version_info < (3, 11):
        # its csv module cannot read NUL
        text = text.replace("\0", "\\u0000")
    return text.encode(errors="backslashreplace")


def _cells(values: Sequence[Any], delimiter: str) -> Sequence[str]:
    types = set(map(type, values))
    if types == {int}:
        return list(map(str, values))
    # no number's text is taken for a formula
    texts = all_guarded(values if types == {str} else list(map(_text, values)))
    joined = "".join(texts)
    if '"' in joined:
        texts = [text.replace('"', '""') for text in texts]
    elif not (delimiter in joined or "\n" in joined or "\r" in joined):
        return texts
    return [
        f'"{text}"' if delimiter in text or '"' in text or "\n" in text or "\r" in text else text
        for text in texts
    ]


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, simplejson.RawJSON):
        return str(value.encoded_json)
    if type(value) is int:
        return str(value)
    return "" if value is None else json_text(value)
