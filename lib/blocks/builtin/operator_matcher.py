from typing import Any

from lib.blocks.base import BaseBlock
from lib.entities.block_execution_context import BlockExecutionContext
from opwright.datagenflow.adapter import OUTPUTS, run_stage
from opwright.datagenflow.cache import TraceCache
from opwright.datagenflow.review import lay_out
from opwright.stages.match import match


class OperatorMatcher(BaseBlock):
    name = "Operator Matcher"
    description = "Sample the data and find the reference operators closest to the request"
    category = "seeders"
    inputs = ["target"]
    outputs = OUTPUTS

    _config_descriptions: dict[str, str] = {}
    _cache = TraceCache()

    # without a constructor of its own, the host would demand `args` and `kwargs`
    def __init__(self) -> None:
        pass

    async def execute(self, context: BlockExecutionContext) -> dict[str, Any]:
        from app import llm_config_manager

        # only a job makes records
        if context.job_id:
            await lay_out(llm_config_manager, context.pipeline_id)
        return await run_stage(match, context, self._cache)
