from typing import Any

from lib.blocks.base import BaseBlock
from lib.entities.block_execution_context import BlockExecutionContext
from opwright.datagenflow.adapter import OUTPUTS, run_block
from opwright.datagenflow.cache import TraceCache
from opwright.datagenflow.host_model import host_embedder
from opwright.datagenflow.layout import lay_out
from opwright.datagenflow.review import ORDER


class OperatorMatcher(BaseBlock):
    name = "Operator Matcher"
    description = "Sample the data and find the reference operators closest to the request"
    category = "seeders"
    inputs = ["target"]
    outputs = OUTPUTS

    _config_descriptions = {
        "embedding_model": (
            "Also match by meaning with this model; empty uses the default, "
            "or words alone if there is none"
        ),
    }
    _cache = TraceCache()

    def __init__(self, embedding_model: str | None = None) -> None:
        self.embedding_model_name = embedding_model or None

    async def execute(self, context: BlockExecutionContext) -> dict[str, Any]:
        from app import llm_config_manager

        await lay_out(llm_config_manager, context, ORDER)
        embedder = await host_embedder(
            llm_config_manager, self.embedding_model_name, context.trace_id
        )
        return await run_block(
            "match", context, self._cache, settings=vars(self), embedder=embedder
        )
