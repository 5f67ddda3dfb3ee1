"""A draft, its check, and the one order in which drafts are better than others."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, InstanceOf

from opwright.checking.evidence import Evidence
from opwright.checking.judge import Verdict
from opwright.checking.kinds.review import Review
from opwright.checking.preview import Change
from opwright.code import syntax
from opwright.code.injection import inject_serving
from opwright.code.options import with_values
from opwright.sandbox.channel import Isolation
from opwright.text import digest

Origin = Literal["model", "library", "repair", "autofix", "user", "cache"]
# `ran` and `verified` differ by the user's examples, not by the code
_RANKS = {"failed": 0, "untested": 1, "inconclusive": 2, "ran": 3, "verified": 3}


class Opinion(BaseModel):
    """What the editor said of a draft that passed."""

    model_config = ConfigDict(frozen=True)

    decision: Literal["approved", "sent back", "no readable answer"]
    reason: str

    def __str__(self) -> str:
        return f"{self.decision}: {self.reason}"


class Check(BaseModel):
    """What running one piece of code showed."""

    model_config = ConfigDict(frozen=True)

    # a digest of all that it depends on. For any other key, this check does not exist
    key: str
    verdict: Verdict
    proof: str
    error: str | None = None
    warnings: list[str] = []
    examples_met: int = 0
    # how near it came to a goal that it missed
    nearness: int = 0
    # equal for two checks that went wrong first in the same way
    symptom: str = ""
    # for the repair prompt: a guess at what would meet the examples
    hint: str = ""
    # it passed, but an editor or a node objected, which proves no fault
    sent_back: bool = False
    review: Opinion | None = None
    # on how many rows the other candidates that passed give the same
    agreement: int = 0
    # how much of the data its examples speak for, once that has been looked into
    reach: Review | None = None

    input_key: str | None = None
    stdout: str = ""
    stderr: str = ""
    preview: list[Change] = []
    isolation: Isolation | None = None
    # a few of the prompts that it sent to its own model
    prompts: list[str] = []
    # every row that went in and came out, which is too much to store
    evidence: InstanceOf[Evidence] | None = Field(default=None, exclude=True, repr=False)


class Draft(BaseModel):
    model_config = ConfigDict(frozen=True)

    code: str
    origin: Origin
    # its place among the session's drafts, from 1, and that of the draft it was made from
    number: int = 0
    parent: int | None = None
    # the fresh start that it descends from, from 1; 0 for code that came before any
    candidate: int = 0
    # why it differs from its parent
    reason: str = ""
    # why the model's reply held no whole operator, if it did not
    incomplete: str = ""
    check: Check | None = None

    @property
    def verdict(self) -> Verdict:
        return self.check.verdict if self.check else "untested"

    @property
    def passed(self) -> bool:
        return self.verdict in ("verified", "ran")

    @property
    def fingerprint(self) -> str:
        """Equal for drafts that differ only in layout, comments, class name or lifted options."""
        # a repair is shown the injected code, so that is what it may repeat
        return digest(syntax.fingerprint(inject_serving(with_values(self.code))), self.incomplete)

    def but(self, **changes: Any) -> "Draft":
        return self.model_copy(update=changes)

    def with_check(self, **changes: Any) -> "Draft":
        assert self.check
        return self.but(check=self.check.model_copy(update=changes))

    def __lt__(self, other: "Draft") -> bool:
        return self._rank < other._rank

    @property
    def _rank(self) -> tuple[int, ...]:
        """Of equals, the earlier candidate is the better, and within one the later draft."""
        check = self.check or Check(key="", verdict="untested", proof="")
        verdict = "inconclusive" if check.sent_back else check.verdict
        return (
            not self.incomplete,
            _RANKS[verdict],
            check.examples_met,
            check.nearness,
            check.agreement,
            -self.candidate,
            self.number,
        )
