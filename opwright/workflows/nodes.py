"""The session's verbs as nodes."""

from opwright.authoring.events import SKIPPED
from opwright.errors import InputError
from opwright.workflows.graph import BaseNode
from opwright.workflows.run import Run, session_of, session_with_draft


class MatchNode(BaseNode):
    """Samples the data, and finds the references closest to the request."""

    name = "match"

    async def execute(self, run: Run) -> str:
        return await session_of(run).match()


class WriteNode(BaseNode):
    """Has the model write a draft. Each visit starts afresh, with all the repair rounds."""

    name = "write"

    async def execute(self, run: Run) -> str:
        if not session_of(run).history.matches:
            raise InputError("There is nothing to write from. Put a MatchNode before this node.")
        return await session_of(run).write()


class InjectNode(BaseNode):
    """Declares `llm_serving` in a draft that calls a model."""

    name = "inject"

    async def execute(self, run: Run) -> str:
        return await session_with_draft(run, "inject into").inject() or SKIPPED


class ExecuteNode(BaseNode):
    """Runs the draft in the sandbox, and gives the verdict."""

    name = "execute"

    async def execute(self, run: Run) -> str:
        return await session_with_draft(run, "execute").check() or SKIPPED


class RewriteNode(BaseNode):
    """Has the model repair the draft, if `run.needs_repair`."""

    name = "rewrite"

    async def execute(self, run: Run) -> str:
        return await session_of(run).repair() if run.needs_repair else SKIPPED


class _Stage(BaseNode):
    """How a hook sees a step that has no public node, like `review`."""

    def __init__(self, name: str) -> None:
        self.name = name

    async def execute(self, run: Run) -> None:
        raise InputError(f"The step {self.name} cannot be used as a node.")


def node_for(stage: str) -> BaseNode:
    nodes = MatchNode(), WriteNode(), InjectNode(), ExecuteNode(), RewriteNode()
    return next((node for node in nodes if node.name == stage), _Stage(stage))
