"""One run of a workflow: `Run` is what users' nodes and hooks get, and `Work` is the rest."""

import copy
from dataclasses import dataclass, field

from opwright.checking.judge import RANKS
from opwright.models.usage import Usage
from opwright.operators.contract import Row
from opwright.stages.context import Context, Stage
from opwright.stages.drafting import Attempt, untested
from opwright.stages.execute import send_back, settle
from opwright.stages.rounds import repair_is_due
from opwright.state import Disagreement, Loop, Result, State, Step, Update
from opwright.text import encodable
from opwright.workflows.cache import WriteCache
from opwright.workflows.candidates import Candidates
from opwright.workflows.steps import result_of, summary


@dataclass
class Work:
    """Not public. The built-in nodes reach it through `work_of`."""

    state: State
    context: Context
    cache: WriteCache | None = None
    steps: list[Step] = field(default_factory=list)
    # what matching gave, which is where every fresh draft starts, and how many have
    matched: Update = field(default_factory=Update)
    fresh_drafts: int = 0
    # the draft that a fresh one is to replace, in case that one never comes
    set_aside: State | None = None
    candidates: Candidates = field(default_factory=Candidates)
    # true of the whole run, whichever draft it ends on
    warnings: list[str] = field(default_factory=list)
    # a person left it before the end, so its draft is kept as one, whatever the verdict
    unfinished: bool = False
    # what sent the run to the fallback node that is running
    error: Exception | None = None

    @property
    def usage(self) -> Usage:
        return self.context.usage

    @property
    def disagreement(self) -> Disagreement | None:
        """Only while the draft is still the candidate that was chosen."""
        return self.candidates.disagreement_with(self.state)

    def apply(self, update: Update) -> None:
        self.state = self.state.updated(update)

    async def stage(self, stage: Stage) -> str:
        """Runs a stage, and says what came of it."""
        self.apply(update := await stage(self.state, self.context))
        return summary(stage.__name__, update)

    def best(self) -> State:
        """The draft to keep if the run stops short."""
        drafts = filter(None, [self.state.updated(settle(self.state)), self.set_aside])
        return max(drafts, key=lambda state: (bool(state.operator_code), RANKS[state.verdict]))

    def result(self) -> Result:
        result = result_of(self.state, self.steps)
        result.warnings = [*result.warnings, *self.warnings]
        result.disagreement = self.disagreement
        return result


class Run:
    """What a node, a hook or a condition may see and do. None of it can raise a verdict."""

    def __init__(self, work: Work) -> None:
        self._work = work

    @property
    def state(self) -> State:
        """The request and the result fields as they stand. Read only."""
        return self._work.state

    @property
    def steps(self) -> list[Step]:
        return list(self._work.steps)

    @property
    def error(self) -> Exception | None:
        """In a fallback node, the exception that led there."""
        return self._work.error

    @property
    def needs_repair(self) -> bool:
        """The draft did not pass, and a repair round is left for it."""
        return repair_is_due(self.state)

    async def rows(self) -> list[Row]:
        """A copy of the sample that drafts are checked on."""
        return copy.deepcopy((await self._work.context.sample()).rows)

    async def ask(self, prompt: str, system_prompt: str = "") -> str:
        """One call to the run's model, counted and logged like any other."""
        return await self._work.context.chat.answer(prompt, system_prompt)

    def set_code(self, code: str) -> None:
        """Replace the draft with an operator's whole source. The verdict becomes `untested`."""
        work, old, code = self._work, self.state.write_state, encodable(code)
        tried = [*old.tried, Attempt(code, "", "").hash]
        loop = Loop(base=old.base, warnings=old.warnings, tried=tried)
        work.apply(untested(work.state, work.context, code, loop))
        work.set_aside = None

    def reject(self, reason: str) -> None:
        """Send the draft back. The next repair is told the reason."""
        self._work.apply(send_back(self.state, encodable(reason)))

    def warn(self, text: str) -> None:
        """Add a warning to the result."""
        if (text := encodable(text)) not in self._work.warnings:
            self._work.warnings.append(text)


def work_of(run: Run) -> Work:
    return run._work
