from typing import Any, Optional

from lib.blocks.base import BaseBlock
from lib.entities.block_execution_context import BlockExecutionContext
from opwright.datagenflow import options
from opwright.datagenflow.adapter import OUTPUTS, run_block
from opwright.datagenflow.cache import TraceCache
from opwright.datagenflow.host_model import host_chat


class OperatorReviewer(BaseBlock):
    name = "Operator Reviewer"
    description = "Have a second model read an operator that passed, and approve it or send it back"
    category = "validators"
    inputs = ["operator_code", "verdict"]
    outputs = OUTPUTS

    _config_descriptions = {
        "model": "The model that reviews the code; empty uses the default, not the writer's",
        "temperature": options.MODEL_HELP["temperature"],
        "max_tokens": options.MODEL_HELP["max_tokens"],
        "user_prompt": (
            "Jinja2 template for the review; empty uses the built-in one. It can use target, "
            "language, code, rows, prompts"
        ),
        "private": options.PRIVATE_HELP,
    }
    _config_formats = {"user_prompt": "jinja2"}
    _cache = TraceCache()

    def __init__(
        self,
        model: str | None = None,
        temperature: Optional[float] = None,
        max_tokens: Optional[int] = None,
        user_prompt: str | None = None,
        private: bool = False,
    ) -> None:
        self.model_name = model or None
        self.sampling = options.sampling(temperature, max_tokens)
        self.user_prompt = options.text(user_prompt)
        self.private = options.switch("private", private, False)

    @classmethod
    def get_required_fields(cls, config: dict[str, Any]) -> list[str]:
        # the code and its verdict come from blocks, so the host must not ask the seed for them
        return ["target"]

    async def execute(self, context: BlockExecutionContext) -> dict[str, Any]:
        from app import llm_config_manager

        return await run_block(
            "review",
            context,
            self._cache,
            host_chat(llm_config_manager, self.model_name, context.trace_id, self.sampling),
            settings=vars(self),
            user_prompt=self.user_prompt,
            private=self.private,
        )
