"""What is known of the draft on show. It stays there while the next one is being made."""

from dataclasses import dataclass, field

from opwright.authoring.draft import Draft
from opwright.authoring.result import Result
from opwright.checking.changes import runs_of
from opwright.checking.evidence import Evidence, Run
from opwright.checking.kinds.diff import Diff
from opwright.checking.kinds.review import Question, Review
from opwright.code import syntax
from opwright.operators.contract import Row
from opwright.text import digest
from opwright.web.outcomes import Outcome


@dataclass
class Findings:
    draft: Draft
    result: Result
    # this code did, though it may fail an answer that came later
    has_passed: bool = False
    # the draft that passed before this one, and the rows on which the two differ
    earlier: Draft | None = None
    diff: Diff | None = None
    is_compared: bool = False
    review: Review | None = None
    # the key of the check that `review` goes with, once it covers all the data
    reviewed: str = ""
    # still to be asked, the one on show first
    questions: list[Question] = field(default_factory=list)
    skipped: list[Question] = field(default_factory=list)
    outcomes: dict[str, Outcome] | None = None
    # the rows that were last on show, by their lines
    runs: dict[int, Run] = field(default_factory=dict)
    _followed: tuple[Evidence | None, list[Run]] = (None, [])

    @property
    def mark(self) -> str:
        """Forms carry it, to say which code they are about."""
        return digest(self.draft.code)

    @property
    def evidence(self) -> Evidence | None:
        return self.draft.check.evidence if self.draft.check else None

    @property
    def reads(self) -> list[str]:
        return self.evidence.reads if self.evidence else []

    @property
    def base(self) -> str:
        return (self.evidence and self.evidence.base) or syntax.base_of(self.draft.code)

    @property
    def is_stream(self) -> bool:
        return self.base == "StreamOperator"

    @property
    def calls_model(self) -> bool:
        return syntax.calls_model(self.draft.code)

    @property
    def runs_freely(self) -> bool:
        """Whether more rows can be tried without the user's say: it works, and costs nothing."""
        return not self.calls_model and self.draft.verdict not in ("failed", "untested")

    @property
    def is_reviewed(self) -> bool:
        return self.draft.check is not None and self.draft.check.key == self.reviewed

    @property
    def needs_quick_review(self) -> bool:
        """One of the first rows must not replace one of them all, which is soon made afresh."""
        return not self.reviewed or not self.runs_freely

    @property
    def checked_runs(self) -> list[Run]:
        # following a stream's rows takes a while
        if self._followed[0] is not self.evidence:
            self._followed = self.evidence, runs_of(self.evidence) if self.evidence else []
        return self._followed[1]

    def known_run(self, line: int) -> Run | None:
        checked = (run for run in self.checked_runs if run.line == line)
        return self.runs.get(line) or next(checked, None)

    def question_at(self, line: int) -> Question | None:
        return next((question for question in self.questions if question.line == line), None)

    def take(self, review: Review) -> None:
        """The question on show stays first, since the user may be about to answer it."""
        on_show = self.questions[0].line if self.questions else None
        fresh = [q for q in review.questions if not any(map(q.repeats, self.skipped))]
        self.questions = sorted(fresh, key=lambda question: question.line != on_show)
        self.review = review

    def drop_question(self, answered: Row | list[Row]) -> None:
        self.questions = [question for question in self.questions if question.input != answered]
        self.skipped = [question for question in self.skipped if question.input != answered]

    def skip(self, question: Question) -> None:
        self.questions.remove(question)
        self.skipped.append(question)

    def ask_skipped_again(self) -> None:
        """As this code has them, since some may have been skipped before a repair."""
        known = self.review.questions if self.review else []
        self.questions += [q for q in known if any(map(q.repeats, self.skipped))]
        self.skipped = []
