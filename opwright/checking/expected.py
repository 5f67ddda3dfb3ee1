"""`--expect`: a file that holds the wanted result, and what may be said of it to whom."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from pathlib import Path

from opwright.checking.comparison import Comparison, Form, Mismatch, Records, compare
from opwright.data.files import extension, parts_of
from opwright.data.readers import Data, DataFile, Record, list_files, read_rows
from opwright.errors import InputError
from opwright.operators.contract import Row
from opwright.storage import StrPath, is_file
from opwright.text import count, show

MAX_ROWS = 5_000_000
_FORMS: dict[str, Form] = {".parquet": "columns"}
_FORMS |= dict.fromkeys((".csv", ".tsv", ".xlsx", ".xlsm"), "text")
_ROWS_SHOWN = 3


@dataclass(frozen=True)
class Expected:
    name: str
    records: Records
    form: Form
    ordered: bool
    # a model is shown only the rows on these lines, so that code which copies them fails
    open_lines: frozenset[int]
    # on lines that were left out as totals or notes; and the rows with those lines among them
    notices: list[str] = field(default_factory=list)
    all_records: Records | None = None

    @property
    def first_rows(self) -> list[Row]:
        rows = (row for line, row in self.records() if line in self.open_lines)
        return list(islice(rows, _ROWS_SHOWN))

    def compare(self, got: Records) -> Comparison:
        found = compare(self.records, got, self.form, self.ordered)
        if self.all_records and not found.is_met:
            # the request may well ask for that row of totals
            whole = compare(self.all_records, got, self.form, self.ordered)
            return whole if whole.matching > found.matching else found
        return found

    def for_a_model(self, found: Comparison) -> str:
        def is_open(mismatch: Mismatch) -> bool:
            if mismatch.expected_line is None:
                return (mismatch.line or 0) % 2 == 1
            return mismatch.expected_line in self.open_lines

        lines = _described(found, "the wanted table", is_open, _ROWS_SHOWN)
        return "\n".join([*lines, "Other rows are not shown, so write the general rule."])

    def for_a_person(self, found: Comparison) -> str:
        return "\n".join(_described(found, self.name, lambda mismatch: True, 5))


def open_expected(given: Data, ordered: bool, side_files: Iterable[StrPath] = ()) -> Expected:
    """`side_files` are those that the code may read."""
    name, whole = "the expected rows", None
    form: Form = "columns" if hasattr(given, "columns") else "json"
    notices: list[str] = []
    if isinstance(given, str | os.PathLike):
        files, name = list_files(given), str(given)
        if not all(is_file(file.path) for file in files):
            raise InputError("--expect is read more than once, so give a file, not a pipe.")
        if {file.path.resolve() for file in files} & {Path(f).resolve() for f in side_files}:
            raise InputError(
                f"{name} is both the result wanted and a file that the code reads, so meeting it "
                "would prove nothing. Give it as only one of them."
            )
        form = _FORMS.get(extension(files[0].path), "json")
        whole = partial(_with_remarks, parts_of(given))
    elif not hasattr(given, "columns"):
        given = list(islice(given, MAX_ROWS + 1))
    try:
        lines = [line for line, _ in islice(read_rows(given, notices.append), MAX_ROWS + 1)]
    except InputError as error:
        raise InputError(
            f"The expected result cannot be read. {error}\nFlags for reading apply only to the "
            'data, so save this as xlsx, or as "CSV UTF-8", with the table on its first sheet.'
        ) from None
    if len(lines) > MAX_ROWS:
        raise InputError(f"{name} has over {MAX_ROWS:,} rows. Compare a part of the data.")
    if not lines:
        raise InputError(f"{name} holds no rows. Give the result that you want.")
    # several files have the same line numbers
    open_lines = frozenset(lines[::2]) - {*lines[1::2], lines[-1]}
    expected = Expected(name, partial(read_rows, given), form, ordered, open_lines)
    return replace(expected, notices=notices, all_records=whole) if notices else expected


def _with_remarks(files: Iterable[DataFile]) -> Iterable[Record]:
    return (record for file in files for record in read_rows(replace(file, all_rows=True)))


def _described(
    found: Comparison, name: str, may_show: Callable[[Mismatch], bool], most: int
) -> list[str]:
    unshared = found.missing_fields or found.extra_fields
    counts = [
        f"{number:,} {word}"
        for number, word in (
            (found.matching, "match in the other fields" if unshared else "match"),
            (found.missing, "missing"),
            (found.extra, "extra"),
            (found.differing, "with differing cells"),
        )
        if number
    ]
    lines = [
        f"The result is not that of {name}: it has {count(found.rows, 'row')} for "
        f"{found.expected_rows:,} ({', '.join(counts)})."
    ]
    if found.missing_fields:
        lines.append(f"Missing fields: {show(found.missing_fields, 600)}")
    if found.extra_fields:
        lines.append(f"Fields that are not wanted: {show(found.extra_fields, 600)}")
    if misplaced := found.misplaced:
        lines.append(f"The rows are right, but their order is not, from row {misplaced.line:,}.")
        if may_show(misplaced):
            lines.append(f"  wanted {show(misplaced.expected)}, got {show(misplaced.got)}")
    if fields := list(dict.fromkeys(f for m in found.all_mismatches for f in m.fields)):
        lines.append(f"Cells differ in: {show(fields, 600)}")
    shown = [mismatch for mismatch in found.all_mismatches if may_show(mismatch)]
    for mismatch in [m for m in shown if m.got is None][:most]:
        lines.append(f"Missing (line {mismatch.expected_line}): {show(mismatch.expected)}")
    for mismatch in [m for m in shown if m.expected is None][:most]:
        lines.append(f"Extra: {show(mismatch.got)}")
    for mismatch in [m for m in shown if m.fields][:most]:
        wanted, got = mismatch.expected or {}, mismatch.got or {}
        cells = (
            f"{show(f, 80)} should be {show(wanted.get(f), 120)}, not {show(got.get(f), 120)}"
            for f in mismatch.fields[:4]
        )
        lines.append(f"Differs (line {mismatch.expected_line}): {'; '.join(cells)}, in {show(got)}")
    return lines
