"""Each step's words, time and tokens, and the result that they add up to."""

import time

from opwright.models.usage import Usage
from opwright.state import Outcome, Result, Step, Update


def step_of(stage: str, result: str, started: float, usage: Usage) -> Step:
    seconds = round(time.monotonic() - started, 3)
    return Step(stage=stage, result=result, seconds=seconds, usage=usage)


def result_of(outcome: Outcome, steps: list[Step]) -> Result:
    fields = {name: getattr(outcome, name) for name in Outcome.model_fields}
    return Result(**fields, steps=steps, usage=sum((step.usage for step in steps), Usage()))


def summary(stage: str, update: Update) -> str:
    changed = update.model_fields_set
    if stage == "match":
        return ", ".join(update.matched_operators)
    if stage == "review" and changed:
        return update.write_state.review
    if stage == "rewrite" and changed:
        return update.debug_reason + " (the same code came back)" * ("verdict" not in changed)
    if stage == "execute" and "verdict" in changed:
        return ": ".join(filter(None, [update.verdict, (update.error or "").partition("\n")[0]]))
    if "operator_code" not in changed:
        return "skipped"
    if stage == "inject":
        return "llm_serving declared"
    return update.write_state.reply_fault or f"{len(update.operator_code.splitlines())} lines"
