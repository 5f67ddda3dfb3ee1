from contextvars import ContextVar
from typing import Any

from opwright.models.config import ModelConfig, resolve_model
from opwright.models.embedding import resolve_embedding_model

# set by `opwright run`
chosen_model: ContextVar[ModelConfig | None] = ContextVar("chosen_model", default=None)


class LLMConfigNotFoundError(Exception):
    pass


class LLMConfigManager:
    """Knows one model, named `default`: the command line's, or else the environment's."""

    async def get_llm_model(self, name: str | None = None) -> ModelConfig:
        config = chosen_model.get() or resolve_model()
        if name and name not in ("default", config.name):
            raise LLMConfigNotFoundError(f"only `default` is known here, not {name!r}")
        return config

    def prepare_llm_call(self, config: ModelConfig, **litellm_params: Any) -> dict[str, Any]:
        return config.parameters() | litellm_params

    async def get_embedding_model(self, name: str | None = None) -> ModelConfig:
        chat = chosen_model.get() or ModelConfig("")
        config = resolve_embedding_model(None, chat.name, chat.api_base)
        if config is None or (name and name not in ("default", config.name)):
            raise LLMConfigNotFoundError("only OPWRIGHT_EMBEDDING_MODEL is known here")
        return config

    def _prepare_embedding_call(self, config: ModelConfig, input_text: str) -> dict[str, Any]:
        return config.parameters() | {"input": input_text}
