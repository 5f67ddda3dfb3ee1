"""An embedding model as matching sees it: texts in, vectors out, tokens counted."""

import math
from collections.abc import Awaitable, Callable
from typing import Any

from opwright.errors import InputError, UnusableReplyError
from opwright.models import services, transport, variables
from opwright.models.activity import listener
from opwright.models.config import LOCAL_PREFIX, ModelConfig, beside, describe_model, from_variables
from opwright.models.meter import Meter
from opwright.models.usage import Usage

REMEDY = (
    "Check --embedding-model (or OPWRIGHT_EMBEDDING_MODEL), "
    "OPWRIGHT_EMBEDDING_API_BASE and OPWRIGHT_EMBEDDING_API_KEY."
)
_NO_PRICE = (
    "An embedding model takes no options, so name one that is listed, "
    'or match by words alone with --embedding-model "".'
)
# matching can do without, so it does not wait as long as for a chat model
TIMEOUT_SECONDS = 30
TEXTS_AT_ONCE = 32

Vector = list[float]


class Embedder:
    def __init__(
        self,
        parameters: Callable[[], Awaitable[dict[str, Any]]],
        remedy: str = REMEDY,
        announce: bool = True,
    ) -> None:
        """`parameters` gives litellm's keyword arguments, or raises ModelError."""
        self.usage, self.meter = Usage(), Meter()
        self._get_parameters = parameters
        self._remedy, self._announce = remedy, announce

    async def identity(self) -> str:
        """Equal for two embedders whose vectors can be compared. It holds no secret."""
        parameters = await self._get_parameters()
        return f"{describe_model(parameters)}, {parameters.get('dimensions')}"

    async def embed(self, texts: list[str]) -> list[Vector]:
        given = await self._get_parameters()
        if self._announce:
            self._announce = False
            listener.get().notice(f"Your request goes to {describe_model(given)}, for matching.")
        parameters = services.addressed({"timeout": TIMEOUT_SECONDS, **given})
        # some versions of litellm take an embedding model's provider from its name alone
        if parameters.get("custom_llm_provider") == "openai":
            parameters["model"] = "openai/" + str(parameters["model"]).removeprefix("openai/")
        vectors: list[Vector] = []
        for start in range(0, len(texts), TEXTS_AT_ONCE):
            batch = texts[start : start + TEXTS_AT_ONCE]
            response = await transport.request(
                {**parameters, "input": batch},
                describe_model(given),
                self._remedy,
                self.meter,
                _NO_PRICE,
                "aembedding",
            )
            self.usage += response.usage
            vectors += _vectors(response.body)
            if len(vectors) != start + len(batch) or len(set(map(len, vectors))) > 1:
                raise UnusableReplyError(
                    f"{describe_model(given)} did not send one vector for each text. {self._remedy}"
                )
        return vectors


def configured_embedder(
    name: str | None, model: str | None = None, api_base: str | None = None
) -> Embedder | None:
    """None when no embedding model is named. `model` and `api_base` are the chat model's."""
    config = resolve_embedding_model(name, model, api_base)
    if config is None:
        return None

    async def parameters() -> dict[str, Any]:
        return config.parameters()

    return Embedder(parameters)


def is_vector(value: object) -> bool:
    return (
        isinstance(value, list)
        and all(type(number) in (int, float) for number in value)
        and 0 < math.hypot(*value) < math.inf
    )


def resolve_embedding_model(
    name: str | None, model: str | None = None, api_base: str | None = None
) -> ModelConfig | None:
    name = variables.variable(variables.FOR_EMBEDDINGS.model) if name is None else name.strip()
    if not name:
        return None
    if name.startswith(LOCAL_PREFIX):
        raise InputError("The embedded runtime serves no embeddings. Name a server's model.")
    own = from_variables(variables.FOR_EMBEDDINGS, name, None, None)
    return beside(own, model, api_base, any_prefix=True)


def _vectors(response: Any) -> list[Vector]:
    try:
        # a server may answer out of order
        items = sorted(response.data, key=lambda item: item.get("index") or 0)
        return [item["embedding"] for item in items if is_vector(item["embedding"])]
    except (AttributeError, KeyError, TypeError, OverflowError):
        return []
