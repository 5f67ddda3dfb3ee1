"""Hooks watch a run. They are a session's events, told in terms of nodes."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

from opwright.authoring.events import Event, Step, StepEnded, StepFailed, StepStarted
from opwright.workflows.graph import BaseNode
from opwright.workflows.nodes import node_for
from opwright.workflows.run import Run, session_of
from opwright.workflows.walking import call_users_code


class BaseHook:
    """Override any of these, as plain or as async methods. What they return is not used."""

    def before_run(self, run: Run) -> Any:
        """Once the graph has been found sound."""

    def before_node(self, run: Run, node: BaseNode) -> Any:
        """Before each visit to a node."""

    def after_node(self, run: Run, node: BaseNode, step: Step) -> Any:
        """After a node that did not raise. `run.state` is what it left."""

    def on_error(self, run: Run, node: BaseNode, error: BaseException) -> Any:
        """When a node raises or is interrupted, whether or not it has a fallback."""

    def after_run(self, run: Run) -> Any:
        """However the run ended. `run.state` is the draft that it ended on."""


@asynccontextmanager
async def hooks_watching(run: Run, hooks: Sequence[BaseHook]) -> AsyncIterator[None]:
    node: BaseNode

    async def tell(event: Event) -> None:
        nonlocal node
        if isinstance(event, StepStarted):
            node = event.source if isinstance(event.source, BaseNode) else node_for(event.stage)
        for hook in hooks:
            match event:
                case StepStarted():
                    await call_users_code(hook.before_node, run, node)
                case StepEnded(step):
                    await call_users_code(hook.after_node, run, node, step)
                case StepFailed(_, error):
                    await call_users_code(hook.on_error, run, node, error)

    async with AsyncExitStack() as ending:
        for hook in hooks:
            await call_users_code(hook.before_run, run)
            ending.push_async_callback(call_users_code, hook.after_run, run)
        session_of(run).timeline.listeners.append(tell)
        yield
