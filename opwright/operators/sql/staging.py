"""JSON Lines as a table. Rows that come in chunks wait in a file."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from opwright.operators.sql.survey import NULL, Survey
from opwright.operators.sql.tables import Table, sql_list, sql_text
from opwright.operators.table_files import Files


def staged(name: str, chunks: Iterable[bytes], path: Path, types: dict[str, str] | None) -> Table:
    """`types` are those of a larger table, of which these rows are a part."""
    survey = Survey(name)

    def surveyed() -> Iterator[bytes]:
        for chunk in chunks:
            survey.see(chunk)
            yield chunk

    reader = _written(surveyed(), path)
    files = lines_in([str(path)], reader, survey, survey.count)
    if types and [*types.items()] != [*files.types.items()]:
        files = replace(files, types=types, query=_query(reader, types), is_exact=False)
    return Table(name, files, is_staged=True)


def without_rows(fields: Iterable[str]) -> Files:
    types = dict.fromkeys(fields, NULL)
    return Files([], 0, 0, types, _query("range(0)", types))


def query_over(chunks: Iterable[bytes], path: Path, types: dict[str, str]) -> str:
    """As `Files.query`, over these lines."""
    return _query(_written(chunks, path), types)


def _written(chunks: Iterable[bytes], path: Path) -> str:
    """Gives SQL for a table of the file's lines."""
    longest = 1 << 20
    with path.open("wb") as file:
        for chunk in chunks:
            file.write(chunk)
            longest = max(longest, len(chunk) + 1024)
    return f"read_ndjson_objects({sql_text(str(path))}, maximum_object_size = {longest})"


def lines_in(paths: list[str], reader: str, survey: Survey, count: int) -> Files:
    """`reader` is SQL for a table of their lines, in the column `json`. `survey` holds for all."""
    return Files(
        paths,
        count,
        sum(Path(path).stat().st_size for path in paths),
        survey.types,
        _query(reader, survey.types),
        are_lines=True,
        is_exact=survey.is_exact,
        mixed=[name for name, values in survey.fields.items() if not values.is_exact],
        has_non_finite=survey.has_non_finite,
    )


def _query(reader: str, types: dict[str, str]) -> str:
    """DuckDB's own reader would guess at dates, and make floats of large integers."""
    import duckdb

    # before release 2, a column of bare nulls would become one of integers
    null = "null::varchar" if duckdb.__version__.startswith("1.") else "null"
    pointers: dict[str, list[str]] = {"texts": [], "nested": []}
    values = []
    for field, sql_type in types.items():
        if sql_type == NULL:
            values.append(null)
            continue
        kind = "nested" if sql_type.endswith(("JSON", "]")) else "texts"
        pointers[kind].append("/" + field.replace("~", "~0").replace("/", "~1"))
        value = f"{kind}[{len(pointers[kind])}]"
        if kind == "nested":
            value = f"nullif({value}, 'null')"
        values.append(f"cast({value} as {sql_type})")
    extracted = [
        f"{function}(json, {sql_list(pointers[kind])}) as {kind}"
        for kind, function in (("texts", "json_extract_string"), ("nested", "json_extract"))
        if pointers[kind]
    ]
    columns = ", ".join(f"{value} as c{at}" for at, value in enumerate(values or ["null"]))
    if not extracted:
        return f"select {columns} from {reader}"
    return f"select {columns} from (select {', '.join(extracted)} from {reader})"
