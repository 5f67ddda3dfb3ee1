"""How the rows that came out differ from those that were wanted, at any size and in any order."""

import hashlib
import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal

from pydantic import BaseModel, Field

from opwright.data.formulas import guarded
from opwright.data.records import Record
from opwright.operators.contract import Row
from opwright.text import canonical

Records = Callable[[], Iterable[Record]]
# what is told apart. `exact`: everything. `json`: not 6 from 6.0. `columns`: nor null from absent.
# `text`: nor a value from its text, or null from an empty text
Form = Literal["exact", "json", "columns", "text"]

_MOST_PAIRED, _MOST_LISTED, _CANDIDATES = 50_000, 10, 8
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,300})(\.\d+)?([eE][-+]?\d{1,3})?")


class Mismatch(BaseModel):
    """A wanted row that is missing, a row that is extra, or two that differ in some cells."""

    expected: Row | None = None
    expected_line: int | None = None
    got: Row | None = None
    # its place among the rows that came out
    line: int | None = None
    fields: list[str] = []


class Comparison(BaseModel):
    expected_rows: int
    rows: int
    matching: int
    missing: int
    extra: int
    differing: int
    # the rows are compared without these
    missing_fields: list[str]
    extra_fields: list[str]
    # where the order counts: the first row that is out of place
    misplaced: Mismatch | None
    # a few of each sort
    mismatches: list[Mismatch]
    all_mismatches: list[Mismatch] = Field(default_factory=list, exclude=True, repr=False)

    @property
    def is_met(self) -> bool:
        wrong_rows = self.missing or self.extra or self.differing or self.misplaced
        return not (wrong_rows or self.missing_fields or self.extra_fields)


def compare(wanted: Records, got: Records, form: Form, ordered: bool) -> Comparison:
    """Each is read up to three times. Memory holds a digest of each row, and the odd rows."""
    (wanted_rows, wanted_types), (rows, types) = _survey(wanted), _survey(got)
    missing_fields = [name for name in wanted_types if name not in types and rows]
    extra_fields = [name for name in types if name not in wanted_types and wanted_rows]
    if form == "exact":
        missing_fields = extra_fields = []
    unshared = {*missing_fields, *extra_fields}
    names = [name for name in wanted_types | types if name not in unshared]
    cells = _Cells(form, {name: types[name] | wanted_types[name] for name in names})

    left = Counter(cells.digest(row) for _, row in wanted())
    extra = _left_over(got(), left, cells)
    extra_rows = (-left).total()
    missing_rows = (+left).total()
    missing = _still_wanted(wanted(), left, cells) if missing_rows else []
    mismatches = _paired(missing, extra, cells)
    differing = [found for found in mismatches if found.fields]
    misplaced = None
    if ordered and not mismatches:
        pairs = zip(wanted(), got(), strict=True)
        odd = (_mismatch(a, b, []) for a, b in pairs if cells.of(a.row) != cells.of(b.row))
        misplaced = next(odd, None)
    absent = [found for found in mismatches if found.got is None]
    surplus = [found for found in mismatches if found.expected is None]
    return Comparison(
        expected_rows=wanted_rows,
        rows=rows,
        matching=wanted_rows - missing_rows,
        missing=missing_rows - len(differing),
        extra=extra_rows - len(differing),
        differing=len(differing),
        missing_fields=missing_fields,
        extra_fields=extra_fields,
        misplaced=misplaced,
        mismatches=[m for sort in (absent, surplus, differing) for m in sort[:_MOST_LISTED]],
        all_mismatches=mismatches,
    )


def as_text(value: Any) -> str:
    """A value whatever its type, for telling where it has come from."""
    return _Cells("text", {"": {int, bool}}).of({"": value})[0]


@dataclass(frozen=True)
class _Cells:
    form: Form
    # the types that each field has, on either side
    types: dict[str, set[type]]

    def of(self, row: Row) -> list[str]:
        if self.form == "exact":
            return [canonical(row[name]) if name in row else "" for name in self.types]
        if self.form == "json":
            return [_typed(row[name]) if name in row else "" for name in self.types]
        if self.form == "columns":
            return [_typed(row.get(name)) for name in self.types]
        return [_loose(row.get(name), types) for name, types in self.types.items()]

    def digest(self, row: Row) -> bytes:
        return hashlib.blake2b(repr(self.of(row)).encode(), digest_size=12).digest()


