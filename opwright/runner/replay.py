"""Runs single rows through an operator in the sandbox, to see how each ends. It calls no model."""

import json
from collections.abc import Callable
from concurrent.futures import Future

from opwright.operators.contract import Row
from opwright.sandbox.calls import Question
from opwright.sandbox.channel import Fault
from opwright.sandbox.limits import Limits
from opwright.sandbox.worker import FaultError, Program, Worker

# unlike each other, so that an ending which they share does not come from the answer
_CANNED_ANSWERS = ("1", "yes")
_NEEDS_A_MODEL = Fault("model", "How this row ends depends on the model's answer.")


class DoesNotLoadError(Exception):
    """The operator fails before it sees any row."""


class Replay:
    """Keeps one worker for all rows, and replaces it when a row kills it."""

    def __init__(self, program: Program, limits: Limits, cancelled: Callable[[], bool]) -> None:
        self._program, self._limits, self._cancelled = program, limits, cancelled
        self._worker: Worker | None = None
        self._answer, self._asked = _CANNED_ANSWERS[0], False

    def close(self) -> None:
        """The next row, if there is one, gets a fresh worker."""
        if self._worker:
            self._worker.close()
            self._worker = None

    def fault_on(self, row: Row, timeout: float | None = None) -> Fault | None:
        """Of kind "model" where only a real answer could tell."""
        self._asked = False
        fault = self._run(row, _CANNED_ANSWERS[0], timeout)
        if not self._asked:
            return fault
        other = self._run(row, _CANNED_ANSWERS[1], timeout)
        if fault is None or other is None:
            return None if fault is other else _NEEDS_A_MODEL
        # `generate_json` rejects a row whose answer does not fit its schema
        if fault.kind == "rejected" or fault.signature != other.signature:
            return _NEEDS_A_MODEL
        return fault

    def _run(self, row: Row, answer: str, timeout: float | None) -> Fault | None:
        worker, line = self._loaded(), json.dumps(row).encode() + b"\n"
        self._answer = answer
        worker.timeout = timeout or self._limits.timeout
        try:
            if worker.base != "StreamOperator":
                return worker.run(line, self._serve).faults.get(0)
            for _ in worker.stream([line], self._serve):
                pass
        except FaultError as error:
            if error.fault.kind == "stopped":
                self.close()
            return error.fault
        return None

    def _loaded(self) -> Worker:
        if not self._worker:
            self._worker = Worker(self._program, self._limits, cancelled=self._cancelled)
            try:
                self._worker.load(self._serve)
            except FaultError:
                raise DoesNotLoadError from None
        return self._worker

    def _serve(self, question: Question) -> Future[str]:
        self._asked = True
        answer: Future[str] = Future()
        answer.set_result(self._answer)
        return answer
