"""Whether a result is what an example expects, and if not, exactly how it differs."""

import math
from typing import Any

from opwright.checking.differences import how_it_differs
from opwright.checking.evidence import Run
from opwright.checking.text_fields import accepting_text, fields_made_text
from opwright.data.examples import Example, is_choice
from opwright.operators.contract import Row
from opwright.text import count, fit, show

_WHOLE_BYTES, _ROWS_BYTES = 400, 500
_TYPE_NAMES = {str: "text", bool: "a boolean", int: "a number", float: "a number"}
_TYPE_NAMES |= {list: "a list", dict: "an object", type(None): "null"}


def miss(example: Example, run: Run) -> str:
    """Empty when the example is met."""
    if run.fault:
        return run.fault.message or "it was set aside"
    if difference := _output_differs(example.output, run.after):
        return difference
    return _miss_as_text(example, run.as_text) if run.as_text else ""


def _miss_as_text(example: Example, run: Run) -> str:
    if run.fault:
        difference = run.fault.message or "it was set aside"
    else:
        difference = _output_differs(accepting_text(example, run.before), run.after)
    if not difference:
        return ""
    names = fields_made_text(example, run.before)
    return f"with {show(names, 200)} as text, as in the data, {difference}"


def _output_differs(expected: bool | Row | list[Row], got: list[Row]) -> str:
    if isinstance(expected, bool):
        if len(got) == expected:
            return ""
        happened = {0: "it was dropped", 1: "it was kept"}.get(len(got), f"it became {len(got)}")
        return f"expected the row to be {'kept' if expected else 'dropped'}, but {happened}"
    if isinstance(expected, dict):
        if len(got) != 1:
            return f"expected one row with {show(expected)}, got {count(len(got), 'row')}"
        return _fields_differ(expected, got[0])
    if len(got) != len(expected):
        return _counts_differ(expected, got)
    for number, (wanted, row) in enumerate(zip(expected, got, strict=True), 1):
        if difference := _fields_differ(wanted, row):
            return f"in output row {number}, {difference}"
        if extra := [key for key in row if key not in wanted]:
            return f"output row {number} has fields that the expected row lacks: {show(extra)}"
    return ""


def _counts_differ(expected: list[Row], got: list[Row]) -> str:
    wanted, found = count(len(expected), "row"), count(len(got), "row")
    if fit(expected, _WHOLE_BYTES) == expected and fit(got, _WHOLE_BYTES) == got:
        return f"expected {wanted} {show(expected)}, got {found} {show(got)}"
    # cut short, two long lists could look alike, so only the rows that differ are shown
    lacking, surplus = [], list(got)
    for row in expected:
        at = next((at for at, other in enumerate(surplus) if same(row, other)), None)
        if at is None:
            lacking.append(row)
        else:
            del surplus[at]
    said = f"expected {wanted}, got {found}"
    if lacking:
        said += f"; it lacks {show(lacking, _ROWS_BYTES)}"
    if surplus:
        said += f"; it should not give {show(surplus, _ROWS_BYTES)}"
    return said


def expected_rows(example: Example) -> list[Row]:
    """The fields that it expects, row by row. A filter's example gives none."""
    if isinstance(example.output, bool):
        return []
    return [example.output] if isinstance(example.output, dict) else example.output


def same(expected: Any, got: Any) -> bool:
    if is_choice(expected):
        return any(same(choice, got) for choice in expected["one_of"])
    if _TYPE_NAMES[type(expected)] != _TYPE_NAMES[type(got)]:
        return False
    if isinstance(expected, dict):
        return expected.keys() == got.keys() and all(same(v, got[k]) for k, v in expected.items())
    if isinstance(expected, list):
        return len(expected) == len(got) and all(map(same, expected, got))
    # a count or an id is exact, even if the operator has made a float of it
    whole = isinstance(expected, int) and isinstance(got, float) and got.is_integer()
    if (isinstance(expected, float) or isinstance(got, float)) and not whole:
        try:
            both_nan = math.isnan(expected) and math.isnan(got)
            return both_nan or math.isclose(expected, got, rel_tol=1e-9)
        except OverflowError:
            return False
    return bool(expected == got)


def _fields_differ(expected: Row, row: Row) -> str:
    differences = []
    for key, wanted in expected.items():
        shown = f"one of {show(wanted['one_of'], 200)}" if is_choice(wanted) else show(wanted, 200)
        if key not in row:
            got = f"no such field (the row has {show(list(row), 150)})"
        elif same(wanted, row[key]):
            continue
        else:
            got = show(row[key], 200)
            types = _TYPE_NAMES[type(wanted)], _TYPE_NAMES[type(row[key])]
            if types[0] != types[1] and "null" not in types and not is_choice(wanted):
                shown, got = f"{shown} ({types[0]})", f"{got} ({types[1]})"
            elif how := how_it_differs(wanted, row[key]):
                got = f"{got} ({how})"
        differences.append(f"{show(key, 80)}: expected {shown}, got {got}")
    return "; ".join(differences[:3])
