"""What a prompt says of the user's files, and whether it asks for SQL."""

from pathlib import Path

from opwright.authoring.history import Matches
from opwright.authoring.private.screens import Screen
from opwright.authoring.request import Request
from opwright.code import syntax
from opwright.data.sampling import Sample, choose_sample
from opwright.data.summary import describe_fields
from opwright.library.ranking import needs_a_model
from opwright.operators.side_tables import reading_options_of
from opwright.sandbox.side_tables import is_table, side_table
from opwright.store.catalog import references
from opwright.text import count, cut, show

# a stream holds its rows in Python, which is fine for fewer
MANY_ROWS = 100_000
_PROFILES_BUDGET, _ROW_BYTES = 1200, 200


def tables_of(request: Request) -> dict[str, Path]:
    return {name: path for name, path in request.files.items() if is_table(path)}


def wants_query(request: Request, matches: Matches, sample: Sample, code: str = "") -> bool:
    """`code` is the draft under repair, if there is one."""
    if syntax.base_of(code):
        return syntax.is_table_operator(code)
    if request.method:
        return request.method == "query"
    library = references()
    if matches.base != "StreamOperator" or needs_a_model(request.target, library):
        return False
    best = library.get(matches.names[0])
    return bool(tables_of(request)) or sample.total > MANY_ROWS or bool(best and best.is_table)


def describe_arguments(request: Request, as_sql: bool, screen: Screen) -> list[str]:
    tables = tables_of(request)
    lines = [
        f"{'$' if as_sql else 'self.'}{name} is {show(value, 200)}"
        for name, value in request.options.items()
        if name not in reading_options_of(tables)
    ]
    for name, path in request.files.items():
        if name in tables:
            lines.append(_profile(request, name, as_sql, _PROFILES_BUDGET // len(tables), screen))
        else:
            with path.open(encoding="utf-8-sig", errors="replace") as file:
                start = show(screen.value(file.read(150)))
            lines.append(f"self.{name} is the path of a file that starts {start}")
    return lines


def _profile(request: Request, name: str, as_sql: bool, budget: int, screen: Screen) -> str:
    table = side_table(name, request.files[name], request.options)
    sample = screen.sample(choose_sample(table.records()))
    subject = f"The table {name} has" if as_sql else f'self.tables["{name}"] is a list of'
    rows = ", ".join(show(row, _ROW_BYTES) for row in sample.telling[:2])
    fields = cut("; ".join(describe_fields(sample, request.target)), max(budget - len(rows), 200))
    about = "Its keys are data too" if sample.rows and not fields else f"Its fields: {fields}"
    return f"{subject} {count(table.count, 'row')}, such as {rows}. {about}"
