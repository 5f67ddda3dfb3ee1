"""Runs a workflow: one node at a time, with its hooks, its time and its tokens."""

import inspect
import math
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from typing import Any

from opwright.blocking import in_daemon_thread
from opwright.errors import InputError
from opwright.stages.execute import settle
from opwright.text import cut
from opwright.workflows.graph import BaseNode, BaseWorkflow, Edge, Graph, graph_of
from opwright.workflows.hooks import BaseHook
from opwright.workflows.run import Run, Work
from opwright.workflows.steps import step_of


async def walk(workflow: BaseWorkflow, work: Work, hooks: Sequence[BaseHook] = ()) -> None:
    """However it ends, `work.state` is then the draft to keep."""
    graph, run = graph_of(workflow), Run(work)
    async with AsyncExitStack() as ending:
        for hook in hooks:
            await _call(hook.before_run, run)
            ending.push_async_callback(_call, hook.after_run, run)
        try:
            await _follow(graph, run, work, hooks)
        except BaseException:
            work.state = work.best()
            raise
        work.apply(settle(work.state))


async def _follow(graph: Graph, run: Run, work: Work, hooks: Sequence[BaseHook]) -> None:
    visits: Counter[int] = Counter()

    async def first_open(edges: list[Edge]) -> BaseNode | None:
        for node, condition in edges:
            spent = visits[id(node)] >= (node.max_visits or math.inf)
            if not spent and (condition is None or await _call(condition, run)):
                return node
        return None

    node: BaseNode | None = graph.start
    while node is not None:
        visits[id(node)] += 1
        for hook in hooks:
            await _call(hook.before_node, run, node)
        try:
            await _visit(node, run, work)
        except BaseException as error:
            for hook in hooks:
                await _call(hook.on_error, run, node, error)
            if not isinstance(error, Exception):
                raise
            work.error = error
            if (node := await first_open(graph.fallbacks[id(node)])) is None:
                raise
        else:
            work.error = None
            for hook in hooks:
                await _call(hook.after_node, run, node, work.steps[-1])
            node = await first_open(graph.outputs[id(node)])


async def _visit(node: BaseNode, run: Run, work: Work) -> None:
    started, before, said = time.monotonic(), work.usage, "interrupted"
    try:
        returned = await _execute(node, run)
        if not isinstance(returned, str | None):
            raise InputError(
                f"{node.name} returned a {type(returned).__name__}. Return a few words or None, "
                "and change the draft with run.set_code or run.reject."
            )
        said = returned or "done"
    except Exception as error:
        said = f"raised {type(error).__name__}: {cut(str(error), 300)}"
        raise
    finally:
        # a node that raised has spent its tokens all the same
        work.steps.append(step_of(node.name, said, started, work.usage - before))


async def _execute(node: BaseNode, run: Run) -> object:
    if inspect.iscoroutinefunction(node.execute):
        return await _call(node.execute, run)
    # on the loop's own thread, a plain method would hold up Ctrl-C and wait forever for `check`
    value = await _call(in_daemon_thread, node.execute, run)
    return await value if inspect.isawaitable(value) else value


async def _call(function: Callable[..., Any], *arguments: Any) -> Any:
    try:
        value = function(*arguments)
        return await value if inspect.isawaitable(value) else value
    except SystemExit as stop:
        # it would end the loop's thread, and leave the caller waiting forever
        raise InputError("A node or a hook called exit. Raise an exception instead.") from stop
