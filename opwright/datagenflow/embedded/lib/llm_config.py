from typing import Any

from opwright.models.config import ModelConfig, resolve_model


class LLMConfigNotFoundError(Exception):
    pass


class LLMConfigManager:
    """Knows one model, named `default`: the command line's, or else the environment's."""

    def __init__(self) -> None:
        self.default: ModelConfig | None = None

    async def get_llm_model(self, name: str | None = None) -> ModelConfig:
        config = self.default or resolve_model()
        if name and name not in ("default", config.name):
            raise LLMConfigNotFoundError(f"only `default` is known here, not {name!r}")
        return config

    def prepare_llm_call(self, config: ModelConfig, **litellm_params: Any) -> dict[str, Any]:
        return config.parameters() | litellm_params
