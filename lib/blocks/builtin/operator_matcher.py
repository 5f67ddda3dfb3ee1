from typing import Any

from lib.blocks.base import BaseBlock
from lib.entities.block_execution_context import BlockExecutionContext
from opwright.datagenflow.adapter import OUTPUTS, run_stage
from opwright.datagenflow.cache import TraceCache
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
        return await run_stage(match, context, self._cache)
