"""Which field joins the rows to a side table, and how each row's key fares there."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from typing import Any

from opwright.code import syntax
from opwright.code.needs import texts_in
from opwright.operators.contract import Row
from opwright.sandbox.worker import Program
from opwright.text import show

MOST_TABLE_ROWS = 200_000
# of the rows' keys that must be in the table; and of the table's, for one partner to be the rule
_LEAST_FOUND, _LEAST_UNIQUE = 0.3, 0.6


class Fit(Enum):
    ONE = "has one partner in {}"
    NONE = "has no partner in {}"
    SEVERAL = "has several partners in {}"
    NEAR = "differs from a key in {} only in case or spaces"
    OTHER_TYPE = "is in {}, but as another type"


@dataclass(frozen=True)
class Link:
    field: str
    table: str
    # how many of the table's rows have each key, and a real key for each loose one
    counts: Counter[tuple[bool, Any]]
    keys: dict[str, Any]
    expects_one: bool

    def fit(self, row: Row) -> Fit:
        value = row.get(self.field)
        if partners := self.counts[_exactly(value)]:
            return Fit.SEVERAL if partners > 1 and self.expects_one else Fit.ONE
        if _loosely(value) not in self.keys:
            return Fit.NONE
        is_same_text = str(value) == str(self.nearest(row))
        return Fit.OTHER_TYPE if is_same_text else Fit.NEAR

    def nearest(self, row: Row) -> Any:
        return self.keys[_loosely(row.get(self.field))]

    def words(self, fit: Fit) -> str:
        """They follow the field's name."""
        return fit.value.format(show(self.table, 60))


def links_of(program: Program, rows: list[Row]) -> list[Link]:
    """For each side table, the likeliest pair of fields among those that the code names."""
    tables = program.tables()
    code = "\n".join(texts_in([syntax.literals(program.source), program.options])) if tables else ""
    ours, links = _named_columns(rows, code), []
    for name, table in tables.items():
        if table.count > MOST_TABLE_ROWS:
            continue
        theirs = _named_columns([row for _, row in table.records()], code)
        if best := max(_pairs(ours, theirs, name, code), default=None):
            values = theirs[best[2]]
            counts = Counter(map(_exactly, values))
            is_unique = list(counts.values()).count(1) >= _LEAST_UNIQUE * len(counts)
            links.append(Link(best[1], name, counts, {_loosely(v): v for v in values}, is_unique))
    return links


def is_named(field: str, code: str) -> bool:
    return bool(field) and bool(re.search(rf"(?<!\w){re.escape(field)}(?!\w)", code, re.I))


def _named_columns(rows: list[Row], code: str) -> dict[str, list[Any]]:
    fields = [field for field in sorted(set[str]().union(*rows)) if is_named(field, code)]
    return {field: [row[field] for row in rows if _loosely(row.get(field))] for field in fields}


def _pairs(
    ours: dict[str, list[Any]], theirs: dict[str, list[Any]], table: str, code: str
) -> Iterator[tuple[tuple[bool, bool, float], str, str]]:
    """Each with its score first."""
    for column, values in theirs.items():
        known = set(map(_loosely, values))
        for field, own in ours.items():
            keys = set(map(_loosely, own))
            share = len(keys & known) / max(len(keys), 1)
            is_compared = _are_compared(field, column, code) or _are_compared(column, field, code)
            is_alike = column.lower() in field.lower() or table.lower()[:5] in field.lower()
            # any two columns of small numbers share values
            is_telling = is_compared or is_alike or not all(key.isdigit() for key in keys)
            if share >= _LEAST_FOUND and is_telling:
                yield (is_compared, is_alike, share), field, column


def _are_compared(left: str, right: str, code: str) -> bool:
    pattern = rf'\b{re.escape(left)}[")]*\s*=\s*(\w+\()*(\w+\.)?"?{re.escape(right)}\b'
    return bool(re.search(pattern, code, re.I))


def _exactly(value: Any) -> tuple[bool, Any]:
    return isinstance(value, str), value if _loosely(value) else None


def _loosely(value: Any) -> str:
    """Empty for what cannot be a key."""
    if value is None or isinstance(value, dict | list):
        return ""
    return " ".join(str(value).casefold().split())
