"""Counts every row once, and writes down those that were rejected or dropped."""

from collections import Counter
from typing import IO

from opwright.runner.chunks import Chunk
from opwright.runner.plan import Step
from opwright.runner.rejects import entry
from opwright.runner.summary import Summary
from opwright.runner.supervisor import early_failure

EARLY_ROWS, FEWEST_ROWS_TO_JUDGE, NEARLY_ALL = 100, 20, 0.95


class RowRecorder:
    def __init__(
        self, steps: list[Step], summary: Summary, spools: dict[str, IO[bytes]], keep_going: bool
    ) -> None:
        self.summary = summary
        self.busy_seconds = [0.0] * len(steps)
        self._steps, self._spools = steps, spools
        # by operator; the unreadable lines are at -1
        self._failures: Counter[int] = Counter()
        self._first_reason: dict[int, str] = {}
        # a resumed run has shown already that it works
        self._unjudged = set() if keep_going or summary.rows_in else set(range(-1, len(steps)))

    def record(self, chunk: Chunk) -> None:
        summary = self.summary
        for counted in chunk.counts:
            if counted.operator >= 0:
                totals = summary.operators[counted.operator]
                totals.rows_in += counted.rows_in
                totals.rows_out += counted.rows_out
                totals.dropped += counted.dropped
                self.busy_seconds[counted.operator] += counted.seconds
        for removed in sorted(chunk.rejects, key=lambda removed: removed.line):
            step = self._steps[removed.operator] if removed.operator >= 0 else None
            self._spools["rejects"].write(entry(removed, chunk.source, step.name if step else None))
            if step:
                summary.operators[step.position].rejected += 1
            else:
                summary.unreadable += 1
            if removed.kind == "model":
                summary.retryable += 1
            # setting rows aside is a plain operator's right; from a model's it means bad answers
            if removed.kind != "rejected" or (step and step.uses_model):
                self._failures[removed.operator] += 1
                self._first_reason.setdefault(
                    removed.operator, f"line {removed.line}: {removed.reason}"
                )
        for removed in sorted(chunk.dropped, key=lambda removed: removed.line):
            name = self._steps[removed.operator].name
            self._spools["dropped"].write(entry(removed, chunk.source, name, dropped=True))
        summary.add_up()
        self.judge_early_rows(EARLY_ROWS)

    def judge_early_rows(self, enough: int = FEWEST_ROWS_TO_JUDGE) -> None:
        for position in sorted(self._unjudged):
            counts = self.summary.operators[position] if position >= 0 else self.summary
            if counts.rows_in < enough:
                continue
            self._unjudged.remove(position)
            if (failed := self._failures[position]) >= NEARLY_ALL * counts.rows_in:
                name = self._steps[position].name if position >= 0 else "reading"
                raise early_failure(name, failed, counts.rows_in, self._first_reason[position])
