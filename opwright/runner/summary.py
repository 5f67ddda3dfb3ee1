"""What a run did."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from opwright.errors import OpwrightError

ROW_COUNTS = ("rows_in", "rows_out", "dropped", "rejected")
USAGE = ("calls", "input_tokens", "output_tokens", "cached_tokens")
_MAX_NOTICES = 1000


@dataclass
class OperatorSummary:
    """One operator's rows. For a map or a filter, rows_in = rows_out + dropped + rejected."""

    name: str
    rows_in: int = 0
    rows_out: int = 0
    # rows that gave no output; for a stream, how many fewer came out than went in
    dropped: int = 0
    rejected: int = 0
    # this command's calls alone, not those that a resumed run had paid for
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    # in US dollars; None where the model's price is not known
    cost: float | None = None
    # only in a job: its time, and whether an earlier run's result stood in for running it
    seconds: float | None = None
    kept: bool = False

    def add_usage(self, other: "OperatorSummary") -> None:
        costs = [summary.cost for summary in (self, other) if summary.calls]
        self.cost = None if None in costs else sum(filter(None, costs), 0.0)
        for name in USAGE:
            setattr(self, name, getattr(self, name) + getattr(other, name))


@dataclass
class Summary:
    # true when the run finished and rejected nothing
    success: bool = False
    finished: bool = False
    # rows_in and rejected include the lines that could not be read
    rows_in: int = 0
    rows_out: int = 0
    dropped: int = 0
    rejected: int = 0
    unreadable: int = 0
    operators: list[OperatorSummary] = field(default_factory=list)
    usage: dict[str, int] = field(default_factory=dict)
    cost: float | None = None
    out: str | None = None
    rejects_file: str | None = None
    # only for a job: the file of each named output, and the record of what made them
    outputs: dict[str, str] = field(default_factory=dict)
    record: str | None = None
    # rows that the model's service failed, which resuming tries again
    retryable: int = 0
    seconds: float = 0.0
    isolation: str | None = None
    error: str | None = None
    # a sentence on each line or file that was left out because it holds no data
    left_out: list[str] = field(default_factory=list)

    def leave_out(self, notice: str) -> None:
        # a resumed run reads some of the input again
        if notice not in self.left_out and len(self.left_out) < _MAX_NOTICES:
            self.left_out.append(notice)

    def add_up(self) -> None:
        """Work out the totals from the operators' own figures."""
        self.rows_in = self.operators[0].rows_in + self.unreadable
        self.rows_out = self.operators[-1].rows_out
        self.dropped = sum(operator.dropped for operator in self.operators)
        self.rejected = self.unreadable + sum(operator.rejected for operator in self.operators)
        self.usage = {name: sum(getattr(o, name) for o in self.operators) for name in USAGE}
        costs = [operator.cost for operator in self.operators if operator.calls]
        self.cost = None if None in costs else round(sum(filter(None, costs), 0.0), 9)

    @contextmanager
    def timed(self, started: float) -> Iterator[None]:
        """A run that stops also gets its time, and its error carries the summary."""
        try:
            yield
        except ApplyError as error:
            self.error, error.summary = str(error), self
            raise
        finally:
            self.seconds = round(time.monotonic() - started, 3)


class ApplyError(OpwrightError):
    """A run stopped before its end. The output is as it was."""

    summary: Summary | None = None
    # the last row that a failed stream had read, as JSON
    last_row: bytes = b""


class LimitError(ApplyError):
    """The run has had all the calls, or all the money, that it was allowed."""
