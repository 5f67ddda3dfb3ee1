"""The host's configured models, as a Chat and an Embedder."""

from contextvars import ContextVar
from typing import Any

from opwright.commands.setup import Setup
from opwright.datagenflow.paths import own_seeds
from opwright.errors import ModelError, OpwrightError
from opwright.models.chat import REMEDY, Chat
from opwright.models.config import LOCAL_PREFIX, api_root
from opwright.models.embedding import Embedder

_HOST_REMEDY = "Check the model's name, endpoint and API key under Settings in DataGenFlow."
# the flags of `opwright run`
command: ContextVar[Setup | None] = ContextVar("command", default=None)


def host_chat(
    manager: Any, model_name: str | None, trace_id: str, sampling: dict[str, Any] | None = None
) -> Chat:
    async def parameters() -> dict[str, Any]:
        try:
            config = await manager.get_llm_model(model_name)
        except OpwrightError:
            raise
        # the host's error classes live in `lib`, which the engine may not import
        except Exception as error:
            raise ModelError(f"DataGenFlow has no such model: {error}. {_HOST_REMEDY}") from error
        return _for_litellm(manager.prepare_llm_call(config, **(sampling or {})), config, trace_id)

    remedy = REMEDY if own_seeds.get() else _HOST_REMEDY
    chat = Chat(parameters, remedy, announce=False)
    if setup := command.get():
        chat.follow(setup, setup.model, setup.api_base)
    return chat


def host_row_chat(manager: Any, model_name: str | None, trace_id: str, send_rows: bool) -> Chat:
    """For an operator's own calls. A model that the block names is its row model."""
    chat = host_chat(manager, None, trace_id)
    chat.send_rows |= send_rows
    if model_name and not chat.for_rows:
        chat.for_rows = host_chat(manager, model_name, trace_id)
    return chat


async def host_embedder(manager: Any, model_name: str | None, trace_id: str) -> Embedder | None:
    """None when none is named and the host has no default, which is how a host starts out."""
    try:
        config, problem = await manager.get_embedding_model(model_name), ""
    except Exception as error:
        if not model_name:
            return None
        config, problem = None, f"DataGenFlow has no such model: {error}. {_HOST_REMEDY}"

    async def parameters() -> dict[str, Any]:
        if problem:
            raise ModelError(problem)
        return _for_litellm(manager._prepare_embedding_call(config, ""), config, trace_id)

    embedder = Embedder(parameters, _HOST_REMEDY, announce=False)
    if setup := command.get():
        embedder.meter = setup.meter()
    return embedder


def _for_litellm(from_host: Any, config: Any, trace_id: str) -> dict[str, Any]:
    prepared = {**from_host}
    if isinstance(base := prepared.get("api_base"), str):
        prepared["api_base"] = api_root(base)
        local = str(prepared.get("model")).startswith(LOCAL_PREFIX)
        if getattr(config, "provider", None) == "openai" and not local:
            # behind a gateway, a name like anthropic/claude must not choose the protocol
            prepared["custom_llm_provider"] = "openai"
    return prepared | {"metadata": {"trace_id": trace_id, "tags": ["datagenflow"]}}
