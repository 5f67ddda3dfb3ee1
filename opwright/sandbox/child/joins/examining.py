"""Takes the place of an operator's method, and gives one row for each of its joins."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import islice

import msgspec

from opwright.operators.contract import Row
from opwright.operators.loading import build
from opwright.operators.side_tables import SideTables
from opwright.operators.sql.operator import TableOperator
from opwright.sandbox.child.faults import FILENAME
from opwright.sandbox.child.joins.findings import Join
from opwright.sandbox.child.joins.lookups import lookup_joins
from opwright.sandbox.child.joins.trials import NoModel, Trials

MOST_TABLE_ROWS = 200_000


class Examiner:
    def __init__(self, source: str, code: str, is_query: bool, seconds: float) -> None:
        """`code` is the text in which the operator names fields, and `seconds` is for trials."""
        self._source, self._code, self._is_query, self._seconds = source, code, is_query, seconds

    def joins(self, rows: Iterable[Row], options: Row, tables: SideTables) -> list[Row]:
        return list(map(msgspec.to_builtins, self._joins(list(rows), options, tables)))

    def _joins(self, rows: list[Row], options: Row, tables: SideTables) -> list[Join]:
        if self._is_query:
            # these load DuckDB, for which only a query's worker has room
            from opwright.sandbox.child.joins.queries import query_joins
            from opwright.sandbox.child.joins.syntax import NoTreeError

            operator = build(self._source, FILENAME, options, NoModel(), tables)
            assert isinstance(operator, TableOperator)
            with suppress(NoTreeError):
                return query_joins(operator, rows)
        joins: list[Join] = []
        for name in tables:
            table = list(islice(tables.each(name), MOST_TABLE_ROWS + 1))
            if len(table) <= MOST_TABLE_ROWS:
                trials = Trials(self._source, options, tables, name)
                seconds = self._seconds / len(tables) / 2
                joins += lookup_joins(trials, rows, name, table, self._code, seconds)
        return joins
