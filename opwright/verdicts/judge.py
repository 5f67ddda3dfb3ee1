"""The verdict. The first rule that applies decides, and none claims more than the evidence."""

from dataclasses import dataclass
from typing import Literal

from opwright.code.fields import fields_read
from opwright.data.examples import Example
from opwright.data.sampling import Sample
from opwright.errors import UnusableReplyError
from opwright.operators.paths import slots
from opwright.sandbox.limits import Limits
from opwright.sandbox.worker import Program
from opwright.text import count, show
from opwright.verdicts.evidence import Evidence, produced
from opwright.verdicts.feedback import explain, no_such_field
from opwright.verdicts.lookup import looks_up_answers
from opwright.verdicts.matching import miss
from opwright.verdicts.suspicions import suspicions

Verdict = Literal["untested", "failed", "inconclusive", "verified", "ran"]


@dataclass(frozen=True)
class Ruling:
    verdict: Verdict
    # what the verdict does and does not prove
    proof: str
    error: str | None
    warnings: list[str]
    examples_met: int


def judge(
    program: Program, limits: Limits, sample: Sample, examples: list[Example], evidence: Evidence
) -> Ruling:
    _require_answers(evidence)
    misses = [miss(*pair) for pair in zip(examples, evidence.examples, strict=False)]
    met = misses.count("")
    warnings = [sample.note] * bool(sample.note)
    if error := _failure(evidence, examples, misses, sample.keys, limits):
        tally = f" It matched {met} of {count(len(examples), 'example')}." * bool(examples)
        return Ruling(
            "failed", f"It failed its check, so do not use it.{tally}", error, warnings, met
        )

    absent, only_absent = _absent_fields(program, sample, examples, evidence)
    hints = [no_such_field(name, sample.keys) for name in absent[:3]]
    warnings += suspicions(evidence)
    lookup = looks_up_answers(program.source, examples, evidence)
    if doubt := _doubt(evidence, bool(examples), lookup == "yes"):
        proof = "It ran clean, but that shows nothing. Add an example of what it should do."
        return Ruling("inconclusive", proof, " ".join([doubt, *hints]), warnings, met)
    if only_absent and not examples:
        return Ruling("failed", "It reads nothing that is in the data.", hints[0], warnings, met)

    warnings += hints
    if lookup == "cannot tell":
        warnings.append(
            "Every example's input is written in the code, and no other row shows a rule: "
            "it may only look up its answers. Check it on more data."
        )
    if not any(run.changed for run in evidence.sample):
        warnings.append("It left every row of the sample as it was.")
    rows_in = sum(len(run.before) for run in evidence.finished)
    rows_out = sum(len(run.after) for run in evidence.finished)
    ran = f"ran clean on {rows_in} of {count(sample.total, 'row')}, giving {rows_out}"
    if examples:
        proof = (
            f"It matched {met} of {count(len(examples), 'example')} and {ran}. "
            "Its values on rows other than the examples are not proved right."
        )
        return Ruling("verified", proof, None, warnings, met)
    proof = (
        f"It {ran}, and had an effect. Nothing says that its values are right: "
        "read the rows, or give examples."
    )
    return Ruling("ran", proof, None, warnings, met)


def _require_answers(evidence: Evidence) -> None:
    """What the model's service left unanswered says nothing about the code, for or against."""
    decisive = [evidence.fatal] if evidence.fatal else evidence.examples
    for run in decisive + ([] if evidence.finished or evidence.fatal else evidence.sample):
        if run.fault and run.fault.kind == "model":
            raise UnusableReplyError(run.fault.message)


def _failure(
    evidence: Evidence, examples: list[Example], misses: list[str], keys: list[str], limits: Limits
) -> str:
    if evidence.fatal:
        return explain(evidence.fatal, keys, limits)
    if evidence.hidden_state:
        first, later = evidence.hidden_state
        return (
            f"Hidden state: the result for {first.label} depends on the rows before it. It gave "
            f"{show(first.after, 250)} once and {show(later.after, 250)} another time. Rows are "
            f"split among workers, so a {evidence.base} must not remember any. Write a "
            "StreamOperator with transform(self, rows) instead."
        )
    broken = [r for r in evidence.sample if r.fault and r.fault.kind not in ("rejected", "model")]
    broken += [run for run in evidence.examples if run.fault]
    problems = [explain(run, keys, limits) for run in broken[:1]]
    if not broken and not evidence.finished:
        problems.append("It set every row aside. " + explain(evidence.sample[0], keys, limits))
    wrong = [
        f"On {run.label}: {difference}\nIts input: {show(example.input)}"
        for example, run, difference in zip(examples, evidence.examples, misses, strict=True)
        if difference and not run.fault
    ]
    return "\n".join(problems + wrong[:3])


def _doubt(evidence: Evidence, has_examples: bool, looks_up: bool) -> str:
    runs = evidence.finished + [run for run in evidence.probes if not run.fault]
    if not has_examples:
        if not any(run.after for run in runs):
            return "No row came out, of the sample or of the probes."
        if not any(run.changed for run in runs):
            return "It had no effect: every row of the sample and every probe came out unchanged."
    made = produced(evidence.finished)
    if made and all(value is None for values in made.values() for value in values):
        return f"All that it produced is null: {show(list(made), 200)} in every row."
    if looks_up:
        return (
            "It looks up its answers: each example's input is written in the code, and all "
            "other rows get one fallback value. Write the general rule instead."
        )
    return ""


def _absent_fields(
    program: Program, sample: Sample, examples: list[Example], evidence: Evidence
) -> tuple[list[str], bool]:
    """The fields read with `get` that no row has, and whether the code reads nothing else."""
    reads = fields_read(program.source, program.options)
    rows = sample.rows + [row for example in examples for row in example.rows]
    # a field that it also writes is one that it gives a default to
    known = {*sample.keys, *produced(evidence.finished)}
    absent = [
        name
        for name in reads.names
        if name not in known and not any(name in row or slots(row, name) for row in rows)
    ]
    return absent, reads.complete and bool(absent) and absent == reads.names
