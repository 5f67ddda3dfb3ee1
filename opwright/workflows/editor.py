"""The loop, with a second model at the gate. The template `operator_review` is this, unrolled."""

from typing import Any

from opwright.models.chat import Chat
from opwright.models.config import ModelConfig, second_model
from opwright.stages.review import review
from opwright.state import MAX_DEBUG_ROUNDS
from opwright.workflows.auto import writing_loop
from opwright.workflows.graph import BaseNode, BaseWorkflow
from opwright.workflows.nodes import ExecuteNode, RewriteNode, needs_repair
from opwright.workflows.run import Run, work_of


class EditorWorkflow(BaseWorkflow):
    """A model reads each draft that passes. One that it sends back goes to repair."""

    def define_graph(self) -> None:
        gate, execute = _Review(self.config.max_reviews), ExecuteNode()
        rewrite = RewriteNode(max_visits=MAX_DEBUG_ROUNDS)
        self.start_node = writing_loop(self.config.candidates, gate)
        gate.set_output_nodes(rewrite.when(needs_repair))
        rewrite.set_output_nodes(execute)
        execute.set_output_nodes(rewrite.when(needs_repair), gate)


def editor_chat(writer: ModelConfig, name: str, api_base: str | None) -> Chat:
    model = second_model(writer, name, api_base)

    async def parameters() -> dict[str, Any]:
        return model.parameters()

    return Chat(
        parameters, "Check --editor-model. It is reached at the writer's --api-base, if any."
    )


class _Review(BaseNode):
    name = "review"

    def __init__(self, max_reviews: int) -> None:
        self._cap = {"max_reviews": max_reviews}

    async def execute(self, run: Run) -> str:
        work = work_of(run)
        # the stages find the cap in the state, where a template's seed puts it
        work.state = work.state.model_copy(update=self._cap)
        return await work.stage(review)
