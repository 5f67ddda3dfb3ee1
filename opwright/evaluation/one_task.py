"""One task: the workflow gets what a user would give, and its last draft is scored."""

from collections.abc import Sequence
from dataclasses import replace

from opwright.errors import ModelError, UnusableReplyError
from opwright.evaluation.results import TaskResult
from opwright.evaluation.scoring import score
from opwright.evaluation.settings import Settings
from opwright.evaluation.tasks import Task
from opwright.jobs.setup import context_for, hooks_for, path_of
from opwright.models.config import resolve_model
from opwright.models.embedding import configured_embedder
from opwright.models.log import logging_to
from opwright.state import Step
from opwright.store.catalog import without_own_library
from opwright.text import cut
from opwright.workflows.editor import editor_chat
from opwright.workflows.graph import BaseNode
from opwright.workflows.hooks import BaseHook
from opwright.workflows.nodes import ExecuteNode
from opwright.workflows.run import Run, Work
from opwright.workflows.walking import walk


async def run_task(task: Task, settings: Settings, hooks: Sequence[BaseHook] = ()) -> TaskResult:
    """The time that `hooks` take is not counted.

    Raises ModelError when the model is unreachable or refuses; the task then has no result.
    """
    setup = replace(settings.setup, data=task.samples or None, examples=None)
    state, workflow = settings.state_for(task), settings.workflow_for(task)
    context = context_for(setup, state.examples, may_download=not settings.is_oracle)
    if not settings.is_oracle:
        embedder = configured_embedder(settings.embedding_model, setup.model, setup.api_base)
        context = replace(context, embedder=embedder)
    if editor := workflow.config.editor_model:
        writer = resolve_model(setup.model, setup.api_base, setup.model_options)
        context = replace(context, editor=editor_chat(writer, editor, setup.api_base))
    work, watch, abort = Work(state, context), _Watch(), None
    # a saved operator may be the very answer
    with without_own_library():
        try:
            await walk(workflow, work, [watch, *hooks_for(setup), *hooks])
        except Exception as error:
            # a fault outside the nodes, like a log that cannot be written, would strike every task
            if error is not watch.last_error:
                raise
            abort = cut(f"{type(error).__name__}: {error}", 1000)
    # even if a fallback carried on, the result would measure the outage
    if watch.outage:
        raise watch.outage
    result = work.result()
    with logging_to(path_of(setup.log)):
        scored = await score(result.operator_code, task, context.limits, context.chat)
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


class _Watch(BaseHook):
    first_passed: bool | None = None
    last_error: BaseException | None = None
    outage: ModelError | None = None

    def after_node(self, run: Run, node: BaseNode, step: Step) -> None:
        if isinstance(node, ExecuteNode) and self.first_passed is None:
            self.first_passed = run.state.success

    def on_error(self, run: Run, node: BaseNode, error: BaseException) -> None:
        self.last_error = error
        if isinstance(error, ModelError) and not isinstance(error, UnusableReplyError):
            self.outage = error
