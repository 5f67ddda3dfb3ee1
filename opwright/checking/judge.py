"""The verdict. A failure comes before a doubt, and no rule claims more than the evidence."""

from dataclasses import dataclass
from typing import Literal

from opwright.checking.evidence import Evidence
from opwright.checking.facts import Facts
from opwright.checking.rules.absent_fields import absent_fields
from opwright.checking.rules.chance import differs_between_runs
from opwright.checking.rules.constants import constant_values, only_nulls
from opwright.checking.rules.effect import blind_prompt, no_effect
from opwright.checking.rules.faults import faults, probe_crashes, uncalled_methods
from opwright.checking.rules.lookup import looks_up_answers
from opwright.checking.rules.lost_fields import lost_fields
from opwright.checking.rules.overwrites import overwrites
from opwright.checking.rules.partitions import false_partitions
from opwright.checking.rules.set_aside import rows_set_aside, rows_unanswered
from opwright.errors import UnusableReplyError
from opwright.text import count

Verdict = Literal["untested", "failed", "inconclusive", "verified", "ran"]

# For an operator that ran with no fault and met its examples. The first doubt gives the advice,
# so a cause, such as an absent field, comes before its effects, such as nulls.
RULES = (
    uncalled_methods,
    false_partitions,
    lost_fields,
    rows_unanswered,
    absent_fields,
    rows_set_aside,
    blind_prompt,
    no_effect,
    only_nulls,
    looks_up_answers,
    overwrites,
    constant_values,
    differs_between_runs,
    probe_crashes,
)
_MOST_ERRORS = 3


@dataclass(frozen=True)
class Ruling:
    verdict: Verdict
    # what the verdict does and does not prove
    proof: str
    error: str | None
    warnings: list[str]
    examples_met: int


def judge(facts: Facts) -> Ruling:
    _require_answers(facts.evidence)
    findings = list(faults(facts)) or [found for rule in RULES for found in rule(facts)]
    warnings = [facts.sample.note] if facts.sample.note else []
    warnings += [found.message for found in findings if found.outcome == "warning"]
    problems = [found for found in findings if found.outcome == "failed"]
    problems += [found for found in findings if found.outcome == "inconclusive"]
    if problems:
        verdict: Verdict = "failed" if problems[0].outcome == "failed" else "inconclusive"
        # a repair is told of the others too, since a doubt gets only one
        error = "\n".join(found.message for found in problems[:_MOST_ERRORS])
        return Ruling(verdict, problems[0].proof, error, warnings, facts.examples_met)
    verdict = "verified" if facts.examples else "ran"
    return Ruling(verdict, _proof_of_success(facts), None, warnings, facts.examples_met)


def _require_answers(evidence: Evidence) -> None:
    """What the model's service left unanswered says nothing about the code, for or against."""
    if evidence.fatal:
        decisive = [evidence.fatal]
    elif evidence.finished:
        decisive = evidence.examples
    else:
        decisive = evidence.examples + evidence.sample
    for run in decisive:
        if run.fault and run.unanswered:
            raise UnusableReplyError(run.fault.message)


def _proof_of_success(facts: Facts) -> str:
    rows_in = sum(len(run.before) for run in facts.evidence.finished)
    rows_out = sum(len(run.after) for run in facts.evidence.finished)
    ran = f"ran clean on {rows_in} of {count(facts.sample.total, 'row')}, giving {rows_out}"
    if facts.examples:
        return (
            f"It matched {facts.examples_met} of {count(len(facts.examples), 'example')} and "
            f"{ran}. Its values on rows other than the examples are not proved right."
        )
    return (
        f"It {ran}, and had an effect. Nothing says that its values are right: "
        "read the rows, or give examples."
    )
