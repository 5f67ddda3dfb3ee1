"""Blocks that try a host's rules, and look into the pack from inside its process."""

import threading
from typing import Optional

from lib.blocks.base import BaseBlock
from lib.entities.pipeline import Usage


class Probe(BaseBlock):
    outputs = ["seen"]

    def __init__(self, act: str = "", size: Optional[int] = None, flag: bool = False):  # noqa: UP045
        self.act, self.calls = act, 0

    async def execute(self, context):
        self.calls += 1
        if self.act == "raise":
            raise ValueError("on purpose")
        return {
            "undeclared": {"other": 1},
            "usage object": {"_usage": Usage(input_tokens=1)},
            "usage": {"_usage": {"input_tokens": 3, "cached_tokens": 2, "calls": 1}},
            "count": {"seen": self.calls},
            "context": {"seen": [context.trace_id, context.job_id, len(context.trace)]},
            "first input": {"seen": context.trace and context.trace[0].input},
        }[self.act]


class FaultProbe(BaseBlock):
    """A model call that fails as nobody foresaw, with the key in its frames and its message."""

    def __init__(self):
        pass

    async def execute(self, context):
        from app import llm_config_manager
        from opwright.datagenflow.adapter import run_block
        from opwright.datagenflow.cache import TraceCache
        from opwright.models.chat import Chat

        async def parameters():
            key = (await llm_config_manager.get_llm_model()).api_key
            return {}[key]

        context.update({"matched_operators": ["lower_text"]})
        return await run_block("write", context, TraceCache(), Chat(parameters))


class InsideProbe(BaseBlock):
    outputs = ["cached", "jobs"]

    def __init__(self):
        pass

    async def execute(self, context):
        from lib.blocks.registry import registry
        from opwright.datagenflow.seeds import SAMPLES

        names = (schema["type"] for schema in registry.list_blocks())
        blocks = [registry.get_block_class(name) for name in names]
        caches = [b._cache for b in blocks if "assistant" in b.outputs and "verdict" in b.outputs]
        return {
            "cached": [len(cache) for cache in (SAMPLES, *caches)],
            "jobs": sum("_run_job_async" in thread.name for thread in threading.enumerate()),
        }
