"""Rows made from the user's own, to show what the sample alone cannot."""

from typing import Any

from opwright.checking.harness import Case
from opwright.checking.text_fields import all_text
from opwright.operators.contract import Row
from opwright.text import canonical, show

EXTRA_FIELD = "opwright_probe"
MAX_FIELDS = 12


def make_probes(rows: list[Row], origin: int, fields_first: list[str]) -> list[Case]:
    """An extra field, then each field emptied in turn, those that the code reads first."""
    row = rows[origin]
    probes = [Case("a row with an extra field", {**row, EXTRA_FIELD: "extra"}, origin)]
    keys = dict.fromkeys([*fields_first, *row, *(key for other in rows for key in other)])
    holders = {key: [i for i in (origin, *range(len(rows))) if key in rows[i]] for key in keys}
    # a CSV file has no null, so what an operator does with one is neither an effect nor a fault
    may_be_null = not all_text(rows)
    for key in [key for key in keys if holders[key]][:MAX_FIELDS]:
        index = holders[key][0]
        value = rows[index][key]
        empties: list[Any] = [type(value)()] if isinstance(value, str | list | dict) else []
        if may_be_null:
            empties.append(None)
        for empty in empties:
            if canonical(empty) != canonical(value):
                label = f"a row with {show(key, 60)} set to {canonical(empty)}"
                probes.append(Case(label, {**rows[index], key: empty}, index))
    return probes


def with_other_texts(row: Row) -> dict[str, Row]:
    """The row with each field's text in all its text fields; and, under "", each text doubled."""
    texts = {key: value for key, value in row.items() if isinstance(value, str)}
    rows = {key: row | dict.fromkeys(texts, texts[key]) for key in list(texts)[:MAX_FIELDS]}
    return rows | {"": row | {key: f"{text} {text}" for key, text in texts.items()}}
