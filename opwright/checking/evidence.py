"""What was observed of an operator."""

from dataclasses import dataclass, field
from typing import Any

from opwright.operators.contract import Row
from opwright.sandbox.channel import Fault, Isolation
from opwright.text import canonical


@dataclass(frozen=True)
class Run:
    """Rows that went in and what came of them: one row, or a whole stream."""

    label: str
    before: list[Row]
    after: list[Row] = field(default_factory=list)
    fault: Fault | None = None
    # a sample row's line in the data; 0 for a saved regression case, and None for anything else
    line: int | None = None
    # for an example: the same again, with as text the fields that the data holds only as text
    as_text: "Run | None" = None
    # for a stream on the data: the line of each row that went in
    lines: list[int] = field(default_factory=list)

    @property
    def changed(self) -> bool:
        if self.fault:
            return False
        # first what is quick to see, since the page asks this of every row in a file
        if list(map(len, self.before)) != list(map(len, self.after)):
            return True
        pairs = zip(self.before, self.after, strict=True)
        return any(old is not new and canonical(old) != canonical(new) for old, new in pairs)

    @property
    def set_aside(self) -> bool:
        return self.fault is not None and self.fault.kind == "rejected"

    @property
    def unanswered(self) -> bool:
        """The model's service gave no answer, which says nothing about the code."""
        return self.fault is not None and self.fault.kind == "model"

    @property
    def crashed(self) -> bool:
        return self.fault is not None and not self.set_aside and not self.unanswered


@dataclass(frozen=True)
class SplitResult:
    """What came of splitting a stream's rows as it says they can be."""

    # its `partition_by`; empty where it has `linked_by`
    fields: list[str]
    # the same rows together and split up, if that made a difference
    whole: Run | None = None
    apart: Run | None = None
    # it gives rows after it has read the last, and those lose their order
    gives_at_end: bool = False


@dataclass
class Evidence:
    base: str = ""
    isolation: Isolation = "process"
    # set when the operator did not load, or its worker stopped on the user's own rows
    fatal: Run | None = None
    sample: list[Run] = field(default_factory=list)
    rows_in_data: int = 0
    # the fields that its code reads, with the options that it was given
    reads: list[str] = field(default_factory=list)
    # a stream's run on all the data, if that was quick. A fault there is only a warning
    whole: Run | None = None
    # a stream's run row by row, which `changes.runs_of` works out once
    stream_rows: list[Run] | None = None
    # one for each example
    examples: list[Run] = field(default_factory=list)
    probes: list[Run] = field(default_factory=list)
    # as `with_other_texts` gives them. Not among the probes, since a map may well crash on these
    other_texts: dict[str, Run] = field(default_factory=dict)
    # two results for one row, which differ only by the rows that came before
    hidden_state: tuple[Run, Run] | None = None
    differs_between_runs: bool = False
    # a stream says that its rows can be split up, and how that went
    may_be_split: bool = False
    split: SplitResult | None = None
    # the prompt that rows sent alike, though they differ in the fields that the code reads
    blind_prompt: str = ""
    # what its model answered, by the row's place in the sample; -1 in a stream or a constructor
    answers: dict[int, list[str]] = field(default_factory=dict)
    # what it sent to its model, in the order of the rows
    prompts: list[str] = field(default_factory=list)
    # what came back, by prompt and system prompt
    replies: dict[tuple[str, str], str] = field(default_factory=dict)
    stdout: str = ""
    stderr: str = ""

    @property
    def finished(self) -> list[Run]:
        return [run for run in self.sample if run.fault is None]


def is_blank(value: Any) -> bool:
    # "None" is what str() makes of a null
    return value in (None, "", [], {}, "None", "none", "NONE")


def leaves(value: Any) -> list[Any]:
    """The plain values in it, however deep."""
    if isinstance(value, dict | list | tuple | set):
        items = value.values() if isinstance(value, dict) else value
        return [leaf for item in items for leaf in leaves(item)]
    return [value]


def produced(runs: list[Run]) -> dict[str, list[Any]]:
    """For each field that the operator added or changed in any row, all its output values."""
    touched: set[str] = set()
    for run in runs:
        given = {(key, canonical(value)) for row in run.before for key, value in row.items()}
        touched.update(
            k for row in run.after for k, v in row.items() if (k, canonical(v)) not in given
        )
    rows = [row for run in runs for row in run.after]
    return {key: [row[key] for row in rows if key in row] for key in sorted(touched)}
