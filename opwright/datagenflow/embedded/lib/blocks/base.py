from abc import ABC, abstractmethod
from typing import Any

from lib.entities.block_execution_context import BlockExecutionContext


class BaseBlock(ABC):
    name = "Base Block"
    description = ""
    category = "general"
    inputs: list[str] = []
    outputs: list[str] = []

    @abstractmethod
    async def execute(self, context: BlockExecutionContext) -> dict[str, Any]: ...
