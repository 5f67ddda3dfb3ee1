"""One task: the workflow gets what a user would give, and its last draft is scored."""

from collections.abc import Sequence
from dataclasses import replace

from opwright.authoring.events import Event, StepEnded, StepFailed
from opwright.authoring.result import result_of
from opwright.authoring.session import Session
from opwright.commands.setup import path_of
from opwright.commands.write import add_models, run_workflow
from opwright.errors import ModelError, UnusableReplyError
from opwright.evaluation.results import TaskResult
from opwright.evaluation.scoring import score
from opwright.evaluation.settings import Settings
from opwright.evaluation.tasks import Task
from opwright.models.log import logging_to
from opwright.store.catalog import without_own_library
from opwright.text import cut
from opwright.workflows.hooks import BaseHook


async def run_task(task: Task, settings: Settings, hooks: Sequence[BaseHook] = ()) -> TaskResult:
    """The time that `hooks` take is not counted.

    Raises ModelError when the model is unreachable or refuses; the task then has no result.
    """
    setup = replace(settings.setup, hooks=[*settings.setup.hooks, *hooks])
    session, workflow = settings.session_for(task), settings.workflow_for(task)
    if not settings.is_oracle:
        add_models(session, setup, workflow, settings.embedding_model)
    watch, abort = _Watch(session), None
    # a saved operator may be the very answer
    with without_own_library():
        try:
            await run_workflow(workflow, session, setup)
        except Exception as error:
            # a fault outside the steps, like a log that cannot be written, would strike every task
            if error is not watch.last_error:
                raise
            abort = cut(f"{type(error).__name__}: {error}", 1000)
    # even if the loop carried on, the result would measure the outage
    if watch.outage:
        raise watch.outage
    result = result_of(session)
    with logging_to(path_of(setup.log)):
        scored = await score(
            result.operator_code, task, session.request.limits, session.context.chat
        )
    # `write` would have raised, and so claimed nothing
    success = result.success and not abort
    return TaskResult(
        id=task.id,
        digest=task.digest,
        solved=scored.solved,
        overclaimed=success and not scored.solved,
        success=success,
        first_try=bool(watch.first_passed),
        verdict=result.verdict,
        hidden=scored.hidden,
        hidden_right=scored.right,
        first_wrong=scored.first_wrong,
        debug_rounds=result.debug_rounds,
        usage=result.usage,
        seconds=round(sum(step.seconds for step in result.steps), 3),
        error=abort or result.error,
        aborted=bool(abort),
        warnings=result.warnings,
        operator_code=result.operator_code,
    )


class _Watch:
    def __init__(self, session: Session) -> None:
        self.first_passed: bool | None = None
        self.last_error: BaseException | None = None
        self.outage: ModelError | None = None
        self._session = session
        session.timeline.listeners.append(self._hear)

    def _hear(self, event: Event) -> None:
        match event:
            case StepEnded(step) if step.stage == "execute" and self.first_passed is None:
                self.first_passed = self._session.passed
            case StepFailed(_, error):
                self.last_error = error
                if isinstance(error, ModelError) and not isinstance(error, UnusableReplyError):
                    self.outage = error
