"""A table that is given to a query as files, in the place of its rows."""

from dataclasses import dataclass, field

_LONG_ROW_BYTES = 1000


@dataclass(frozen=True)
class Files:
    """Files that DuckDB can read itself, and get the values that our reader would give."""

    paths: list[str]
    # only an estimate, while it is still being shown that DuckDB may read them
    count: int
    # about what the rows take in memory
    size: int
    # each field's SQL type, and the query that gives a column for each
    types: dict[str, str]
    query: str
    # the rest is for JSON Lines
    are_lines: bool = False
    # whether a row comes out of DuckDB as it went in
    is_exact: bool = True
    # the fields whose SQL type does not say what type a value had
    mixed: list[str] = field(default_factory=list)
    has_non_finite: bool = False

    @property
    def has_long_rows(self) -> bool:
        return self.size >= _LONG_ROW_BYTES * self.count
