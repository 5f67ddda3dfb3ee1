from functools import partial
from typing import Any, Optional

from lib.blocks.base import BaseBlock
from lib.entities.block_execution_context import BlockExecutionContext
from opwright.datagenflow import options
from opwright.datagenflow.cache import TraceCache
from opwright.datagenflow.host_model import host_chat
from opwright.datagenflow.job_blocks import with_privacy
from opwright.datagenflow.job_planning import OUTPUTS, plan_block
from opwright.datagenflow.layout import field_order, lay_out


class JobPlanner(BaseBlock):
    name = "Job Planner"
    description = "Turn a request into a job of several steps, each checked on real rows"
    category = "generators"
    inputs = ["target"]
    outputs = OUTPUTS

    _config_descriptions = {
        "model": "The model that plans and writes the steps, and answers their own calls; empty "
        "uses the default",
        "temperature": options.MODEL_HELP["temperature"],
        "max_tokens": options.MODEL_HELP["max_tokens"],
        "private": options.PRIVATE_HELP,
        "send_rows": options.SEND_ROWS_HELP,
    }
    _cache = TraceCache()

    def __init__(
        self,
        model: str | None = None,
        temperature: Optional[float] = None,
        max_tokens: Optional[int] = None,
        private: bool = False,
        send_rows: bool = False,
    ) -> None:
        self.model_name = model or None
        self.private = options.switch("private", private, False)
        self.send_rows = options.switch("send_rows", send_rows, False)
        self.sampling = options.sampling(temperature, max_tokens)

    async def execute(self, context: BlockExecutionContext) -> dict[str, Any]:
        from app import llm_config_manager as manager

        plain = partial(host_chat, manager, self.model_name, context.trace_id, self.sampling)
        chat = with_privacy(context, plain, self.private, self.send_rows)
        outputs = await plan_block(context, self._cache, chat, settings=vars(self))
        await lay_out(manager, context, field_order(["assistant"], ["questions", "job_files"]))
        return outputs
