"""The workflows that need no person."""

from typing import Any

from opwright.authoring import loop
from opwright.errors import InputError
from opwright.text import count
from opwright.workflows.graph import BaseNode, BaseWorkflow
from opwright.workflows.nodes import ExecuteNode, InjectNode, MatchNode
from opwright.workflows.run import Run, session_of
from opwright.workflows.walking import DrivingNode


class AutoWorkflow(BaseWorkflow):
    """Write, check, and repair until it passes or the rounds are spent."""

    def define_graph(self) -> None:
        self.start_node = _Loop(candidates=self.config.candidates)


class EditorWorkflow(BaseWorkflow):
    """A model reads each draft that passes. One that it sends back goes to repair."""

    def define_graph(self) -> None:
        config = self.config
        self.start_node = _Loop(
            candidates=config.candidates, need_review=True, max_reviews=config.max_reviews
        )


class OracleWorkflow(BaseWorkflow):
    """Checks `config.solution` as if a model had written it. One that fails is not repaired."""

    def define_graph(self) -> None:
        if not self.config.solution.strip():
            raise InputError(
                "The oracle workflow needs a known solution. Give --solution FILE.py, or in "
                "Python OracleWorkflow(WorkflowConfig(solution=SOURCE))."
            )
        match, solution, inject = MatchNode(), _Solution(self.config.solution), InjectNode()
        match.set_output_nodes(solution)
        solution.set_output_nodes(inject)
        inject.set_output_nodes(ExecuteNode())
        self.start_node = match


class _Loop(DrivingNode):
    name = "loop"

    def __init__(self, **settings: Any) -> None:
        self._settings = settings

    async def execute(self, run: Run) -> None:
        session_of(run).change(**self._settings)
        await loop.run(session_of(run))


class _Solution(BaseNode):
    name = "solution"

    def __init__(self, source: str) -> None:
        self._source = source

    async def execute(self, run: Run) -> str:
        run.set_code(self._source)
        return count(len(self._source.splitlines()), "line")
