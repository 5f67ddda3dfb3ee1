"""Rows of the sample that gave no result, and so vouch for nothing."""

from collections import Counter
from collections.abc import Iterator

from opwright.checking.evidence import Run
from opwright.checking.facts import Facts, Finding, doubt, warning
from opwright.data.shapes import kind_of
from opwright.text import count, cut, show


def rows_unanswered(facts: Facts) -> Iterator[Finding]:
    runs = facts.evidence.sample
    unanswered = [run for run in runs if run.unanswered]
    if 2 * len(unanswered) > len(runs):
        tally = f"{len(unanswered)} of {count(len(runs), 'sample row')}"
        yield doubt(
            f"The model gave no answer for {tally}, {_first(unanswered)}",
            f"The model gave no answer for {tally}, so too few were checked. Check it again when "
            "the model answers, or with another model.",
        )
    elif unanswered:
        yield warning(f"{count(len(unanswered), 'row')} left unchecked, {_first(unanswered)}")


def rows_set_aside(facts: Facts) -> Iterator[Finding]:
    # line 0 is a row that it once failed on, which a repair may rightly set aside
    judged = [run for run in facts.evidence.sample if run.line and not run.unanswered]
    saved = [run for run in facts.evidence.sample if not run.line and run.set_aside]
    share = _share_set_aside(facts, judged)
    if share > 0.5:
        aside = [run for run in judged if run.set_aside]
        tally = f"{len(aside)} of {count(len(judged), 'sample row')}"
        if len(facts.sample.records) < facts.sample.total:
            tally += f", which stand for about {share:.0%} of the data"
        row = show(aside[0].before[0], 600, facts.leading)
        yield doubt(
            f"It set aside {tally}, {_first(aside)}\nThat row: {row}\n"
            "Raise RejectRow only for the rare row that is unusable, and handle the others.",
            f"It set aside {tally}, so it shows too little. Add an example of what such a row "
            "should give.",
        )
    elif aside := [run for run in judged if run.set_aside] or saved:
        yield warning(f"{count(len(aside), 'row')} set aside, {_first(aside)}")


def _share_set_aside(facts: Facts, runs: list[Run]) -> float:
    """Of the data. The sample seeks out odd rows, so each counts for as many as are like it."""
    weights = [float(facts.sample.total) for _ in runs]
    for field in facts.sample.fields:
        if field.depth == 1 and field.path in facts.reads.names:
            rows = [run.before[0] for run in runs]
            kinds = [kind_of(row[field.path]) if field.path in row else None for row in rows]
            in_sample = Counter(kinds)
            for index, kind in enumerate(kinds):
                in_data = field.kinds[kind] if kind else field.missing
                weights[index] = min(weights[index], in_data / in_sample[kind])
    if len(facts.sample.records) == facts.sample.total or not any(weights):
        weights = [1.0 for _ in runs]
    aside = sum(weight for weight, run in zip(weights, runs, strict=True) if run.set_aside)
    return aside / sum(weights) if runs else 0.0


def _first(runs: list[Run]) -> str:
    assert runs[0].fault
    return f"first {runs[0].label}: {cut(runs[0].fault.message, 200)}"
