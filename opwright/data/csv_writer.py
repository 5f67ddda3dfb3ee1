"""Writing CSV and TSV as the csv module would, but a column at a time, which is far quicker."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO, Any

import simplejson

from opwright.data.files import DataFile
from opwright.data.formulas import all_guarded
from opwright.data.json_files import spooled_batches, spooled_names
from opwright.data.json_text import json_text

_CELLS_AT_ONCE = 1 << 16


def write_csv(spool: Path, target: IO[bytes], inputs: list[DataFile], delimiter: str) -> None:
    names = spooled_names(spool)
    if not names:
        return
    most = _CELLS_AT_ONCE // len(names) + 1
    target.write(csv_lines([[name] for name in names], delimiter))
    for rows in spooled_batches(spool, exact=True):
        for start in range(0, len(rows), most):
            part = rows[start : start + most]
            target.write(csv_lines([[row.get(name) for row in part] for name in names], delimiter))


def csv_lines(columns: Iterable[Sequence[Any]], delimiter: str) -> bytes:
    cells = [_cells(column, delimiter) for column in columns]
    # an empty line is no row
    lines = (line or '""' for line in map(delimiter.join, zip(*cells, strict=True)))
    text = "\r\n".join([*lines, ""])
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
