"""Warnings: what is legal, but more often a mistake than not."""

from collections.abc import Iterator

from opwright.checking.evidence import Evidence, produced
from opwright.checking.probes import EXTRA_FIELD
from opwright.code import syntax
from opwright.operators.contract import METHODS
from opwright.text import canonical, count, cut, show

_ROWS_TO_CALL_CONSTANT = 3
_NEARLY_ALL = 0.9


def suspicions(evidence: Evidence) -> list[str]:
    return [*_about_values(evidence), *_about_rows(evidence), *_about_probes(evidence)]


def unused_methods(source: str, base: str) -> list[str]:
    tree = syntax.parse(source)
    cls = syntax.operator_class(tree)
    if not tree or not cls:
        return []
    idle = set(METHODS.values()) - {METHODS[base]} - syntax.self_attributes(tree)
    return [
        f"Its {name} method is never called: a {base} runs only {METHODS[base]}."
        for name in sorted(idle)
        if syntax.function(cls.body, name)
    ]


def _about_values(evidence: Evidence) -> Iterator[str]:
    runs = evidence.finished
    made = produced(runs)
    for key, values in list(made.items())[:20]:
        if len(values) >= _ROWS_TO_CALL_CONSTANT and len(set(map(canonical, values))) == 1:
            yield f"{show(key, 80)} has one constant value, {show(values[0], 80)}, in every row."
    if evidence.base == "MapOperator":
        overwritten = [
            key
            for key in made
            if any(
                run.before[0].get(key) not in (None, "")
                and canonical(run.before[0][key]) != canonical(run.after[0].get(key))
                for run in runs
            )
        ]
        if overwritten:
            yield f"Existing values are overwritten in {show(overwritten, 200)}."
    if evidence.differs_between_runs:
        yield "The results differ between two runs: it depends on chance, time or set order."


def _about_rows(evidence: Evidence) -> Iterator[str]:
    runs = evidence.finished
    before = [canonical(row) for run in runs for row in run.before]
    after = [canonical(row) for run in runs for row in run.after]
    # a stream that makes new rows, such as totals, has not dropped the old ones
    selects = evidence.base != "StreamOperator" or set(after) <= set(before)
    dropped = len(before) - len(after) if len(runs) == 1 else sum(not run.after for run in runs)
    if selects and before and dropped >= _NEARLY_ALL * len(before):
        yield f"Nearly all rows were dropped: {dropped} of {len(before)}."
    for kind, what in (("rejected", "set aside"), ("model", "left unchecked")):
        if hit := [run for run in evidence.sample if run.fault and run.fault.kind == kind]:
            assert hit[0].fault
            reason = cut(hit[0].fault.message, 200)
            yield f"{count(len(hit), 'row')} {what}, first {hit[0].label}: {reason}"


def _about_probes(evidence: Evidence) -> Iterator[str]:
    crashes = [
        f"{run.label} ({cut(run.fault.message, 120)})"
        for run in evidence.probes
        if run.fault and run.fault.kind not in ("rejected", "model")
    ]
    if crashes:
        more = f", and on {len(crashes) - 2} more" if len(crashes) > 2 else ""
        yield f"It fails on probes that are not in your data: {'; '.join(crashes[:2])}{more}."
    if evidence.base in ("ExpandOperator", "MapOperator") and any(
        EXTRA_FIELD in run.before[0] and any(EXTRA_FIELD not in row for row in run.after)
        for run in evidence.probes
    ):
        yield "An extra field in the input is lost: only the fields that it names come out."
