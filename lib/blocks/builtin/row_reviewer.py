from typing import Any, Optional

from lib.blocks.base import BaseBlock
from lib.entities.block_execution_context import BlockExecutionContext
from opwright.datagenflow import options
from opwright.datagenflow.adapter import OUTPUTS, run_block
from opwright.datagenflow.cache import TraceCache
from opwright.datagenflow.host_model import host_row_chat


class RowReviewer(BaseBlock):
    name = "Row Reviewer"
    description = "Group the rows into kinds, and ask about those that no example speaks for"
    category = "validators"
    inputs = ["operator_code", "verdict"]
    outputs = OUTPUTS

    _config_descriptions = {
        "model": "The model that answers the operator's own calls; empty uses the default",
        "questions": "The most questions to show in Review (5 unless set, and at most 100)",
        "send_rows": options.SEND_ROWS_HELP,
    }
    _cache = TraceCache()

    def __init__(
        self, model: str | None = None, questions: Optional[int] = None, send_rows: bool = False
    ) -> None:
        self.model_name = model or None
        self.questions = int(options.number("questions", questions) or 5)
        self.send_rows = options.switch("send_rows", send_rows, False)

    @classmethod
    def get_required_fields(cls, config: dict[str, Any]) -> list[str]:
        # the code and its verdict come from blocks, so the host must not ask the seed for them
        return []

    async def execute(self, context: BlockExecutionContext) -> dict[str, Any]:
        from app import llm_config_manager

        chat = host_row_chat(llm_config_manager, self.model_name, context.trace_id, self.send_rows)
        return await run_block(
            "questions", context, self._cache, chat, settings=vars(self), questions=self.questions
        )