def _typed(value: Any) -> str:
    if isinstance(value, dict):
        return repr(sorted((name, _typed(item)) for name, item in value.items()))
    if isinstance(value, list):
        return repr([_typed(item) for item in value])
    return _number(value) if type(value) in (int, float) else canonical(value)


def _loose(value: Any, types: set[type]) -> str:
    """Text stands for another type only in a field that has some, so "1.10" is not "1.1"."""
    if value is None:
        return ""
    if not isinstance(value, str):
        return _typed(value)
    if types & {int, float} and (found := _NUMBER.fullmatch(value)):
        return _number(float(value) if found[2] or found[3] else int(value))
    if bool in types and value.lower() in ("true", "false"):
        return value.lower()
    if types & {list, dict} and value.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return _typed(json.loads(value))
    return guarded(value.replace("\r\n", "\n"))


def _number(value: int | float) -> str:
    """A whole number is exact. A spreadsheet keeps 15 digits of others, and sums blur the last."""
    if isinstance(value, int) or not math.isfinite(value):
        return json.dumps(value)
    if value.is_integer():
        return str(int(value))
    rounded = float(f"{value:.13g}")
    return str(int(rounded)) if rounded.is_integer() else repr(rounded)


def _survey(records: Records) -> tuple[int, dict[str, set[type]]]:
    types: dict[str, set[type]] = defaultdict(set)
    rows = 0
    for _, row in records():
        rows += 1
        for name, value in row.items():
            types[name].add(type(value))
    return rows, types


def _left_over(records: Iterable[Record], left: Counter[bytes], cells: _Cells) -> list[Record]:
    """Takes each from `left`, and gives the first of those for which there was none."""
    over: list[Record] = []
    for record in records:
        left[key := cells.digest(record.row)] -= 1
        if left[key] < 0 and len(over) < _MOST_PAIRED:
            over.append(record)
    return over


def _still_wanted(records: Iterable[Record], left: Counter[bytes], cells: _Cells) -> list[Record]:
    def is_wanted(record: Record) -> bool:
        left[key := cells.digest(record.row)] -= 1
        return left[key] >= 0

    return list(islice(filter(is_wanted, records), _MOST_PAIRED))


def _paired(missing: list[Record], extra: list[Record], cells: _Cells) -> list[Mismatch]:
    """Two rows are one if they share half of their cells, or a value that no other row has."""
    names, unpaired = list(cells.types), dict(enumerate(cells.of(row) for _, row in extra))
    having: dict[tuple[int, str], dict[int, None]] = defaultdict(dict)
    for index, values in unpaired.items():
        for cell in enumerate(values):
            having[cell][index] = None
    wanted = [cells.of(row) for _, row in missing]
    times = Counter(cell for values in wanted for cell in enumerate(values))
    unique = {cell for cell, rows in having.items() if len(rows) == times[cell] == 1 and cell[1]}
    mismatches = []
    for record, values in zip(missing, wanted, strict=True):
        rarest = sorted(filter(None, map(having.get, enumerate(values))), key=len)[:3]
        shared = {
            index: [cell for cell in enumerate(values) if unpaired[index][cell[0]] == cell[1]]
            for rows in rarest
            for index in islice(rows, _CANDIDATES)
        }
        best = max(shared, key=lambda index: len(shared[index]), default=None)
        is_alike = best is not None and (
            2 * len(shared[best]) >= len(names) or (len(missing) > 1 and unique & {*shared[best]})
        )
        if best is None or not is_alike:
            mismatches.append(_mismatch(record, None, []))
            continue
        other = unpaired.pop(best)
        for cell in enumerate(other):
            del having[cell][best]
        fields = [name for name, a, b in zip(names, values, other, strict=True) if a != b]
        mismatches.append(_mismatch(record, extra[best], fields))
    return mismatches + [_mismatch(None, extra[index], []) for index in unpaired]


def _mismatch(wanted: Record | None, got: Record | None, fields: list[str]) -> Mismatch:
    return Mismatch.model_construct(
        expected=wanted.row if wanted else None,
        expected_line=wanted.number if wanted else None,
        got=got.row if got else None,
        line=got.number if got else None,
        fields=fields,
    )
