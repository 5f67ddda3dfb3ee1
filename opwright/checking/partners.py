"""How any row's key fares in a side table, for a join whose keys are plain fields."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from opwright.checking.joins import joins_of
from opwright.operators.contract import Row
from opwright.sandbox.child.joins.examining import MOST_TABLE_ROWS
from opwright.sandbox.child.joins.findings import Fit as Fit
from opwright.sandbox.child.joins.findings import Join
from opwright.sandbox.child.joins.keys import difference, loosely
from opwright.sandbox.limits import Limits
from opwright.sandbox.side_tables import SideTable
from opwright.sandbox.worker import FaultError, Program
from opwright.text import show


@dataclass(frozen=True)
class Link:
    fields: list[str]
    table: str
    # how many of the table's rows have each key, and a real key for each loose one
    counts: Counter[tuple[Any, ...]]
    keys: dict[tuple[str, ...], list[Any]]

    @property
    def field(self) -> str:
        return self.fields[0]

    def fit(self, row: Row) -> Fit:
        key = [row.get(field) for field in self.fields]
        if (nearest := self.keys.get(tuple(map(loosely, key)))) is None:
            return Fit.NONE
        if partners := self.counts[tuple(key)]:
            return Fit.SEVERAL if partners > 1 else Fit.ONE
        return difference(key, nearest)

    def words(self, fit: Fit) -> str:
        """They follow the first field's name."""
        return after_first_field(self.fields, fit, show(self.table, 60))


def after_first_field(fields: list[str], fit: Fit, table: str) -> str:
    others = " and ".join(show(field, 60) for field in fields[1:])
    return (f"together with {others} " if others else "") + fit.value.format(table)


def links_of(
    program: Program, rows: list[Row], limits: Limits, cancelled: Callable[[], bool]
) -> list[Link]:
    try:
        joins = joins_of(program, rows, limits, cancelled)
    except FaultError:
        return []
    tables = program.tables()
    links = (_link(j, tables[j.tables[0]], rows) for j in joins if j.tables[0] in tables)
    return list(filter(None, links))


def _link(join: Join, table: SideTable, rows: list[Row]) -> Link | None:
    if not join.columns or len(join.tables) > 1 or table.count > MOST_TABLE_ROWS:
        return None
    keys = [[row.get(column) for column in join.columns] for _, row in table.records()]
    keys = [key for key in keys if all(map(loosely, key))]
    by_loose = {tuple(map(loosely, key)): key for key in keys}
    link = Link(join.fields, join.tables[0], Counter(map(tuple, keys)), by_loose)
    # where the operator works its keys out, it finds partners that the fields do not show
    found = sum(f.rows for f in join.findings if f.fit in (Fit.ONE, Fit.SEVERAL))
    shown = sum(link.fit(row) is not Fit.NONE for row in rows)
    is_plain = keys and all(any(field in row for row in rows) for field in join.fields)
    return link if is_plain and shown >= found else None
