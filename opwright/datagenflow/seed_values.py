"""Finds the values that a result has changed or removed. Exported blocks hold a copy of this.

DataGenFlow exports a seed's own fields as they came, whatever a block has made of them.
"""

from typing import Any

from opwright.operators.contract import Row
from opwright.text import canonical


def seed_fields(context: Any) -> set[str]:
    return set(context.trace[0].input if context.trace else context.accumulated_state)


def lost_fields(record: Row, rows: list[Row]) -> list[str]:
    """Those of the record whose value some row that was made of it no longer has."""
    return [
        name
        for name, value in record.items()
        if not rows or any(name not in r or canonical(r[name]) != canonical(value) for r in rows)
    ]


def all_came_out(given: list[Row], rows: list[Row]) -> bool:
    """Whether every row that went in has come out, with or without further fields."""
    wanted: dict[tuple[str, ...], set[str]] = {}
    for row in given:
        wanted.setdefault(tuple(row), set()).add(canonical(row))
    for names, texts in wanted.items():
        if not texts <= {canonical({n: r[n] for n in names if n in r}) for r in rows}:
            return False
    return True
