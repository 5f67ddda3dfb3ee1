"""Lets DuckDB read JSON Lines itself, where every line is built like one of the first.

Those give the columns' types, and a regular expression that allows only their keys, in their
orders, with values of their types. A line that matches is valid, has no key twice and changes no
column's type.
"""

import json
import re
from collections import defaultdict
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from opwright.data.files import DataFile
from opwright.data.json_text import plain_rows
from opwright.data.proofs import (
    Claim,
    Prover,
    estimated_lines,
    first_line_of,
    read_csv,
    tail_of,
    times_in,
)
from opwright.data.readers import open_raw_lines
from opwright.operators.contract import ContractError
from opwright.operators.sql.staging import lines_in
from opwright.operators.sql.survey import Survey
from opwright.operators.sql.tables import sql_text

_SAMPLE_BYTES, _LONGEST_PATTERN = 1 << 20, 20_000
# with longer rows, or more floats whose spelling counts, our own reader is the quicker
_MOST_MEAN_BYTES, _MOST_FLOATS = 600, 5
_HEX = "[[:xdigit:]]"
# never half of a UTF-16 pair
_ESCAPE = (
    rf'\\(?:["\\/bfnrt]|u(?:[0-9a-cefA-CEF]{_HEX}|[dD][0-7]'
    rf"|[dD][89abAB]{_HEX}{{2}}\\u[dD][c-fC-F]){_HEX}{{2}})"
)
_SCALARS: dict[type, str] = {
    str: rf'"(?:[^"\\\x00-\x1f]|{_ESCAPE})*"',
    bool: "true|false",
    int: r"-?(?:0|[1-9]\d{0,17}|[1-8]\d{18})",
    float: r"-?(?:0|[1-9]\d{0,19})(?:\.\d+(?:[eE][-+]?\d\d?)?|[eE][-+]?\d\d?)",
}
# a longer integer may not fit a float, and would then make text of the column
_BESIDE_FLOATS = r"-?(?:0|[1-9]\d{0,14})"


def claim_for(files: list[DataFile], paths: list[str]) -> Claim | None:
    for file in files:
        with open_raw_lines(file) as stream:
            if not stream:
                return None
    with files[0].path.open("rb") as first:
        lines = [line for line in first.readlines(_SAMPLE_BYTES) if not line.isspace()]
    sample = b"".join(lines)
    if len(sample) >= _MOST_MEAN_BYTES * len(lines) or not (rows := plain_rows(sample, lines)):
        return None
    survey = Survey()
    try:
        survey.see(b"\n".join([*map(bytes.rstrip, lines), b""]))
        is_alike = f"regexp_full_match(json, {sql_text(_objects(rows))})"
    except (ContractError, OverflowError):
        return None
    # a table that is inexact already has its values taken from its lines
    kinds = survey.types if survey.is_exact else {}
    floats = [name for name, kind in kinds.items() if kind == "DOUBLE"]
    if len(floats) > _MOST_FLOATS or "DOUBLE[]" in kinds.values():
        return None
    condition = " and ".join([is_alike, *map(_is_shortest, floats)])
    count = sum(map(estimated_lines, paths))
    return Claim(lines_in(paths, _reader(paths), survey, count), partial(_proved_rows, condition))


def _proved_rows(condition: str, path: str, prover: Prover) -> int:
    """How many rows it has; or 0 unless all meet the condition, and they make up the file."""
    found = prover.answer(
        f"select count(*), sum(strlen(json)) from {_reader([path])}"
        f" where if({condition}, true, error('It is of another kind.'))"
    )
    rows, size = found or (0, 0)
    if not rows:
        return 0
    first, tail = first_line_of(path), tail_of(path)
    newline = b"\r\n" if first.endswith(b"\r\n") else b"\n"
    breaks = sum(times_in(block, newline) for block in chain([first], prover.blocks_of(path)))
    at_end = times_in(tail[len(tail.rstrip(b"\r\n")) :], newline)
    # with one line break between each two
    is_all = (
        breaks - at_end == rows - 1 and size + breaks * len(newline) == Path(path).stat().st_size
    )
    return int(rows) if is_all else 0


def _reader(paths: list[str]) -> str:
    """Not its reader of JSON, whose rows it takes to be few, and would all hold for a join."""
    dialect = "header = false, delim = '\t', quote = '', escape = ''"
    return f"(from {read_csv(paths, ['json'], dialect)} where json is not null)"


def _pattern(values: list[Any]) -> str:
    """For null, and any value that is built like one of these."""
    by_type = defaultdict(list)
    for value in values:
        by_type[type(value)].append(value)
    scalars = _SCALARS | {int: _BESIDE_FLOATS} if float in by_type else _SCALARS
    choices = ["null", *(pattern for kind, pattern in scalars.items() if kind in by_type)]
    if list in by_type:
        item = _pattern([item for value in by_type[list] for item in value])
        choices.append(rf"\[(?:{item}(?:, ?{item})*)?\]")
    if dict in by_type:
        choices.append(_objects(by_type[dict]))
    return _any_of(choices)


def _objects(objects: list[dict[str, Any]]) -> str:
    by_key = defaultdict(list)
    for own in objects:
        for key, value in own.items():
            by_key[key].append(value)
    pairs = {key: f"{_key(key)}: ?{_pattern(values)}" for key, values in by_key.items()}
    orders = dict.fromkeys(map(tuple, objects))
    return _any_of([rf"\{{{', ?'.join(pairs[key] for key in order)}\}}" for order in orders])


def _any_of(choices: list[str]) -> str:
    if sum(map(len, choices)) > _LONGEST_PATTERN:
        raise OverflowError("The rows are of too many kinds.")
    return f"(?:{'|'.join(choices)})"


def _key(key: str) -> str:
    spellings = {json.dumps(key, ensure_ascii=escapes) for escapes in (True, False)}
    return _any_of([re.sub(r"[^\w]", _escaped, text, flags=re.ASCII) for text in sorted(spellings)])


def _escaped(character: re.Match[str]) -> str:
    return rf"\x{{{ord(character[0]):x}}}"


def _is_shortest(field: str) -> str:
    """SQL for whether the field's float is spelled as it will be written. No row is nested."""
    pattern = sql_text(f"[{{,] ?{_key(field)}: ?([^,}}]*)")
    number = f"nullif(regexp_extract(json, {pattern}, 1), 'null')"
    return f"coalesce({number} = {number}::double::varchar and not contains({number}, 'e'), true)"
