"""What a side table or a query does to rows in silence: it loses, repeats or blanks them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from opwright.checking.evidence import Evidence
from opwright.checking.harness import Harness
from opwright.checking.joins import joins_of
from opwright.checking.partners import after_first_field
from opwright.code import syntax
from opwright.operators.contract import Row
from opwright.sandbox.child.joins.findings import Fit, Join
from opwright.sandbox.worker import FaultError
from opwright.text import count, cut, first_line, show

_TRY_CAST = re.compile(r"\btry_cast\b", re.I)


def table_warnings(harness: Harness, evidence: Evidence) -> list[str]:
    """They count the rows that were run: all the data where that was quick, or else the sample."""
    program = harness.program
    warnings = [notice for table in program.tables().values() for notice in table.notices]
    if syntax.calls_model(program.source):
        return warnings
    runs = [evidence.whole] if evidence.whole else evidence.sample
    rows = [row for run in runs for row in run.before]
    try:
        for join in joins_of(program, rows, harness.limits, harness.cancel.is_set):
            warnings += _of_join(join, len(rows))
    except FaultError as error:
        cause = cut(first_line(error.fault.message), 200)
        if error.fault.kind == "stopped":
            # the advice that follows is for the operator's own work
            cause = re.split(r"(?<=\.) ", cause)[0]
        warnings.append(f"Its joins were not checked for lost or repeated rows. {cause}")
    if syntax.is_table_operator(program.source) and _TRY_CAST.search(program.source):
        with suppress(FaultError):
            warnings += _of_casts(harness, rows)
    return list(dict.fromkeys(warnings))


def _of_join(join: Join, given: int) -> Iterator[str]:
    among = count(join.rows, "row") + ("" if join.rows == given else " at the join")
    table = " and ".join(show(name, 60) for name in join.tables)
    if join.is_derived:
        table = f"what the query takes from {table}"
    for found in join.findings:
        results = [found.effect.value] if found.effect.value else []
        if found.fit not in (Fit.ONE, Fit.NONE, Fit.SEVERAL):
            results.insert(0, "Such a row finds no partner.")
        if results:
            rows = f"{'at least ' if join.is_partial else ''}{found.rows:,}"
            words = after_first_field(join.fields, found.fit, table)
            key = found.example[0] if len(found.example) == 1 else found.example
            yield (
                f"In {rows} of {among}, {show(join.fields[0], 60)} {words}, "
                f"as with {show(key, 60)}. {' '.join(results)}"
            )


def _of_casts(harness: Harness, rows: list[Row]) -> Iterator[str]:
    """With strict casts, DuckDB itself names the first value that a lenient one made null."""
    source = _TRY_CAST.sub("cast", harness.program.source)
    strict = replace(harness, program=replace(harness.program, source=source))
    # a blank cell was null already
    filled = [{key: None if value == "" else value for key, value in row.items()} for row in rows]
    with strict.loaded() as worker:
        if fault := strict.run_stream(worker, "", filled).fault:
            yield f"A cast makes null of a value that it cannot read. {first_line(fault.message)}"
