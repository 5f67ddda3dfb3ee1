"""Nodes, edges and workflows, and what makes a graph wrong."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple

from opwright.errors import InputError
from opwright.workflows.config import WorkflowConfig
from opwright.workflows.run import Run

# the nodes that `define_graph` has joined, so that one which nothing leads to can be named
_joined: ContextVar[list["BaseNode"]] = ContextVar("joined")


class Edge(NamedTuple):
    node: "BaseNode"
    condition: Callable[[Run], object] | None = None


class BaseNode(ABC):
    """One step of a workflow."""

    # in steps and in the progress display; by default the class's name
    name: str = ""
    # after this many visits, edges to it are passed over. Every loop needs a node that has it
    max_visits: int | None = None
    # where its exceptions go: a node, or `node.when(condition)`
    fallback: "BaseNode | Edge | None" = None
    _outputs: Sequence["BaseNode | Edge"] = ()

    def __init_subclass__(cls) -> None:
        # a name that was given is inherited, but a parent's class name is not
        inherited_default = "name" not in vars(cls) and cls.name in (c.__name__ for c in cls.mro())
        if inherited_default or not cls.name:
            cls.name = cls.__name__

    def __init__(
        self, *, max_visits: int | None = None, fallback: "BaseNode | Edge | None" = None
    ) -> None:
        if max_visits is not None:
            self.max_visits = max_visits
        if fallback is not None:
            self.fallback = fallback

    @abstractmethod
    async def execute(self, run: Run) -> str | None:
        """Do the step. It may return a few words on what came of it."""

    def set_output_nodes(self, *nodes: "BaseNode | Edge | Sequence[BaseNode | Edge]") -> None:
        """The run goes on to the first of these that is open, and ends if none is."""
        given: tuple[Any, ...] = nodes
        self._outputs = [
            n for item in given for n in (item if type(item) in (list, tuple) else [item])
        ]
        # the targets too, since a second call replaces them
        _joined.get([]).extend([self, *(edge.node for edge in _outputs_of(self))])

    def when(self, condition: Callable[[Run], object]) -> Edge:
        """An edge to this node that is open only while `condition(run)` is true."""
        return Edge(self, condition)


class BaseWorkflow(ABC):
    """A graph of nodes. Pass a subclass, or an instance of one, to `opwright.write`."""

    config: WorkflowConfig = WorkflowConfig()
    start_node: BaseNode | None = None

    def __init__(self, config: WorkflowConfig | None = None) -> None:
        if not isinstance(config, WorkflowConfig | None):
            raise InputError(f"A workflow's config cannot be {config!r}. Give a WorkflowConfig.")
        if config is not None:
            self.config = config

    @abstractmethod
    def define_graph(self) -> None:
        """Make the nodes, join them with `set_output_nodes`, and set `self.start_node`."""


class Graph(NamedTuple):
    """The edges as they were found sound, by each node's id. A run follows no others."""

    start: BaseNode
    outputs: dict[int, list[Edge]]
    fallbacks: dict[int, list[Edge]]


def _outputs_of(node: BaseNode) -> list[Edge]:
    return [_edge(node, target) for target in node._outputs]


def _fallbacks_of(node: BaseNode) -> list[Edge]:
    return [] if node.fallback is None else [_edge(node, node.fallback)]


def graph_of(workflow: BaseWorkflow) -> Graph:
    """Builds the graph anew, and refuses a wrong one."""
    if inspect.iscoroutinefunction(workflow.define_graph):
        raise _wrong("define_graph is async. Make it a plain method")
    joined: list[BaseNode] = []
    token = _joined.set(joined)
    try:
        workflow.define_graph()
    finally:
        _joined.reset(token)
    if not isinstance(start := workflow.start_node, BaseNode):
        raise _wrong(f"{type(workflow).__name__} has no start. Set self.start_node to a node")
    # by identity, since a node that is a dataclass has no hash
    nodes, after, waiting = {id(start): start}, {}, [start]
    for node in waiting:
        _require_sound(node)
        targets = {id(edge.node): edge.node for edge in _outputs_of(node) + _fallbacks_of(node)}
        waiting += [target for key, target in targets.items() if key not in nodes]
        nodes |= targets
        after[id(node)] = [] if node.max_visits else list(targets)
    if lost := [node.name for node in joined if id(node) not in nodes]:
        raise _wrong(f"nothing leads from the start to {lost[0]}. Join it, or leave it out")
    try:
        TopologicalSorter(after).prepare()
    except CycleError as error:
        loop = " -> ".join(nodes[key].name for key in reversed(error.args[1]))
        raise _wrong(f"the loop {loop} has no bound. Give one of its nodes max_visits") from None
    outputs = {key: _outputs_of(node) for key, node in nodes.items()}
    return Graph(start, outputs, {key: _fallbacks_of(node) for key, node in nodes.items()})


def _require_sound(node: BaseNode) -> None:
    if not _takes_the_run(node.execute):
        raise _wrong(f"{node.name} cannot be given the run. Define execute(self, run)")
    if node.max_visits is not None and (type(node.max_visits) is not int or node.max_visits < 1):
        raise _wrong(f"{node.name} has max_visits={node.max_visits!r}. Give a whole number from 1")
    for edge in _outputs_of(node)[:-1]:
        if edge.condition is None and edge.node.max_visits is None:
            raise _wrong(
                f"{node.name} always goes to {edge.node.name}, and so never to the nodes listed "
                "after it. One node runs at a time: chain them, or give that edge a condition, "
                "with .when(...)"
            )


def _edge(source: BaseNode, target: BaseNode | Edge) -> Edge:
    edge = target if isinstance(target, Edge) else Edge(target)
    if not isinstance(edge.node, BaseNode):
        raise _wrong(f"{source.name} leads to {edge.node!r}. Give an instance of a BaseNode")
    if isinstance(target, Edge) and not _takes_the_run(edge.condition):
        raise _wrong(f"the condition for {edge.node.name} is no function of the run. Give one")
    return edge


def _takes_the_run(function: Any) -> bool:
    try:
        inspect.signature(function).bind(None)
    except TypeError:
        return False
    except ValueError:
        # a built-in that does not tell
        pass
    return True


def _wrong(problem: str) -> InputError:
    return InputError(f"The workflow's graph is wrong: {problem}.")
