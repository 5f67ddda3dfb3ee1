"""Keeps long values out of a query that only carries them along, and puts them back afterwards.

DuckDB sorts and joins many thousands of rows at a time, and cannot spill those. So with whole
documents in them it runs out of memory. Such a value waits in its table's lines, and the query
gets a ticket for it: a struct that holds the row's number, under a name that tells the field.
"""

import json
import re
import uuid
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from io import BytesIO

from opwright.operators.sql.database import Database
from opwright.operators.sql.output import json_texts
from opwright.operators.sql.plans import empty_tables, plan_of, step_of
from opwright.operators.sql.staging import query_over
from opwright.operators.sql.tables import Table

_LEAST_MEAN_BYTES = 64
# the steps that look at no value except by an expression, which the plan shows
_PLAIN_STEPS = {
    *("GET", "PROJECTION", "FILTER", "WINDOW", "AGGREGATE_AND_GROUP_BY", "DISTINCT", "UNNEST"),
    *("COMPARISON_JOIN", "ANY_JOIN", "ASOF_JOIN", "CROSS_PRODUCT"),
    *("ORDER_BY", "LIMIT", "SAMPLE", "MATERIALIZED_CTE", "CTE_REF"),
}
_TICKET = re.compile(rb'\{"(ticket \w+)":(\d+)\}')


class LongValues:
    def __init__(self, database: Database) -> None:
        """No table may have been loaded yet. Until `issue_tickets`, every long value is null."""
        self._database = database
        self._long = {table: _long_fields(table) for table in database.tables.values()}
        self._by_ticket: dict[str, tuple[Table, str]] = {}
        for table, fields in self._long.items():
            if fields:
                self._leave_out(table, fields)

    def issue_tickets(self, sql: str) -> bool:
        """Whether any field has one. The other long fields get their values again."""
        for table, fields in self._long.items():
            for field in fields:
                # by chance, so that no value of the data can pass for a ticket
                table.tickets[field] = ticket = f"ticket {uuid.uuid4().hex}"
                self._database.show(table)
                if _only_carries(self._database, sql, ticket):
                    self._by_ticket[ticket] = table, field
                else:
                    del table.tickets[field]
            if len(table.tickets) < len(fields):
                self._leave_out(table, list(table.tickets))
        return bool(self._by_ticket)

    def restored(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        """A line at a time, since each may grow to any length."""
        for chunk in chunks:
            for line in BytesIO(chunk):
                yield _TICKET.sub(self._value, line)

    def _value(self, found: re.Match[bytes]) -> bytes:
        if not (place := self._by_ticket.get(found[1].decode())):
            return found[0]
        table, field = place
        return bytes(json_texts(table.line(int(found[2]))).get(field, b"null"))

    def _leave_out(self, table: Table, fields: list[str]) -> None:
        import msgspec

        nulls = dict.fromkeys(fields)
        lines = (msgspec.json.encode(json_texts(line) | nulls) + b"\n" for line in table.lines())
        path = self._database.folder / f"{uuid.uuid4().hex}.jsonl"
        table.files = replace(table.files, query=query_over(lines, path, table.types))
        self._database.show(table)


def _long_fields(table: Table) -> list[str]:
    if not table.files.are_lines:
        return []
    sizes = Counter[str]()
    for line in table.lines():
        for field, text in json_texts(line).items():
            sizes[field] += len(text)
    return [field for field, size in sizes.items() if size >= _LEAST_MEAN_BYTES * table.count]


def _only_carries(database: Database, sql: str, ticket: str) -> bool:
    """Whether the ticket's type is in no expression but a bare column of a SELECT."""
    with empty_tables(database):
        nodes = plan_of(database, sql)
    if not nodes or not set(map(step_of, nodes)) <= {"", *_PLAIN_STEPS}:
        return False
    selected = [e for node in nodes if step_of(node) == "PROJECTION" for e in node["expressions"]]
    bare = {id(e) for e in selected if e["expression_class"] == "BOUND_REF"}
    others = [node for node in nodes if "expression_class" in node and id(node) not in bare]
    return ticket not in json.dumps(others)
