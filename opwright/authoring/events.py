"""The events of a session. The progress display, hooks and the report listen to them."""

import inspect
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict

from opwright.models.usage import Usage
from opwright.text import cut

# the result of a step that found nothing to do
SKIPPED = "skipped"


class Step(BaseModel):
    model_config = ConfigDict(frozen=True)

    stage: str
    # a few words on what came of it
    result: str
    seconds: float
    usage: Usage


@dataclass(frozen=True)
class StepStarted:
    stage: str
    # what asked for it, if a front end wants to know it again
    source: object = None


@dataclass(frozen=True)
class StepEnded:
    step: Step
    # it found nothing to do
    skipped: bool


@dataclass(frozen=True)
class StepFailed:
    """It raised, or was interrupted."""

    stage: str
    error: BaseException


Event = StepStarted | StepEnded | StepFailed
Listener = Callable[[Event], Awaitable[None] | None]


class Timeline:
    """Runs each step, notes its time and tokens, and tells the listeners."""

    def __init__(self, usage_so_far: Callable[[], Usage]) -> None:
        self.steps: list[Step] = []
        self.listeners: list[Listener] = []
        self._usage_so_far = usage_so_far
        self._in_step = False

    async def step(
        self, stage: str, work: Callable[[], Awaitable[str | None]], source: object = None
    ) -> str | None:
        """`work` says in a few words what came of it, or gives None if it had nothing to do."""
        # a step that is made of others, as a user's node may be, is still one step
        if self._in_step:
            return await work()
        await self._emit(StepStarted(stage, source))
        started, before = time.monotonic(), self._usage_so_far()

        def record(result: str) -> Step:
            self._in_step = False
            seconds, usage = round(time.monotonic() - started, 3), self._usage_so_far() - before
            self.steps.append(Step(stage=stage, result=result, seconds=seconds, usage=usage))
            return self.steps[-1]

        self._in_step = True
        try:
            said = await work()
        except BaseException as error:
            # a step that raised has spent its tokens all the same
            raised = f"raised {type(error).__name__}: {cut(str(error), 300)}"
            record(raised if isinstance(error, Exception) else "interrupted")
            await self._emit(StepFailed(stage, error))
            raise
        await self._emit(StepEnded(record(said or SKIPPED), skipped=said is None))
        return said

    async def _emit(self, event: Event) -> None:
        for listener in list(self.listeners):
            if inspect.isawaitable(heard := listener(event)):
                await heard
