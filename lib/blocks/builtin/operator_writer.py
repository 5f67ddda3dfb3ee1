from typing import Any, Optional

from lib.blocks.base import BaseBlock
from lib.entities.block_execution_context import BlockExecutionContext
from opwright.datagenflow import options
from opwright.datagenflow.adapter import OUTPUTS, run_block
from opwright.datagenflow.cache import TraceCache
from opwright.datagenflow.host_model import host_chat


class OperatorWriter(BaseBlock):
    name = "Operator Writer"
    description = "Have a model write the operator, from the request, the rows and the references"
    category = "generators"
    inputs = ["target", "matched_operators"]
    outputs = OUTPUTS

    _config_descriptions = {
        **options.MODEL_HELP,
        "user_prompt": (
            "Jinja2 template for the task; empty uses the built-in one. It can use target, "
            "fields, rows, examples, method, language"
        ),
        "private": options.PRIVATE_HELP,
    }
    _config_formats = {"system_prompt": "jinja2", "user_prompt": "jinja2"}
    _cache = TraceCache()

    def __init__(
        self,
        model: str | None = None,
        temperature: Optional[float] = None,
        max_tokens: Optional[int] = None,
        system_prompt: str | None = None,
        user_prompt: str | None = None,
        private: bool = False,
    ) -> None:
        self.model_name = model or None
        self.sampling = options.sampling(temperature, max_tokens)
        self.system_prompt = options.text(system_prompt)
        self.user_prompt = options.text(user_prompt)
        self.private = options.switch("private", private, False)

    @classmethod
    def get_required_fields(cls, config: dict[str, Any]) -> list[str]:
        # the matches come from a block, so the host must not ask the seed for them
        return ["target"]

    async def execute(self, context: BlockExecutionContext) -> dict[str, Any]:
        from app import llm_config_manager

        return await run_block(
            "write",
            context,
            self._cache,
            host_chat(llm_config_manager, self.model_name, context.trace_id, self.sampling),
            settings=vars(self),
            system_prompt=self.system_prompt,
            user_prompt=self.user_prompt,
            private=self.private,
        )
