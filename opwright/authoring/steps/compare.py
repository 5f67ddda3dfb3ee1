"""Compares candidates on the runs already made, and finds a row on which two differ."""

from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel

from opwright.authoring.draft import Draft
from opwright.checking.evidence import Evidence, Run
from opwright.checking.matching import same
from opwright.data.examples import Example
from opwright.data.sampling import Sample
from opwright.operators.contract import Row
from opwright.text import canonical, count, shrink


class Disagreement(BaseModel):
    """A row on which two drafts that passed differ. With the right output, it is an example."""

    # for a stream, the sample's rows
    input: dict[str, Any] | list[dict[str, Any]]
    # each as an example's output; null where the draft set the row aside
    chosen: bool | dict[str, Any] | list[dict[str, Any]] | None
    other: bool | dict[str, Any] | list[dict[str, Any]] | None


def could_differ(draft: Draft, examples: list[Example], sample: Sample) -> bool:
    """Whether another candidate could beat this one, or disagree with it on some row."""
    known = _inputs(examples)
    return draft.verdict != "verified" or any(canonical(row) not in known for row in sample.rows)


def with_agreement(drafts: list[Draft], examples: list[Example]) -> list[Draft]:
    return [
        draft.with_check(agreement=list(_against_others(draft, drafts, examples)).count(None))
        for draft in drafts
    ]


def disagreement(
    chosen: Draft, drafts: list[Draft], examples: list[Example]
) -> Disagreement | None:
    differences = filter(None, _against_others(chosen, drafts, examples))
    # the shortest makes the best example
    if not (shortest := min(differences, key=lambda found: len(canonical(found)), default=None)):
        return None
    # next to nothing is cut: this makes it strict JSON
    return Disagreement(**shrink(shortest, 100_000, 10_000, 50))


def summary(drafts: list[Draft], examples: list[Example]) -> str:
    best, passing = max(drafts), sum(draft.passed for draft in drafts)
    differ = ", and they differ on a row" if disagreement(best, drafts, examples) else ""
    tally = f"{passing} of {count(len(drafts), 'candidate')} passed{differ}"
    return f"{tally}; keeping number {[draft.number for draft in drafts].index(best.number) + 1}"


def _against_others(
    draft: Draft, drafts: list[Draft], examples: list[Example]
) -> Iterator[dict[str, Any] | None]:
    """For each row and other draft that passed: how they differ, or None if they agree."""
    evidence = {d.number: d.check.evidence for d in drafts if d.passed and d.check}
    ours = evidence.pop(draft.number, None)
    for theirs in evidence.values():
        if ours and theirs:
            yield from _compare(ours, theirs, examples)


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
