"""Runs stages one at a time, keeping the state, and the time and tokens of each."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from opwright.models.activity import Usage
from opwright.stages.context import Context, Stage
from opwright.state import Outcome, Result, State, Step, Update


@dataclass(frozen=True)
class Watcher:
    started: Callable[[str], None] = lambda stage: None
    finished: Callable[[Step], None] = lambda step: None


@dataclass
class Stepper:
    state: State
    context: Context
    watcher: Watcher = Watcher()
    steps: list[Step] = field(default_factory=list)

    async def run(self, stage: Stage) -> None:
        name = stage.__name__
        self.watcher.started(name)
        started, before = time.monotonic(), self.context.usage
        update = await stage(self.state, self.context)
        self.state = self.state.updated(update)
        self.steps.append(step_of(name, update, started, self.context.usage - before))
        self.watcher.finished(self.steps[-1])


def step_of(stage: str, update: Update, started: float, usage: Usage) -> Step:
    seconds = round(time.monotonic() - started, 3)
    return Step(stage=stage, result=_summary(stage, update), seconds=seconds, usage=usage)


def result_of(outcome: Outcome, steps: list[Step]) -> Result:
    fields = {name: getattr(outcome, name) for name in Outcome.model_fields}
    return Result(**fields, steps=steps, usage=sum((step.usage for step in steps), Usage()))


def _summary(stage: str, update: Update) -> str:
    changed = update.model_fields_set
    if stage == "match":
        return ", ".join(update.matched_operators)
    if stage == "rewrite" and changed:
        return update.debug_reason + " (the same code came back)" * ("verdict" not in changed)
    if stage == "execute" and "verdict" in changed:
        return ": ".join(filter(None, [update.verdict, (update.error or "").partition("\n")[0]]))
    if "operator_code" not in changed:
        return "skipped"
    if stage == "inject":
        return "llm_serving declared"
    return update.write_state.reply_fault or f"{len(update.operator_code.splitlines())} lines"
