from typing import Any

from lib.blocks.base import BaseBlock
from lib.entities.block_execution_context import BlockExecutionContext
from opwright.datagenflow.adapter import OUTPUTS, run_block
from opwright.datagenflow.cache import TraceCache


class ServingInjector(BaseBlock):
    name = "Serving Injector"
    description = "Declare llm_serving in an operator that calls a model; others stay as they are"
    category = "generators"
    inputs = ["operator_code"]
    outputs = OUTPUTS

    _config_descriptions: dict[str, str] = {}
    _cache = TraceCache()

    # without a constructor of its own, the host would demand `args` and `kwargs`
    def __init__(self) -> None:
        pass

    async def execute(self, context: BlockExecutionContext) -> dict[str, Any]:
        return await run_block("inject", context, self._cache)
