"""What the shortcuts share."""

from collections.abc import Iterator
from typing import Any

from opwright import TableOperator
from opwright.operators.contract import ContractError
from opwright.operators.streams import Engine
from opwright.operators.table_files import Files

# a row's, from 1. Unlike `rowid`, it takes no stored table
PLACE = "row_number() over ()"


class Shortcut(TableOperator):
    @property
    def files(self) -> Files:
        return self._database.table("rows").files

    def _result_with_tickets(self, tables: object, folder: object) -> None:
        """Never, since `query` looks at the values, and the long ones would be null."""


class StreamShortcut(Shortcut):
    """For an operator that gives some of its rows, as they are."""

    def whole_row(self) -> str:
        """Rows that would not come out of DuckDB as they went in are taken from their file."""
        return "*" if self.files.is_exact else f"{PLACE} - 1 as rowid"

    def transform_lines(self, *arguments: Any) -> Iterator[bytes]:
        """Rows that are taken from their file get the spaces and escapes of a stream's."""
        for chunk in super().transform_lines(*arguments):
            if not self.files.is_exact:
                chunk = b"".join(map(Engine.pack, map(Engine.parse, chunk.splitlines())))
            yield chunk

    def key(self, field: str) -> str:
        if field in self.files.mixed:
            raise ContractError(f"SQL cannot tell the values of {field} apart as Python does.")
        return self.column(field)
