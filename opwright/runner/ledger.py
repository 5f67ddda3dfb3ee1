"""Counts every row once, and writes down those that were rejected or dropped."""

from collections import Counter
from typing import IO

from opwright.runner.chunks import Chunk
from opwright.runner.plan import Link
from opwright.runner.rejects import entry
from opwright.runner.station import fails_early
from opwright.runner.summary import Summary

EARLY_ROWS, FEWEST_ROWS_TO_JUDGE, NEARLY_ALL = 100, 20, 0.95


class Ledger:
    def __init__(
        self, links: list[Link], summary: Summary, spools: dict[str, IO[bytes]], keep_going: bool
    ) -> None:
        self.summary = summary
        self.busy_seconds = [0.0] * len(links)
        self._links, self._spools = links, spools
        # by operator; the unreadable lines are at -1
        self._failures: Counter[int] = Counter()
        self._first_reason: dict[int, str] = {}
        # a resumed run has shown already that it works
        self._unjudged = set() if keep_going or summary.rows_in else set(range(-1, len(links)))

    def account(self, chunk: Chunk) -> None:
        summary = self.summary
        for counted in chunk.counts:
            if counted.operator >= 0:
                tally = summary.operators[counted.operator]
                tally.rows_in += counted.rows_in
                tally.rows_out += counted.rows_out
                tally.dropped += counted.dropped
                self.busy_seconds[counted.operator] += counted.seconds
        for aside in sorted(chunk.rejects, key=lambda aside: aside.line):
            link = self._links[aside.operator] if aside.operator >= 0 else None
            self._spools["rejects"].write(entry(aside, chunk.source, link.name if link else None))
            if link:
                summary.operators[link.position].rejected += 1
            summary.unreadable += link is None
            summary.retryable += aside.kind == "model"
            # setting rows aside is a plain operator's right; from a model's it means bad answers
            if aside.kind != "rejected" or (link and link.uses_model):
                self._failures[aside.operator] += 1
                self._first_reason.setdefault(aside.operator, f"line {aside.line}: {aside.reason}")
        for aside in sorted(chunk.dropped, key=lambda aside: aside.line):
            name = self._links[aside.operator].name
            self._spools["dropped"].write(entry(aside, chunk.source, name, dropped=True))
        summary.rows_in = summary.operators[0].rows_in + summary.unreadable
        summary.rows_out = summary.operators[-1].rows_out
        summary.dropped = sum(tally.dropped for tally in summary.operators)
        summary.rejected = summary.unreadable + sum(tally.rejected for tally in summary.operators)
        self.judge_early_rows(EARLY_ROWS)

    def judge_early_rows(self, enough: int = FEWEST_ROWS_TO_JUDGE) -> None:
        for position in sorted(self._unjudged):
            counts = self.summary.operators[position] if position >= 0 else self.summary
            if counts.rows_in < enough:
                continue
            self._unjudged.remove(position)
            if (failed := self._failures[position]) >= NEARLY_ALL * counts.rows_in:
                name = self._links[position].name if position >= 0 else "reading"
                raise fails_early(name, failed, counts.rows_in, self._first_reason[position])
