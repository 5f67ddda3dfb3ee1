"""A table whose rows came as JSON Lines, and wait in a file."""

import os
from array import array
from collections.abc import Iterable
from itertools import accumulate, islice
from pathlib import Path
from typing import IO

from opwright.operators.contract import ContractError
from opwright.operators.sql.survey import NULL, Survey
from opwright.operators.sql.tables import Table, sql_name, sql_text


class StagedTable(Table):
    def __init__(
        self, name: str, chunks: Iterable[bytes], path: Path, types: dict[str, str] | None = None
    ) -> None:
        """`types` are those of a larger table, of which these rows are a part."""
        survey, self._path, self._largest_chunk = Survey(name), path, 0
        with path.open("wb") as file:
            for chunk in chunks:
                survey.see(chunk)
                file.write(chunk)
                self._largest_chunk = max(self._largest_chunk, len(chunk))
        super().__init__(name, survey.count, types or survey.types)
        self.is_exact = survey.is_exact and [*self.types.items()] == [*survey.types.items()]
        self.has_non_finite = survey.has_non_finite
        # the lines, and where each starts; opened when the first is asked for
        self._files: list[IO[bytes]] = []

    def close(self) -> None:
        for file in self._files:
            file.close()

    def select(self) -> str:
        """DuckDB's own reader would guess at dates, and make floats of large integers."""
        import duckdb

        # before release 2, a column of bare nulls would become one of integers
        null = "null::varchar" if duckdb.__version__.startswith("1.") else "null"
        paths: dict[str, list[str]] = {"texts": [], "nested": []}
        columns = []
        for field, sql_type in self.types.items():
            name = sql_name(self.columns[field])
            if sql_type == NULL:
                columns.append(f"{null} as {name}")
                continue
            kind = "nested" if sql_type.endswith(("JSON", "]")) else "texts"
            paths[kind].append(sql_text("/" + field.replace("~", "~0").replace("/", "~1")))
            value = f"{kind}[{len(paths[kind])}]"
            if kind == "nested":
                value = f"nullif({value}, 'null')"
            columns.append(f"cast({value} as {sql_type}) as {name}")
        extracted = [
            f"{function}(json, [{', '.join(paths[kind])}]) as {kind}"
            for kind, function in (("texts", "json_extract_string"), ("nested", "json_extract"))
            if paths[kind]
        ]
        if not extracted:
            return f"select {', '.join(columns) or 'null as _1'} from range({self.count})"
        longest = max(self._largest_chunk + 1024, 1 << 20)
        file = f"read_ndjson_objects({sql_text(str(self._path))}, maximum_object_size={longest})"
        return f"select {', '.join(columns)} from (select {', '.join(extracted)} from {file})"

    def line(self, rowid: int) -> bytes:
        if not 0 <= rowid < self.count:
            raise ContractError(f"The query gave the rowid {rowid}, which no row has.")
        lines, starts = self._files or self._index()
        start, end = array("q", os.pread(starts.fileno(), 16, 8 * rowid))
        return os.pread(lines.fileno(), end - start, start)

    def _index(self) -> list[IO[bytes]]:
        self._files = [self._path.open("rb"), self._path.with_suffix(".starts").open("w+b")]
        lines, starts = self._files
        offsets = accumulate(map(len, lines), initial=0)
        while some := array("q", islice(offsets, 1 << 16)):
            starts.write(some)
        starts.flush()
        return self._files
