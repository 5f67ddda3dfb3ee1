"""Runs blocks one after another, and refuses what DataGenFlow refuses."""

import importlib
import json
import pkgutil
import time
import uuid
from typing import Any

from lib.blocks.base import BaseBlock
from lib.entities.block_execution_context import BlockExecutionContext
from lib.entities.pipeline import ExecutionResult, TraceEntry, Usage
from lib.errors import BlockExecutionError, BlockNotFoundError, ValidationError


def block_types() -> dict[str, Any]:
    package = importlib.import_module("lib.blocks.builtin")
    modules = pkgutil.iter_modules(package.__path__, f"{package.__name__}.")
    return {
        name: value
        for module in modules
        for name, value in vars(importlib.import_module(module.name)).items()
        if type(value) is type(BaseBlock)
        and issubclass(value, BaseBlock)
        and value is not BaseBlock
    }


class Pipeline:
    def __init__(self, name: str, blocks: list[dict[str, Any]]) -> None:
        known = block_types()
        for block in blocks:
            if block["type"] not in known:
                raise BlockNotFoundError(
                    f"Block {block['type']!r} not found. There are: {', '.join(known)}"
                )
        self.name = name
        self.instances = [known[block["type"]](**block.get("config", {})) for block in blocks]

    async def execute(self, initial_data: dict[str, Any]) -> ExecutionResult:
        context = BlockExecutionContext(
            trace_id=initial_data.get("trace_id", str(uuid.uuid4())),
            pipeline_id=0,
            accumulated_state=initial_data,
        )
        for block in self.instances:
            await self._step(block, context)
        state, trace_id = context.accumulated_state, context.trace_id
        return ExecutionResult(
            result=state, trace=context.trace, trace_id=trace_id, usage=context.usage
        )

    async def _step(self, block: BaseBlock, context: BlockExecutionContext) -> None:
        name, before, started = type(block).__name__, {**context.accumulated_state}, time.time()
        try:
            output = {**await block.execute(context)}
            usage = Usage(**output.pop("_usage", {}))
            # the real host stores these, and then cannot list or export the record
            json.dumps(output, allow_nan=False, ensure_ascii=False).encode()
        except Exception as error:
            step = len(context.trace) + 1
            raise BlockExecutionError(f"Block '{name}' failed at step {step}: {error}") from error
        if "*" not in block.outputs and (undeclared := output.keys() - set(block.outputs)):
            raise ValidationError(
                f"{name} returned {sorted(undeclared)}, which are not its outputs"
            )
        for tokens in ("input_tokens", "output_tokens", "cached_tokens"):
            setattr(context.usage, tokens, getattr(context.usage, tokens) + getattr(usage, tokens))
        context.update(output)
        context.trace.append(
            TraceEntry(
                block_type=name,
                input=before,
                output=output,
                accumulated_state=context.accumulated_state,
                execution_time=time.time() - started,
            )
        )
