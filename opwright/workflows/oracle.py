"""A known solution goes through the same checks, and no model writes anything."""

from opwright.errors import InputError
from opwright.text import count
from opwright.workflows.graph import BaseNode, BaseWorkflow
from opwright.workflows.nodes import ExecuteNode, InjectNode, MatchNode
from opwright.workflows.run import Run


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


class _Solution(BaseNode):
    name = "solution"

    def __init__(self, source: str) -> None:
        self._source = source

    async def execute(self, run: Run) -> str:
        run.set_code(self._source)
        return count(len(self._source.splitlines()), "line")
