"""A session as users see it: the same fields in `--json`, in Python and in a pipeline's record."""

from pathlib import Path
from typing import Any

from pydantic import (
    BaseModel,
    PrivateAttr,
    SerializerFunctionWrapHandler,
    computed_field,
    field_serializer,
)

from opwright import notebook
from opwright.authoring.attempts import recalled_attempts
from opwright.authoring.events import Step
from opwright.authoring.session import Session
from opwright.authoring.steps.compare import Disagreement, disagreement
from opwright.checking.changes import Changes, changes_of
from opwright.checking.comparison import Comparison
from opwright.checking.judge import Verdict
from opwright.checking.kinds.diff import Diff
from opwright.checking.kinds.review import Coverage, Question
from opwright.checking.kinds.wording import describe_reach
from opwright.checking.preview import Change
from opwright.code import fields
from opwright.code.assumptions import assumptions_in
from opwright.models.usage import Usage
from opwright.sandbox.channel import Isolation
from opwright.sandbox.worker import Program
from opwright.store.write_cache import Attempt
from opwright.text import count, printable, strict_json

UNCONFINED = "It ran in a process of its own, but unconfined."
_ROWS_SHOWN = 4


class Outcome(BaseModel):
    success: bool = False
    verdict: Verdict = "untested"
    proof: str = "It has not been run, so nothing is proved."
    operator_code: str = ""
    matched_operators: list[str] = []
    input_key: str | None = None
    available_keys: list[str] = []
    debug_rounds: int = 0
    debug_reason: str = ""
    error: str | None = None
    stdout: str = ""
    stderr: str = ""
    warnings: list[str] = []
    preview: list[Change] = []
    # null until the operator has run
    isolation: Isolation | None = None
    # the decisions that the request left open, as the writer made them
    assumptions: list[str] = []
    # how much of the data the examples speak for, and rows of the kinds that they do not
    coverage: Coverage | None = None
    questions: list[Question] = []

    @field_serializer("questions", "diff", "comparison", mode="wrap", check_fields=False)
    def _as_strict_json(self, value: Any, dump: SerializerFunctionWrapHandler) -> Any:
        """These hold whole rows, as they were read."""
        return strict_json(dump(value))

    def cautions(self) -> list[str]:
        """All that a display must warn of."""
        return [*self.warnings, UNCONFINED] if self.isolation == "process" else list(self.warnings)


class StepOutcome(BaseModel):
    """One step of a job. The counts are null for a step that has not run over its rows."""

    name: str
    use: str
    target: str = ""
    verdict: Verdict = "untested"
    proof: str = "It has not been run, so nothing is proved."
    error: str | None = None
    warnings: list[str] = []
    assumptions: list[str] = []
    coverage: Coverage | None = None
    rows_in: int | None = None
    rows_out: int | None = None
    dropped: int | None = None
    rejected: int | None = None


class Result(Outcome):
    usage: Usage = Usage()
    steps: list[Step] = []
    # where an operator that did not pass was kept, if anywhere
    draft_path: str | None = None
    # its name in the user's library, if it was saved there
    library_name: str | None = None
    # only with more than one candidate
    disagreement: Disagreement | None = None
    # only after `fix`: the rows that the repair has changed
    diff: Diff | None = None
    # only for a job
    job_steps: list[StepOutcome] = []
    # only with `expect`: how the result compares with it
    comparison: Comparison | None = None
    # what to do about an operator that failed
    next_step: str = ""
    # only for an operator from the cache that needed repairs: the drafts of the run that wrote it
    earlier_drafts: list[Attempt] = []
    _changes: Changes | None = PrivateAttr(None)
    _is_private: bool = PrivateAttr(False)
    _subject: Program | Path | None = PrivateAttr(None)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def cost(self) -> float | None:
        """Of `usage`, in US dollars; None where a model's price is not known."""
        return self.usage.cost

    @property
    def changes(self) -> Changes | None:
        """For a display: rows like those of `preview`, but whole."""
        return self._changes

    @property
    def subject(self) -> Program | Path | None:
        """What it is the verdict on: the operator with its arguments, or a job's file."""
        return self._subject

    @property
    def is_private(self) -> bool:
        return self._is_private

    def require_all_kinds_confirmed(self) -> None:
        """For `--strict`."""
        unconfirmed = self.coverage.kinds - self.coverage.confirmed_kinds if self.coverage else 0
        if self.success and unconfirmed:
            self.success = False
            self.error = f"--strict: no example speaks for {count(unconfirmed, 'kind')} of row."

    def of(self, subject: Program | Path | None) -> "Result":
        self._subject = subject
        return self

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        steps = [f"{step.name}: {step.verdict}. {step.target}" for step in self.job_steps]
        code = f"{self.operator_code.rstrip()}\n" if self.operator_code else ""
        printer.text(printable("\n".join(filter(None, [code, *steps, self._account()]))))

    def _repr_html_(self) -> str:
        shown = {"name", "verdict", "rows_in", "rows_out", "target"}
        rows = []
        for change in self.preview:
            rows += [{"": "before", **change.before}] if change.before else []
            rows += [{"": "after", **row} for row in change.after] or [{"": "dropped"}]
        return notebook.block(
            notebook.preformatted(self._account()),
            notebook.table([step.model_dump(include=shown) for step in self.job_steps]),
            notebook.table(rows),
            notebook.preformatted(self.operator_code),
        )

    def _account(self) -> str:
        lines = [f"Verdict: {self.verdict}. {self.proof}", self.error]
        if self.coverage:
            lines.append(f"Reach: {describe_reach(self.coverage)}")
        lines += [f"Assumed: {assumption}" for assumption in self.assumptions]
        lines += [f"Warning: {warning}" for warning in self.cautions()]
        return "\n".join(filter(None, lines))


def outcome_of(session: Session) -> Outcome:
    """A copy: changing it changes nothing in the session."""
    history = session.history
    outcome = Outcome(
        matched_operators=history.matches.names if history.matches else [],
        available_keys=history.keys,
        debug_rounds=session.repairs.rounds,
        debug_reason=session.repairs.reason,
        warnings=history.warnings,
    )
    if not session.has_draft:
        return outcome
    draft = session.draft
    outcome.operator_code, outcome.assumptions = draft.code, assumptions_in(draft.code)
    if not draft.check:
        outcome.input_key = fields.input_key(draft.code, session.request.options, history.keys)
        return outcome
    known = draft.check.model_dump(include=set(Outcome.model_fields))
    known["success"] = draft.passed and not history.unfinished
    known["warnings"] += history.warnings
    if draft.check.review and draft.check.review.decision == "no readable answer":
        known["warnings"].append(f"The editor did not review it: {draft.check.review.reason}")
    if (reach := draft.check.reach) and draft.verdict != "failed":
        known["coverage"] = reach.model_dump(include=set(Coverage.model_fields))
        known["questions"] = [question.model_copy(deep=True) for question in reach.questions]
    return Outcome(**dict(outcome) | known)


def result_of(session: Session) -> Result:
    compared = [draft for draft in session.drafts if draft.number in session.history.compared]
    differing = None
    if session.history.current in session.history.compared:
        differing = disagreement(session.draft, compared, session.request.examples)
    result = Result(
        **dict(outcome_of(session)),
        usage=session.context.usage,
        steps=session.timeline.steps,
        disagreement=differing,
        earlier_drafts=recalled_attempts(session),
    )
    result._is_private = session.context.chat.private
    check = session.draft.check if session.has_draft else None
    if check and check.evidence:
        result._changes = changes_of(check.evidence, _ROWS_SHOWN)
    return result.of(session.request.program(result.operator_code))
