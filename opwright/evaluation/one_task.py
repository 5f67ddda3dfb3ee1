"""One task: the workflow gets what a user would give, and its last draft is scored."""

from collections.abc import Sequence
from dataclasses import replace

from opwright.authoring.events import Event, StepEnded, StepFailed
from opwright.authoring.result import result_of
from opwright.authoring.session import Session
from opwright.commands.setup import path_of
from opwright.commands.write import add_models, run_workflow
from opwright.errors import ModelError, UnusableReplyError
from opwright.evaluation.answering import Standing, User
from opwright.evaluation.one_job import run_job_task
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
    if task.job:
        return await run_job_task(task, task.job, settings)
    setup = replace(settings.setup, hooks=[*settings.setup.hooks, *hooks])
    session, workflow = settings.session_for(task), settings.workflow_for(task)
    if not settings.is_oracle:
        add_models(session, setup, workflow, settings.embedding_model)
    checks: list[bool] = []
    errors: list[BaseException] = []

    def watch(event: Event) -> None:
        if isinstance(event, StepFailed):
            errors.append(event.error)
        elif isinstance(event, StepEnded) and event.step.stage == "execute":
            checks.append(session.passed)

    session.timeline.listeners.append(watch)
    abort = None
    try:
        # a saved operator may be the very answer
        with without_own_library():
            await run_workflow(workflow, session, setup)
    except Exception as error:
        # a fault outside the steps, like a log that cannot be written, would strike every task
        if error not in errors:
            raise
        abort = cut(f"{type(error).__name__}: {error}", 1000)
    for met in errors:
        # even if the loop carried on, the result would measure the outage
        if isinstance(met, ModelError) and not isinstance(met, UnusableReplyError):
            raise met
    asked: list[Standing] = []
    drawn: list[Standing] = []
    with logging_to(path_of(setup.log)):
        twin = Session.from_json(session.to_json(), session.context)
        user = User(session, task)
        if settings.answers and not abort:
            asked = await user.play(settings.answers)
        result, limits = result_of(session), session.request.limits
        if asked:
            drawn = await User(twin, task, at_random=True).play(settings.answers)
        scored = await score(result.operator_code, user.rest, limits, session.context.chat)
    # `write` would have raised, and so claimed nothing
    success = result.success and not abort
    solved = asked[-1].solved if asked else scored.solved
    return TaskResult(
        id=task.id,
        digest=task.digest,
        solved=solved,
        overclaimed=success and not solved,
        success=success,
        first_try=bool(checks) and checks[0],
        verdict=result.verdict,
        hidden=scored.hidden,
        hidden_right=scored.right,
        first_wrong=scored.first_wrong,
        debug_rounds=result.debug_rounds,
        usage=result.usage,
        cost=result.cost,
        seconds=round(sum(step.seconds for step in result.steps), 3),
        error=abort or result.error,
        aborted=bool(abort),
        warnings=result.warnings,
        operator_code=result.operator_code,
        with_answers=asked,
        with_random_rows=drawn,
    )
