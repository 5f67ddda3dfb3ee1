"""Turns rows that an operator failed into regression cases that are fit to commit."""

import json
import re
import time
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import ExitStack, closing, suppress
from typing import Any

from opwright.code import syntax
from opwright.data.shapes import Column
from opwright.operators.contract import Row
from opwright.runner.made_up import made_up
from opwright.runner.replay import DoesNotLoadError, Replay
from opwright.runner.shrinking import shrunk
from opwright.sandbox.channel import Fault
from opwright.sandbox.limits import Limits
from opwright.sandbox.worker import Program

MAX_CASES_A_FAULT = 5
MAX_TRIALS_A_ROW = 5000
# in all, beside the two timeouts that it takes to find a hang and to prove it
MAX_SECONDS = 60.0
# in between, a row that takes this long is taken to hang
_HANG_SECONDS = 0.3
_REPEATS = 8


class _TooManyTrialsError(Exception):
    pass


class _OutOfTimeError(Exception):
    pass


def reduced_cases(
    program: Program,
    limits: Limits,
    rows: list[Row],
    repaired: Program | None = None,
    cancelled: Callable[[], bool] = lambda: False,
) -> list[Row]:
    """One small case for each distinct fault and shape among `rows`. It blocks.

    A case holds only the fields that its fault needs, with made-up values wherever those still
    show it. `program` is proved to fail on it as on the real row, and `repaired` to get through
    it as it does through the real row. A row gives no case where that cannot be proved in time,
    or without a model: a row is never returned half reduced.
    """
    deadline = time.monotonic() + MAX_SECONDS + 2 * limits.timeout

    def over() -> bool:
        return cancelled() or time.monotonic() > deadline

    cases: list[Row] = []
    with ExitStack() as cleanup, suppress(_OutOfTimeError, DoesNotLoadError):
        old = cleanup.enter_context(closing(Replay(program, limits, over)))
        new = cleanup.enter_context(closing(Replay(repaired, limits, over))) if repaired else None
        reducer = _Reducer(old, new, limits, over)
        named = _texts_in(program) + _texts_in(repaired)
        # a canned answer does not lead down every branch, and so not to every field that is read
        vital = _texts_in(repaired) if repaired and syntax.calls_model(repaired.source) else []
        for row in rows:
            with suppress(_TooManyTrialsError):
                case = reducer.case_for(row, _keys_among(row, named), _keys_among(row, vital))
                if case is not None and case not in cases:
                    cases.append(case)
    return cases


class _Reducer:
    def __init__(
        self, old: Replay, new: Replay | None, limits: Limits, over: Callable[[], bool]
    ) -> None:
        self._old, self._new, self._limits, self._over = old, new, limits, over
        self._timeout = limits.timeout
        self._trials = 0
        self._shapes: set[tuple[Hashable, str]] = set()
        self._cases: Counter[Hashable] = Counter()

    def case_for(self, row: Row, field_names: set[str], vital: set[str]) -> Row | None:
        self._trials = 0
        # the repaired code may set a row aside on purpose, and must then do so with its case too
        ending = self._new_ending(row)
        if ending not in ("passed", "rejected"):
            return None
        fault = self._old_fault(row, self._timeout)
        if not (fault and self._is_wanted(fault) and self._is_repeatable(row, fault, ending)):
            return None
        if fault.timed_out:
            self._timeout = min(self._timeout, _HANG_SECONDS)
        timeout = self._timeout if fault.timed_out else self._limits.timeout

        def same_fault(case: Row, timeout: float = timeout) -> Fault | None:
            if not vital <= set(_keys(case)) or self._new_ending(case) != ending:
                return None
            found = self._old_fault(case, timeout)
            return found if found and found.signature == fault.signature else None

        def same_cause(case: Row) -> bool:
            # without its field, `row.get("n").lower()` fails in the same place for another reason
            found = same_fault(case)
            return found is not None and _words(found.message) <= _words(fault.message)

        case = made_up(shrunk(row, same_cause), lambda case: bool(same_fault(case)), field_names)
        if (shape := (fault.signature, _shape(case))) in self._shapes:
            return None
        # the proof: in a worker that has seen no other row, and with the whole timeout
        self._old.close()
        if not same_fault(case, self._limits.timeout):
            return None
        self._shapes.add(shape)
        self._cases[fault.signature] += 1
        return case

    def _is_wanted(self, fault: Fault) -> bool:
        if fault.kind in ("rejected", "model"):
            return False
        # each trial of a hang or a crash costs a worker
        most = 1 if fault.kind == "stopped" else MAX_CASES_A_FAULT
        return self._cases[fault.signature] < most

    def _is_repeatable(self, row: Row, fault: Fault, ending: str) -> bool:
        """Where chance or earlier rows decide, real values would seem to be needed, and stay."""
        if any(self._new_ending(row) != ending for _ in range(_REPEATS)):
            return False
        if fault.kind == "stopped":
            return True
        again = (self._old_fault(row, self._limits.timeout) for _ in range(_REPEATS))
        return all(found and found.signature == fault.signature for found in again)

    def _old_fault(self, row: Row, timeout: float) -> Fault | None:
        return self._trial(self._old, row, timeout)

    def _new_ending(self, row: Row) -> str:
        fault = self._new and self._trial(self._new, row, self._limits.timeout)
        return fault.kind if fault else "passed"

    def _trial(self, replay: Replay, row: Row, timeout: float) -> Fault | None:
        self._trials += 1
        if self._trials > MAX_TRIALS_A_ROW:
            raise _TooManyTrialsError
        fault = replay.fault_on(row, timeout)
        # after the row, since a worker that we stopped looks like one that crashed
        if self._over():
            raise _OutOfTimeError
        return fault


def _texts_in(program: Program | None) -> list[str]:
    if program is None:
        return []
    texts = [value for value in syntax.literals(program.source) if isinstance(value, str)]
    return [*texts, json.dumps(list(program.options.values()), ensure_ascii=False)]


def _keys_among(row: Row, texts: list[str]) -> set[str]:
    """The row's keys that code spells out, alone or within a path like `author.name`."""
    text = "\n".join(texts)
    keys = (key for key in set(_keys(row)) if key and key in text)
    return {key for key in keys if re.search(rf"(?<!\w){re.escape(key)}(?!\w)", text)}


def _keys(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value
        yield from _keys(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from _keys(item)


def _words(message: str) -> set[str]:
    """Without those that hold a digit: lengths, positions and addresses change with the row."""
    return set(re.findall(r"\b[^\W\d]+\b", message))


def _shape(value: Any) -> str:
    if isinstance(value, dict):
        return str({key: _shape(item) for key, item in sorted(value.items())})
    if isinstance(value, list):
        return str(sorted(set(map(_shape, value))))
    kinds, traits = Column().examine([value])
    return str([*kinds, *(name for name, _ in traits)])
