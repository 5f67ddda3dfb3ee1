"""Finds by trials how each row's key fares, where code and not a query does the join."""

import time
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any

from opwright.operators.contract import Row
from opwright.sandbox.child.joins.findings import Effect, Finding, Fit, Join
from opwright.sandbox.child.joins.keys import difference, loosely
from opwright.sandbox.child.joins.lookup_keys import Key, KeySearch
from opwright.sandbox.child.joins.trials import Outcome, Trial, Trials

_MOST_PARTNERS = 50


def lookup_joins(
    trials: Trials, rows: list[Row], name: str, table: list[Row], code: str, seconds: float
) -> Iterator[Join]:
    """It has `seconds` to find the keys, and as long again to try the rows."""
    if not rows or not table:
        return
    search = KeySearch(trials, rows, table, code)
    keys = list(search.keys(time.monotonic() + seconds))
    for key in keys:
        deadline = time.monotonic() + seconds / len(keys)
        yield _Lookup(trials, search, key, table).join(name, rows, deadline)


class _Lookup:
    def __init__(self, trials: Trials, search: KeySearch, key: Key, table: list[Row]) -> None:
        self._with_table, self._key, self._table = partial(key.trial, trials), key, table
        self._real, self._as_seen = trials.with_table(table), search.as_seen
        self._fields = [field for field, _ in key.pairs]
        self._columns = [column for _, column in key.pairs]
        self._alike: dict[tuple[str, ...], list[Row]] = defaultdict(list)
        for partner in table:
            if all(loose := _loose_key(partner, self._columns)):
                self._alike[loose].append(partner)
        first = self._columns[0]
        # by three values for the key's first field, a table of just the known partner with that
        self._singles = {
            value: self._with_table([key.partner | {first: value}])
            for value in search.three_values(first, key.partner[first])
        }

    def join(self, name: str, rows: list[Row], deadline: float) -> Join:
        join = Join([name], self._fields, self._columns, len(rows), [])
        fits: dict[str, Fit] = {}
        fates: dict[str, tuple[Fit, Effect] | None] = {}
        findings: dict[tuple[Fit, Effect], Finding] = {}
        for row in rows:
            if time.monotonic() > deadline:
                join.is_partial = True
                break
            values = [row.get(field) for field in self._fields]
            if repr(values) not in fits:
                fits[repr(values)] = self._fit(row)
            if (seen := self._as_seen(row)) not in fates:
                fates[seen] = self._fate(row, fits[repr(values)])
            if fate := fates[seen]:
                findings.setdefault(fate, Finding(*fate, 0, values)).rows += 1
        join.findings = list(findings.values())
        return join

    def _fate(self, row: Row, fit: Fit) -> tuple[Fit, Effect] | None:
        """Of the row itself, given how its key fits. None if no partner would matter to it."""
        alike = self._alike_to(row)
        if fit is Fit.ONE:
            effect = self._of_several(row, alike) if len(alike) > 1 else None
            return (Fit.SEVERAL, effect) if effect else (Fit.ONE, Effect.NOTHING)
        if self._is_lost(row):
            return fit, Effect.LOST
        if fit is Fit.NONE or any(self._is_partner(self._key.row_for(p, row), p) for p in alike):
            return fit, Effect.NOTHING
        return None

    def _alike_to(self, row: Row) -> list[Row]:
        return self._alike.get(_loose_key(row, self._fields), [])[:_MOST_PARTNERS]

    def _fit(self, given: Row) -> Fit:
        """Of its key, which is tried in the row that the code is known to look up."""
        row = self._key.row | {field: given.get(field) for field in self._fields}
        alike = self._alike_to(row)
        if len(alike) == 1 and repr(row) == repr(self._key.row_for(alike[0])):
            return Fit.ONE
        if any(self._is_partner(row, partner) for partner in alike) or self._has_any_partner(row):
            return Fit.ONE
        for partner in alike:
            if self._is_partner(self._key.row_for(partner), partner):
                ours, theirs = map(row.get, self._fields), map(partner.get, self._columns)
                return difference(list(ours), list(theirs))
        return Fit.NONE

    @cached_property
    def _all_keys(self) -> Trial:
        """Each of the table's keys, in the partner that the code is known to use."""
        keys = ({column: row.get(column) for column in self._columns} for row in self._table)
        return self._with_table([self._key.partner | key for key in keys])

    def _other_values(self, row: Row) -> list[Any]:
        own = loosely(row.get(self._fields[0]))
        return [value for value in self._singles if loosely(value) != own]

    def _has_any_partner(self, row: Row) -> bool:
        """The code may bring keys together that do not even look alike."""
        outcome = self._all_keys([row])
        return any(self._singles[value]([row]) != outcome for value in self._other_values(row))

    def _is_partner(self, row: Row, partner: Row) -> bool:
        stranger = partner | {self._columns[0]: self._other_values(row)[0]}
        return self._with_table([partner])([row]) != self._with_table([stranger])([row])

    def _of_several(self, row: Row, alike: list[Row]) -> Effect | None:
        """None where the code gathers them, or where it makes no difference which it takes."""
        partners = [partner for partner in alike if self._is_partner(row, partner)]
        if len(partners) < 2:
            return None
        together = self._with_table(partners)([row])
        singly = {self._with_table([partner])([row]) for partner in partners}
        if len(together.rows) > max(len(outcome.rows) for outcome in singly):
            return Effect.REPEATED
        # one that picks the latest or the least picks the same in any order
        if together in singly and self._with_table(partners[::-1])([row]) != together:
            return Effect.ONE_USED
        return None

    def _is_lost(self, row: Row) -> bool:
        """Whether it adds nothing to the result, where it would with a partner."""
        trial, key = self._singles[self._other_values(row)[0]], self._key
        nothing = trial([])
        if nothing.fault or trial([row]) != nothing:
            return False
        if self._singles[key.partner[self._columns[0]]]([key.row_for(key.partner, row)]) == nothing:
            return False
        # another lookup in the table may keep it
        return self._real([row]) == self._real_nothing

    @cached_property
    def _real_nothing(self) -> Outcome:
        return self._real([])


def _loose_key(row: Row, fields: list[str]) -> tuple[str, ...]:
    return tuple(loosely(row.get(field)) for field in fields)
