"""SQL for a column as numbers, in the most exact type that holds all its values."""

from opwright.operators.missing import MISSING
from opwright.operators.sql.database import Database
from opwright.operators.sql.tables import sql_list, sql_name, sql_text

_PLAIN = r"'[-+]?(\d{1,20}(\.\d*)?|\.\d+)'"
_MOST_DECIMALS = 9


def as_number(database: Database, field: str, table: str) -> str:
    """Text and floats take a pass over the table."""
    column, kind = database.column(field, table), database.table(table).types.get(field)
    if kind == "DOUBLE":
        return _from_floats(database, f"nullif({column}, 'nan')", table)
    if kind == "VARCHAR":
        return _from_text(database, field, column, table)
    return column


def _from_text(database: Database, field: str, column: str, table: str) -> str:
    as_given = f"nullif({column}, '')"
    tidied = f"if(lower(trim({column})) in {sql_list(MISSING)}, null, trim({column}))"
    is_tidy = f"regexp_full_match({as_given}, {_PLAIN})"
    # tidying is slow, and most values need none
    with database.in_parallel():
        ((are_tidy, decimals),) = database.run(
            f"select bool_and({is_tidy}), max(case when {is_tidy} then {_decimals(column)}"
            f" when regexp_full_match({tidied}, {_PLAIN}) then {_decimals(tidied)}"
            f" when {tidied} is not null then {_MOST_DECIMALS + 1} end) from {sql_name(table)}"
        )
    if decimals is not None and decimals <= _MOST_DECIMALS:
        kind = f"decimal(38, {decimals})" if decimals else "hugeint"
        return f"cast({as_given if are_tidy else tidied} as {kind})"
    start = sql_text(f"In {field}, '")
    end = sql_text("' is not a number. Run parse_number on that field first.")
    fault = f"error({start} || left({tidied}, 60) || {end})"
    return f"if({tidied} is null, null, coalesce(try_cast({tidied} as double), {fault}))"


def _decimals(text: str) -> str:
    return f"coalesce(strlen({text}) - nullif(strpos({text}, '.'), 0), 0)"


def _from_floats(database: Database, column: str, table: str) -> str:
    """Decimals if all are short, as amounts of money are, so that their sum is exact."""
    # past these bounds, a float no longer holds each decimal
    cases = " ".join(f"when {column} = round({column}, {n}) then {n}" for n in range(1, 7))
    with database.in_parallel():
        ((is_small, decimals),) = database.run(
            f"select bool_and(abs({column}) < 1e9), max(case {cases} else 7 end)"
            f" from {sql_name(table)} where {column} is not null"
        )
    return f"cast({column} as decimal(38, {decimals}))" if is_small and decimals < 7 else column
