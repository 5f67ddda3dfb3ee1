"""Asks a worker where an operator joins its rows to side tables, and how they fare there."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace

import msgspec

from opwright.checking.harness import as_lines
from opwright.code import syntax
from opwright.code.needs import texts_in
from opwright.operators.contract import Row
from opwright.sandbox.calls import DeclinedError, Question
from opwright.sandbox.channel import Fault
from opwright.sandbox.child.joins.findings import Join
from opwright.sandbox.limits import Limits
from opwright.sandbox.worker import FaultError, Program, Worker

_WRAPPER = """\
from opwright import StreamOperator
from opwright.sandbox.child.joins.examining import Examiner

class Joins(StreamOperator):
    def __init__(self, **options):
        self.options = options

    def transform(self, rows):
        return Examiner(*{arguments!r}).joins(rows, self.options, self.tables)
"""
_TRIAL_SECONDS, _MOST_BYTES = 6.0, 16 << 20
_decode_lines = msgspec.json.Decoder(Join).decode_lines


def joins_of(
    program: Program, rows: list[Row], limits: Limits, cancelled: Callable[[], bool]
) -> list[Join]:
    """Raises FaultError where they cannot be examined."""
    if not (tables := program.tables()):
        return []
    source = program.source
    code = "\n".join(texts_in([syntax.literals(source), program.options]))
    arguments = (source, code, syntax.is_table_operator(source), _TRIAL_SECONDS)
    wrapper = replace(program, source=_WRAPPER.format(arguments=arguments), wrapped=source)
    limits, lines = replace(limits, timeout=limits.timeout + _TRIAL_SECONDS), b""
    with Worker(wrapper, limits, 0, cancelled) as worker:
        worker.load(_no_model)
        for chunk in worker.stream([as_lines(rows)], _no_model):
            if len(lines := lines + chunk) > _MOST_BYTES:
                worker.flooded(_MOST_BYTES)
    try:
        joins = _decode_lines(lines)
    except (msgspec.DecodeError, RecursionError):
        raise FaultError(Fault("stopped", "The worker sent lines that are not joins.")) from None
    return [join for join in joins if join.fields and {*join.tables} & tables.keys()]


def _no_model(question: Question) -> Future[str]:
    refused: Future[str] = Future()
    refused.set_exception(DeclinedError("no model is called to examine a join"))
    return refused
