"""Follows a graph, one node at a time. Each visit is a step of the session."""

import inspect
import math
from collections import Counter
from collections.abc import Callable
from typing import Any

from opwright.blocking import in_daemon_thread
from opwright.errors import InputError
from opwright.workflows.graph import BaseNode, Edge, Graph
from opwright.workflows.run import Run, session_of


class DrivingNode(BaseNode):
    """Drives the session itself, so it is no step: each verb that it calls is one."""


async def walk(graph: Graph, run: Run) -> None:
    visits: Counter[int] = Counter()

    async def first_open(edges: list[Edge]) -> BaseNode | None:
        for node, condition in edges:
            spent = visits[id(node)] >= (node.max_visits or math.inf)
            if not spent and (condition is None or await call_users_code(condition, run)):
                return node
        return None

    node: BaseNode | None = graph.start
    while node is not None:
        visits[id(node)] += 1
        error = await _visit(node, run)
        edges = graph.fallbacks if error else graph.outputs
        node = await first_open(edges[id(node)])
        if error and node is None:
            raise error


async def _visit(node: BaseNode, run: Run) -> Exception | None:
    """What the node raised, if anything. A hook's exception takes no fallback, and is raised."""

    async def work() -> str:
        try:
            said = await _execute(node, run)
        except Exception as error:
            run._error = error
            raise
        run._error = None
        return said

    try:
        if isinstance(node, DrivingNode):
            await work()
        else:
            await session_of(run).timeline.step(node.name, work, source=node)
    except Exception as error:
        if error is not run.error:
            raise
    return run.error


async def _execute(node: BaseNode, run: Run) -> str:
    if inspect.iscoroutinefunction(node.execute):
        said = await call_users_code(node.execute, run)
    else:
        # on the loop's own thread, a plain method would hold up Ctrl-C and wait forever for `check`
        said = await call_users_code(in_daemon_thread, node.execute, run)
        said = await said if inspect.isawaitable(said) else said
    if not isinstance(said, str | None):
        raise InputError(
            f"{node.name} returned a {type(said).__name__}. Return a few words or None, "
            "and change the draft with run.set_code or run.reject."
        )
    return said or "done"


async def call_users_code(function: Callable[..., Any], *arguments: Any) -> Any:
    try:
        value = function(*arguments)
        return await value if inspect.isawaitable(value) else value
    except SystemExit as stop:
        # it would end the loop's thread, and leave the caller waiting forever
        raise InputError("A node or a hook called exit. Raise an exception instead.") from stop
