"""Finds by trials the fields by which code looks its rows up in a side table."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations, permutations, product
from typing import Any

from opwright.operators.contract import Row
from opwright.sandbox.child.joins.keys import is_named, loosely
from opwright.sandbox.child.joins.trials import Outcome, Trial, Trials

# the code may pass over some rows of either side, whatever their keys
_PAIRS_OF_ROWS = 24
_MOST_FIELDS = 3
_MADE_UP_KEY = 987_654_321

# a field of the rows, and one of the table
Pair = tuple[str, str]


@dataclass(frozen=True)
class Key:
    """With a row and a partner on which it was proved."""

    pairs: tuple[Pair, ...]
    row: Row
    partner: Row
    # the code wants the row's key in the type that the rows have, and not in the table's
    converts: bool
    # the row's other lookups in the table, which must find a partner for this one to matter
    beside: tuple[Pair, ...]

    def trial(self, trials: Trials, partners: list[Row]) -> Trial:
        """With these in the table, and a made-up partner for the lookups beside this one."""
        if not self.beside:
            return trials.with_table(partners)
        column = self.beside[0][1]
        value = str(_MADE_UP_KEY) if isinstance(self.partner[column], str) else _MADE_UP_KEY
        trial = trials.with_table([*partners, self.partner | {column: value}])
        matching = {field: self.spelled(field, value) for field, _ in self.beside}
        return lambda rows: trial([row | matching for row in rows])

    def row_for(self, partner: Row, row: Row | None = None) -> Row:
        """Its own row or another, with this partner's key."""
        key = {field: self.spelled(field, partner.get(column)) for field, column in self.pairs}
        return (self.row if row is None else row) | key

    def spelled(self, field: str, value: Any) -> Any:
        if self.converts:
            with suppress(ValueError, TypeError, OverflowError):
                return type(self.row[field])(value)
        return value


class KeySearch:
    def __init__(self, trials: Trials, rows: list[Row], table: list[Row], code: str) -> None:
        self._trials, self._rows, self._table = trials, rows, table
        self._ours, self._theirs = _named_values(rows, code), _named_values(table, code)

    def as_seen(self, row: Row) -> str:
        """Its values of the fields that the code names."""
        return repr([row.get(field) for field in self._ours])

    def keys(self, deadline: float) -> Iterator[Key]:
        found: set[Pair] = set()
        for turn in range(_PAIRS_OF_ROWS):
            # by steps that do not keep pace with each other, or with a period of the data
            row = self._rows[turn * 7919 % len(self._rows)]
            partner = self._table[(turn * turn // 2 * 104_729 + turn) % len(self._table)]
            for pairs in self._candidates():
                if time.monotonic() > deadline:
                    return
                if found.isdisjoint(pairs):
                    for key in map(self._widened, self._keys_of(pairs, row, partner)):
                        found.update(key.pairs)
                        yield key
            if found:
                return

    def three_values(self, column: str, first: Any) -> list[Any]:
        """Real ones where there are enough, since the code may parse them."""
        values = {loosely(first): first}
        for loose, value in self._theirs[column].items():
            if len(values) == 3:
                break
            values.setdefault(loose, value)
        for made in (1, 2, 3):
            values.setdefault(str(made), str(made) if isinstance(first, str) else made)
        return list(values.values())[:3]

    def _candidates(self) -> Iterator[tuple[Pair, ...]]:
        pairs = list(product(self._ours, self._theirs))
        likely = [
            (field, column)
            for field, column in pairs
            if column.lower() in field.lower()
            or not self._ours[field].keys().isdisjoint(self._theirs[column].keys())
        ]
        yield from ((pair,) for pair in dict.fromkeys(likely + pairs))
        for size in range(2, _MOST_FIELDS + 1):
            for some in combinations(likely, size):
                fields, columns = map(set, zip(*some, strict=True))
                if len(fields) == size and len(columns) in (1, size):
                    yield some

    def _keys_of(self, pairs: tuple[Pair, ...], row: Row, partner: Row) -> list[Key]:
        """One, or one for each field where all are looked up in the same column."""
        parts = [pairs]
        if len({column for _, column in pairs}) == 1:
            parts = [(pair,) for pair in pairs]
        keys = []
        for part in parts:
            beside = tuple(pair for pair in pairs if pair not in part)
            if not (key := self._proved(part, row, partner, beside)):
                return []
            keys.append(key)
        return keys

    def _widened(self, key: Key) -> Key:
        """The rest of a longer key may have been equal by chance."""
        for field, column in product(self._ours, self._theirs):
            if all(field != own and column != other for own, other in key.pairs):
                pairs = tuple(sorted([*key.pairs, (field, column)]))
                key = self._proved(pairs, key.row, key.partner, key.beside) or key
        return key

    def _proved(
        self, pairs: tuple[Pair, ...], row: Row, partner: Row, beside: tuple[Pair, ...]
    ) -> Key | None:
        if not all(loosely(row.get(f)) and loosely(partner.get(c)) for f, c in pairs + beside):
            return None
        types_differ = any(type(row[f]) is not type(partner[column]) for f, column in pairs)
        for converts in {False, types_differ}:
            key = Key(pairs, row, partner, converts, beside)
            if all(self._tests_equality(key, *pair) for pair in pairs) and self._is_one(key):
                return key
        return None

    def _is_one(self, key: Key) -> bool:
        """And not several, each with a lookup of its own: any part that differs ends the match."""
        row = key.row_for(key.partner)
        others = {c: self.three_values(c, key.partner[c])[1] for _, c in key.pairs}
        changes = [others, *({column: value} for column, value in others.items())]
        return len({key.trial(self._trials, [key.partner | one])([row]) for one in changes}) == 1

    def _tests_equality(self, key: Key, field: str, column: str) -> bool:
        """Whether the result tells an equal value in the table from others, and nothing more."""
        values = self.three_values(column, key.partner[column])
        row = key.row_for(key.partner)
        trials = [key.trial(self._trials, [key.partner | {column: value}]) for value in values]

        def outcome(value: Any, table: int) -> Outcome:
            return trials[table]([row | {field: key.spelled(field, value)}])

        for own, other, third in permutations(range(3)):
            if other < third:
                missed = outcome(values[own], other)
                if outcome(values[own], own) == missed or outcome(values[own], third) != missed:
                    return False
        # a search for the table's words in a text is no join
        text = row | {field: f"{values[1]} {values[0]}"}
        return trials[0]([text]) == trials[2]([text])


def _named_values(rows: list[Row], code: str) -> dict[str, dict[str, Any]]:
    """For each field that the code names, its values by their loose forms."""
    fields = [field for field in sorted(set[str]().union(*rows)) if is_named(field, code)]
    return {
        field: {loose: row[field] for row in rows if (loose := loosely(row.get(field)))}
        for field in fields
    }
