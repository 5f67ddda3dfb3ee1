"""Rows made from the user's own, to show what the sample alone cannot."""

from opwright.checking.harness import Case
from opwright.operators.contract import Row
from opwright.text import canonical, show

EXTRA_FIELD = "opwright_probe"
MAX_FIELDS_EMPTIED = 12


def make_probes(rows: list[Row], origin: int, fields_first: list[str]) -> list[Case]:
    """An extra field, then each field emptied in turn, those that the code reads first."""
    row = rows[origin]
    probes = [Case("a row with an extra field", {**row, EXTRA_FIELD: "extra"}, origin)]
    keys = dict.fromkeys([*fields_first, *row, *(key for other in rows for key in other)])
    holders = {key: [i for i in (origin, *range(len(rows))) if key in rows[i]] for key in keys}
    for key in [key for key in keys if holders[key]][:MAX_FIELDS_EMPTIED]:
        index = holders[key][0]
        value = rows[index][key]
        empties = [type(value)()] if isinstance(value, str | list | dict) else []
        for empty in (*empties, None):
            if canonical(empty) != canonical(value):
                label = f"a row with {show(key, 60)} set to {canonical(empty)}"
                probes.append(Case(label, {**rows[index], key: empty}, index))
    return probes
