"""Ranks independent drafts, and finds a row on which two that passed differ. It runs nothing."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from opwright.checking.evidence import Evidence, Run
from opwright.checking.judge import RANKS
from opwright.checking.matching import same
from opwright.data.examples import Example
from opwright.operators.contract import Row
from opwright.stages.context import Context
from opwright.state import Disagreement, State
from opwright.text import canonical, count, digest, shrink


@dataclass(frozen=True)
class Candidate:
    state: State
    examples_met: int
    evidence: Evidence


@dataclass
class Candidates:
    drafts: list[Candidate] = field(default_factory=list)
    # no further one is to be written
    closed: bool = False
    _best: int = 0
    _disagreement: Disagreement | None = None

    @property
    def best(self) -> Candidate:
        return self.drafts[self._best]

    async def add(self, state: State, context: Context) -> None:
        report = context.reports[digest(state.operator_code)]
        # a reply that held no operator loses to any that did
        met = report.ruling.examples_met if report.evidence.base else -1
        self.drafts.append(Candidate(state, met, report.evidence))
        self._best = max(range(len(self.drafts)), key=lambda index: self._rank(self.drafts[index]))
        differences = [found for found in self._against_others(self.best) if found]
        # the shortest makes the best example
        shortest = min(differences, key=lambda found: len(canonical(found)), default=None)
        # next to nothing is cut: this makes it strict JSON
        strict = shrink(shortest, 100_000, 10_000, 50)
        self._disagreement = Disagreement(**strict) if strict else None
        known = _inputs(state.examples)
        news = any(canonical(row) not in known for row in (await context.sample()).rows)
        self.closed = state.verdict == "verified" and not news

    def disagreement_with(self, state: State) -> Disagreement | None:
        chosen = self.drafts and self.best.state
        current = chosen and chosen.operator_code == state.operator_code
        return self._disagreement if chosen and current and state.success else None

    def summary(self) -> str:
        passing = sum(draft.state.success for draft in self.drafts)
        tally = f"{passing} of {count(len(self.drafts), 'candidate')} passed"
        if not self.closed:
            return tally
        differ = ", and they differ on a row" * bool(self._disagreement)
        return f"{tally}{differ}; keeping number {self._best + 1}"

    def _rank(self, draft: Candidate) -> tuple[int, int, int]:
        agreement = sum(found is None for found in self._against_others(draft))
        return RANKS[draft.state.verdict], draft.examples_met, agreement

    def _against_others(self, draft: Candidate) -> Iterator[dict[str, Any] | None]:
        """For each row and other draft that passed: how they differ, or None if they agree."""
        for other in self.drafts:
            if other is not draft and draft.state.success and other.state.success:
                yield from _compare(draft.evidence, other.evidence, draft.state.examples)


def _compare(
    ours: Evidence, theirs: Evidence, examples: list[Example]
) -> Iterator[dict[str, Any] | None]:
    # a difference by chance, or from what a model said, is none between the two rules
    if ours.differs_between_runs or theirs.differs_between_runs:
        return
    bases, known = {ours.base, theirs.base}, _inputs(examples)
    if "StreamOperator" in bases:
        one, two = _whole(ours), _whole(theirs)
        comparable = ours.answers == theirs.answers and one.before == two.before
        if comparable and not any(canonical(e.input) == canonical(one.before) for e in examples):
            yield _difference(one.before, one.after, two.after)
        return
    for index, (one, two) in enumerate(zip(ours.sample, theirs.sample, strict=True)):
        heard_alike = all(ours.answers.get(at) == theirs.answers.get(at) for at in (index, -1))
        unanswered = any(run.fault and run.fault.kind == "model" for run in (one, two))
        if heard_alike and not unanswered and canonical(one.before[0]) not in known:
            yield _difference(one.before[0], *_as_outputs(one, two, bases, examples))


def _as_outputs(one: Run, two: Run, bases: set[str], examples: list[Example]) -> list[Any]:
    """Both results, as an example would give them."""
    outputs: list[Any] = [one.after, two.after]
    if bases == {"FilterOperator"}:
        outputs = [bool(rows) for rows in outputs]
    elif bases == {"MapOperator"}:
        # a field that no example mentions is one that the user did not ask for
        asked = [key for e in examples if isinstance(e.output, dict) for key in e.output]
        names = asked or _changed(one.before + one.after + two.after)
        outputs = [rows and {k: rows[0][k] for k in names if k in rows[0]} for rows in outputs]
    return [None if run.fault else value for run, value in zip((one, two), outputs, strict=True)]


def _changed(rows: list[Row]) -> list[str]:
    def values(key: str) -> set[str]:
        return {canonical(row[key]) if key in row else "" for row in rows}

    return [key for row in rows for key in row if len(values(key)) > 1]


def _difference(given: Any, chosen: Any, other: Any) -> dict[str, Any] | None:
    agree = canonical(chosen) == canonical(other) or same(chosen, other)
    return None if agree else {"input": given, "chosen": chosen, "other": other}


def _whole(evidence: Evidence) -> Run:
    before = [row for run in evidence.sample for row in run.before]
    return Run("", before, [row for run in evidence.sample for row in run.after])


def _inputs(examples: list[Example]) -> set[str]:
    return {canonical(row) for example in examples for row in example.rows}
