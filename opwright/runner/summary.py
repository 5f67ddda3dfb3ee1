"""What a run did."""

from dataclasses import dataclass, field

from opwright.errors import OpwrightError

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
    out: str | None = None
    rejects_file: str | None = None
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


class ApplyError(OpwrightError):
    """A run stopped before its end. The output is as it was."""

    summary: Summary | None = None
    # the last row that a failed stream had read, as JSON
    last_row: bytes = b""
