"""The host's configured model, as a Chat."""

from typing import Any

from opwright.datagenflow.paths import own_seeds
from opwright.errors import ModelError, OpwrightError
from opwright.models.chat import REMEDY, Chat
from opwright.models.config import LOCAL_PREFIX

_HOST_REMEDY = "Check the model's name, endpoint and API key under Settings in DataGenFlow."


def host_chat(
    manager: Any,
    model_name: str | None,
    trace_id: str,
    sampling: dict[str, Any] | None = None,
    may_download: bool = True,
) -> Chat:
    async def parameters() -> dict[str, Any]:
        try:
            config = await manager.get_llm_model(model_name)
        except OpwrightError:
            raise
        # the host's error classes live in `lib`, which the engine may not import
        except Exception as error:
            raise ModelError(f"DataGenFlow has no such model: {error}. {_HOST_REMEDY}") from error
        prepared = {**manager.prepare_llm_call(config, **(sampling or {}))}
        if isinstance(base := prepared.get("api_base"), str):
            # the host's example endpoint ends like this, and litellm adds it again
            prepared["api_base"] = base.rstrip("/").removesuffix("/chat/completions")
            local = str(prepared.get("model")).startswith(LOCAL_PREFIX)
            if getattr(config, "provider", None) == "openai" and not local:
                # behind a gateway, a name like anthropic/claude must not choose the protocol
                prepared["custom_llm_provider"] = "openai"
        return prepared | {"metadata": {"trace_id": trace_id, "tags": ["datagenflow"]}}

    remedy = REMEDY if own_seeds.get() else _HOST_REMEDY
    return Chat(parameters, remedy, may_download, announce=False)
