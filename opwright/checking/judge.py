"""The verdict. The first rule that applies decides, and none claims more than the evidence."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

from opwright.checking.absent_fields import absent_fields
from opwright.checking.evidence import Evidence, Run, is_blank, produced
from opwright.checking.feedback import explain, no_such_field
from opwright.checking.lookup import looks_up_answers
from opwright.checking.matching import miss
from opwright.checking.suspicions import suspicions, unused_methods
from opwright.code.fields import fields_read
from opwright.data.examples import Example
from opwright.data.sampling import Sample
from opwright.errors import UnusableReplyError
from opwright.sandbox.limits import Limits
from opwright.sandbox.worker import Program
from opwright.text import count, show

Verdict = Literal["untested", "failed", "inconclusive", "verified", "ran"]
# which of two drafts to keep. `ran` and `verified` differ by the user's examples, not by the code
RANKS = {"failed": 0, "untested": 1, "inconclusive": 2, "ran": 3, "verified": 3}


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
    names = fields_read(program.source, program.options).names
    if error := _failure(
        evidence,
        examples,
        misses,
        sample,
        partial(explain, keys=sample.keys, limits=limits, names=names),
    ):
        tally = f" It matched {met} of {count(len(examples), 'example')}." * bool(examples)
        return Ruling(
            "failed", f"It failed its check, so do not use it.{tally}", error, warnings, met
        )

    absent = absent_fields(program, sample, examples, evidence)
    hints = [no_such_field(name, sample.keys) for name in absent.names[:3]]
    warnings += [*suspicions(evidence), *unused_methods(program.source, evidence.base)]
    lookup = looks_up_answers(program.source, examples, evidence)
    doubt = _doubt(evidence, bool(examples), lookup == "yes")
    if not examples and (absent.declared or (absent.only and absent.misspelt and not doubt)):
        return Ruling("failed", "It reads a field that the data lacks.", hints[0], warnings, met)
    if doubt or (absent.only and not examples):
        proof = "It ran clean, but that shows nothing. Add an example of what it should do."
        error = " ".join([doubt or "It reads nothing that is in the data.", *hints])
        return Ruling("inconclusive", proof, error, warnings, met)

    warnings += hints
    if lookup == "cannot tell":
        warnings.append(
            "Values from the examples' inputs are in the code, and no other row shows a rule: "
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
    evidence: Evidence,
    examples: list[Example],
    misses: list[str],
    sample: Sample,
    worded: Callable[[Run], str],
) -> str:
    if evidence.fatal:
        partial_stream = (
            evidence.base == "StreamOperator" and len(evidence.fatal.before) < sample.total
        )
        note = f"\nIt was given a sample, not all {sample.total:,} rows." * partial_stream
        return worded(evidence.fatal) + note * (evidence.fatal.label == "the sample")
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
    problems = [worded(run) for run in broken[:1]]
    if not broken and not evidence.finished:
        problems.append("It set every row aside. " + worded(evidence.sample[0]))
    wrong = [
        f"On {run.label}: {difference}\nIts input: {show(example.input)}"
        for example, run, difference in zip(examples, evidence.examples, misses, strict=True)
        if difference and not run.fault
    ]
    return "\n".join(problems + wrong[:3])


def _doubt(evidence: Evidence, has_examples: bool, looks_up: bool) -> str:
    if not has_examples:
        if not any(run.after for run in evidence.finished):
            return "No row came out of the sample."
        if evidence.blind_prompt:
            return (
                "The model never sees the row: every row sent the same prompt, "
                f"{show(evidence.blind_prompt, 200)}. Put the row's text into the prompt."
            )
        probes = [run for run in evidence.probes if not _only_swaps_blanks(run)]
        if not any(run.changed for run in evidence.finished + probes):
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


def _only_swaps_blanks(run: Run) -> bool:
    """`row.get("text") or ""` turns a probe's null into "", whether or not the rest works."""
    return len(run.before) == len(run.after) and all(
        old.keys() == new.keys()
        and all(v == old[k] or is_blank(v) and is_blank(old[k]) for k, v in new.items())
        for old, new in zip(run.before, run.after, strict=True)
    )
