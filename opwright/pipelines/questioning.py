"""Asks a person about one step of a job."""

from collections.abc import Callable

from opwright.authoring.session import Session
from opwright.blocking import in_daemon_thread
from opwright.checking.kinds.review import Question
from opwright.interactive.questioning import Outcome, Questioner
from opwright.interactive.screen import Screen
from opwright.interactive.terminal import Terminal
from opwright.pipelines.checking import placed
from opwright.pipelines.results import StepResult


class StepQuestioner(Questioner):
    """Its questions name their step, and the lines of the user's own file."""

    def __init__(self, session: Session, keep: Callable[[], None], result: StepResult) -> None:
        super().__init__(session, Terminal(), Screen(), keep)
        self._result, self.was_stopped = result, False

    async def _answered(self, number: int, question: Question) -> Outcome:
        rows, step = self._result.input, self._result.step.name
        (question,) = await in_daemon_thread(placed, rows, step, [question])
        outcome = await super()._answered(number, question)
        self.was_stopped = outcome == "stop"
        return outcome
