"""What a side table or a query does to rows in silence: it loses, repeats or blanks them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from opwright.checking.evidence import Evidence, Run, leaves
from opwright.checking.harness import Harness
from opwright.checking.partners import Fit, Link, links_of
from opwright.code import syntax
from opwright.operators.contract import Row
from opwright.sandbox.worker import FaultError, Worker
from opwright.text import count, first_line, show

_TRY_CAST = re.compile(r"\btry_cast\b", re.I)


def table_warnings(harness: Harness, evidence: Evidence) -> list[str]:
    """They count the rows that were run: all the data where that was quick, or else the sample."""
    program = harness.program
    warnings = [notice for table in program.tables().values() for notice in table.notices]
    if syntax.calls_model(program.source):
        return warnings
    runs = [evidence.whole] if evidence.whole else evidence.sample
    rows = [row for run in runs for row in run.before]
    with suppress(FaultError):
        if links := links_of(program, rows):
            with harness.loaded() as worker:
                for link in links:
                    warnings += _of_link(link, rows, harness, worker)
        if syntax.is_table_operator(program.source) and _TRY_CAST.search(program.source):
            warnings += _of_casts(harness, rows)
    return warnings


def _of_link(link: Link, rows: list[Row], harness: Harness, worker: Worker) -> Iterator[str]:
    by_fit: dict[Fit, list[Row]] = {}
    for row in rows:
        by_fit.setdefault(link.fit(row), []).append(row)

    def alone(row: Row) -> Run:
        return harness.run_together(worker, [row])

    for fit, found in by_fit.items():
        row, result = found[0], ""
        if fit is Fit.SEVERAL:
            result = "A join counts such a row more than once, and a lookup uses only one partner."
        elif fit is Fit.NONE and link.keys and not alone(row).after:
            partnered = row | {link.field: next(iter(link.keys.values()))}
            result = "Such a row is lost." if alone(partnered).after else ""
        elif fit in (Fit.NEAR, Fit.OTHER_TYPE):
            keys = [row[link.field], link.nearest(row)]
            outputs = [alone(row), alone(row | {link.field: keys[1]})]
            values = [[v for v in leaves(run.after) if v not in keys] for run in outputs]
            result = "Such a row finds no partner." if values[0] != values[1] else ""
        if result:
            yield (
                f"In {len(found):,} of {count(len(rows), 'row')}, {show(link.field, 60)} "
                f"{link.words(fit)}, as with {show(row.get(link.field), 60)}. {result}"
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
