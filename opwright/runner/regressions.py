"""Turns rows that an operator failed into regression cases that are fit to commit."""

import re
import sys
import threading
import time
from collections.abc import Hashable
from concurrent.futures import Future
from contextlib import closing, suppress
from typing import Any

from opwright.checking.budget import Budget
from opwright.checking.harness import Case, Harness
from opwright.code import syntax
from opwright.operators.contract import Row
from opwright.runner.made_up import made_up, scalars_in, shrunk
from opwright.sandbox.channel import Fault
from opwright.sandbox.limits import Limits
from opwright.sandbox.worker import FaultError, Program, Worker
from opwright.text import canonical

MAX_CASES_A_FAULT = 5
# in all, beside the two timeouts that it takes to find a hang and to prove it
MAX_SECONDS = 60.0
# in between, a row that takes this long is taken to hang
_HANG_SECONDS = 0.3
_REPEATS = 8


def reduced_cases(
    rows: list[Row], old: Program, new: Program, limits: Limits, cancel: threading.Event
) -> list[Row]:
    """A few small, made-up cases for each fault among `rows`. It blocks.

    `old` is proved to fail on a case as on its real row, and `new` to get through it. A row gives
    no case where that cannot be proved in time: it is never returned half reduced.
    """
    deadline = time.monotonic() + MAX_SECONDS + 2 * limits.timeout
    # by fault, and then by shape
    cases: dict[Hashable, dict[str, Row]] = {}
    with (
        closing(_Replay(old, limits, cancel, deadline)) as before,
        closing(_Replay(new, limits, cancel, deadline)) as after,
        # time is up, or one of the two does not load
        suppress(TimeoutError, FaultError),
    ):
        for row in rows:
            fault = before.fault_on(row)
            if not fault or fault.kind == "rejected":
                continue
            found = cases.setdefault(fault.signature, {})
            # each trial of a hang or a crash costs a worker
            most = 1 if fault.kind == "stopped" else MAX_CASES_A_FAULT
            if len(found) < most and (case := _case_for(row, fault, before, after)) is not None:
                # "1,11" and "11,11" have one shape
                found.setdefault(re.sub(r"(.)\1+", r"\1", canonical(case)), case)
    return [case for found in cases.values() for case in found.values()]


class _Replay:
    """Runs single rows in one worker, which it replaces when a row kills it. It calls no model."""

    def __init__(
        self, program: Program, limits: Limits, cancel: threading.Event, deadline: float
    ) -> None:
        canned: Future[str] = Future()
        canned.set_result("1")
        self._harness = Harness(program, limits, Budget(lambda *_: canned, sys.maxsize), cancel)
        self._worker: Worker | None = None
        self.program, self._deadline = program, deadline

    def close(self) -> None:
        if self._worker:
            self._worker.close()
            self._worker = None

    def fault_on(self, row: Row, timeout: float | None = None) -> Fault | None:
        harness = self._harness
        if not self._worker:
            self._worker = harness.worker()
            self._worker.load(harness.budget.server())
        self._worker.timeout = timeout or harness.limits.timeout
        try:
            if self._worker.base == "StreamOperator":
                fault = harness.run_stream(self._worker, "", [row]).fault
            else:
                fault = harness.run_each(self._worker, [Case("", row, 0)])[0].fault
        except FaultError as error:
            fault = error.fault
        # after the row, since a worker that we stopped looks like one that crashed
        if harness.cancel.is_set() or time.monotonic() > self._deadline:
            raise TimeoutError
        if fault and fault.kind == "stopped":
            self.close()
        return fault


def _case_for(row: Row, fault: Fault, old: _Replay, new: _Replay) -> Row | None:
    def ending(case: Row) -> str:
        found = new.fault_on(case)
        return found.kind if found else "passed"

    # the repaired code may set a row aside on purpose, and must then do so with its case too
    if (wanted := ending(row)) not in ("passed", "rejected"):
        return None
    # a canned answer does not lead down every branch, and so not to every field that is read
    needed = _names_in(new.program) if syntax.calls_model(new.program.source) else set()
    needed &= _keys_in(row)
    short_timeout = _HANG_SECONDS if fault.timed_out else None

    def same_fault(case: Row, timeout: float | None = short_timeout) -> Fault | None:
        if not needed <= _keys_in(case) or ending(case) != wanted:
            return None
        found = old.fault_on(case, timeout)
        return found if found and found.signature == fault.signature else None

    def same_cause(case: Row) -> bool:
        # without its field, `row.get("n").lower()` fails in the same place for another reason
        found = same_fault(case)
        return found is not None and _words(found.message) <= _words(fault.message)

    # where chance or earlier rows decide, real values would seem to be needed, and stay
    if not all(same_fault(row) for _ in range(1 if fault.kind == "stopped" else _REPEATS)):
        return None
    names = _names_in(old.program) | _names_in(new.program)
    case = made_up(shrunk(row, same_cause), lambda case: bool(same_fault(case)), names)
    # the proof: in a worker that has seen no other row, and with the whole timeout
    old.close()
    return case if same_fault(case, timeout=None) else None


def _names_in(program: Program) -> set[str]:
    """The texts in its code and options, whole and by word, as a path like `a.b` needs."""
    values = [*syntax.literals(program.source), *scalars_in(program.options)]
    texts = [value for value in values if isinstance(value, str)]
    return {*texts, *re.findall(r"\w+", " ".join(texts))}


def _keys_in(value: Any) -> set[str]:
    if isinstance(value, dict):
        return {*value, *_keys_in(list(value.values()))}
    return {key for item in value for key in _keys_in(item)} if isinstance(value, list) else set()


def _words(message: str) -> set[str]:
    """Without those that hold a digit: lengths, positions and addresses change with the row."""
    return set(re.findall(r"\b[^\W\d]+\b", message))
