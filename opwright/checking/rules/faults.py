"""Crashes, missed examples and broken contracts."""

import ast
from collections.abc import Iterator

from opwright.checking.evidence import Run
from opwright.checking.facts import Facts, Finding, failure, warning
from opwright.checking.feedback import explain
from opwright.checking.matching import miss
from opwright.checking.text_fields import fields_made_text
from opwright.code import syntax
from opwright.data.examples import Example
from opwright.operators.contract import METHODS
from opwright.text import count, cut, show

_MOST_MISSES, _MOST_PROBES, _STREAM_BYTES = 3, 2, 800


def faults(facts: Facts) -> Iterator[Finding]:
    if error := _fatal(facts) or _hidden_state(facts) or _wrong_rows(facts):
        proof = "It failed its check, so do not use it."
        if facts.examples:
            total = count(len(facts.examples), "example")
            proof += f" It matched {facts.examples_met} of {total}."
        yield failure(error, proof)


def uncalled_methods(facts: Facts) -> Iterator[Finding]:
    """A map that also defines `keep` is meant to drop rows, and never does."""
    cls, base = syntax.operator_class(facts.tree), facts.evidence.base
    used = {node.attr for node in ast.walk(facts.tree) if isinstance(node, ast.Attribute)}
    for name in sorted(set(METHODS.values()) - {METHODS[base]} - used):
        if cls and syntax.function(cls.body, name):
            yield failure(
                f"Its {name} method is never called: a {base} runs only {METHODS[base]}. Remove "
                "it, or do all the work in one method. To both change and drop rows, write an "
                "ExpandOperator whose expand(self, row) yields the new row or nothing.",
                "Part of its code never runs, so do not use it.",
            )


def probe_crashes(facts: Facts) -> Iterator[Finding]:
    """Only a warning: the data has no such row, and a later one would not fail in silence."""
    crashes = [
        f"{run.label} ({cut(run.fault.message, 120)})"
        for run in facts.evidence.probes
        if run.fault and run.crashed
    ]
    if crashes:
        listed = "; ".join(crashes[:_MOST_PROBES])
        if len(crashes) > _MOST_PROBES:
            listed += f", and on {len(crashes) - _MOST_PROBES} more"
        yield warning(f"It fails on probes that are not in your data: {listed}.")


def _fatal(facts: Facts) -> str:
    evidence, total = facts.evidence, facts.sample.total
    if not evidence.fatal:
        return ""
    error = _explain(facts, evidence.fatal)
    on_the_sample = evidence.base == "StreamOperator" and evidence.fatal in evidence.sample
    if on_the_sample and len(evidence.fatal.before) < total:
        error += f"\nIt was given a sample, not all {total:,} rows."
    return error


def _hidden_state(facts: Facts) -> str:
    if not facts.evidence.hidden_state:
        return ""
    first, later = facts.evidence.hidden_state
    return (
        f"Hidden state: the result for {first.label} depends on the rows before it. It gave "
        f"{show(first.after, 250)} once and {show(later.after, 250)} another time. Rows are "
        f"split among workers, so a {facts.evidence.base} must not remember any. Write a "
        "StreamOperator with transform(self, rows) instead."
    )


def _wrong_rows(facts: Facts) -> str:
    evidence = facts.evidence
    broken = [run for run in evidence.sample if run.crashed]
    broken += [run for run in evidence.examples if run.fault]
    problems = [_explain(facts, run) for run in broken[:1]]
    if not broken and not evidence.finished:
        problems.append("It set every row aside. " + _explain(facts, evidence.sample[0]))
    missed = [
        (example, run)
        for example, run, why in zip(facts.examples, evidence.examples, facts.misses, strict=True)
        if why and not run.fault
    ][:_MOST_MISSES]
    problems += [_missed(facts, example, run) for example, run in missed]
    # only an example that was met as it stands is run as text
    names = [n for e, run in missed if run.as_text for n in fields_made_text(e, run.as_text.before)]
    if names:
        problems.append(
            f"The data holds {show(list(dict.fromkeys(names)), 200)} only as text, as a CSV file "
            "does, with an empty text for null. Convert such a value before comparing it or "
            "computing with it, so that it gives the same result as text and as in the example."
        )
    return "\n".join(problems)


def _missed(facts: Facts, example: Example, run: Run) -> str:
    if run.as_text and run.as_text.fault:
        return _explain(facts, run.as_text)
    rows = run.as_text.before if run.as_text else example.rows
    given, limit = (rows, _STREAM_BYTES) if isinstance(example.input, list) else (rows[0], 400)
    return f"On {run.label}: {miss(example, run)}\nIts input: {show(given, limit, facts.leading)}"


def _explain(facts: Facts, run: Run) -> str:
    return explain(run, facts.sample.keys, facts.limits, facts.reads.names, facts.leading)
