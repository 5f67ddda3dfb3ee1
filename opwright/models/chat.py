"""A chat model as the stages see it: messages in, text out, tokens counted."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from opwright.code.replies import CLOSING_FENCE, without_reasoning
from opwright.errors import UnusableReplyError
from opwright.models import transport
from opwright.models.activity import Exchange, Message, listener
from opwright.models.config import LOCAL_PREFIX, describe_model, resolve_model
from opwright.models.endings import ending_of
from opwright.models.usage import Usage, usage_of
from opwright.text import encodable

REMEDY = (
    "Check --model and --api-base (or OPWRIGHT_MODEL and OPWRIGHT_API_BASE), "
    "and the key in OPWRIGHT_API_KEY."
)
_RAISE_LIMIT = "Raise the token limit (max_tokens), or use a model that reasons less."
# a shorter key is a stand-in like EMPTY or ollama, which an honest reply may well contain
_SHORTEST_REAL_KEY = 20


@dataclass(frozen=True)
class Reply:
    text: str
    hit_token_limit: bool


class Chat:
    def __init__(
        self,
        parameters: Callable[[], Awaitable[dict[str, Any]]],
        remedy: str = REMEDY,
        may_download: bool = True,
        announce: bool = True,
    ) -> None:
        """`parameters` gives litellm's keyword arguments. It is not called until a model is."""
        self.usage = Usage()
        self._get_parameters = parameters
        self._remedy, self._may_download, self._announce = remedy, may_download, announce

    async def complete(
        self, messages: list[Message], variety: float = 0.0, *, until_code_ends: bool = False
    ) -> Reply:
        """`variety` and `until_code_ends` steer the embedded model alone: other servers may reject
        a temperature or a stop, and a model that reasons may have more than one block to write."""
        parameters = await self._ready()
        if str(parameters.get("model")).startswith(LOCAL_PREFIX):
            stop = {"stop": [CLOSING_FENCE]} if until_code_ends else {}
            parameters = {"temperature": variety, **stop, **parameters}
        model = describe_model(parameters)
        # an empty reply is often a passing fault, so it is asked for once more
        for _ in range(2):
            started = time.monotonic()
            response = await transport.request({**parameters, "messages": messages}, self._remedy)
            choice = response.choices[0] if response.choices else None
            content = choice.message.content if choice else None
            text = content if isinstance(content, str) else ""
            text = encodable(transport.redact(text, parameters, _SHORTEST_REAL_KEY))
            usage = usage_of(response)
            self.usage += usage
            seconds = round(time.monotonic() - started, 3)
            listener.get().exchange(Exchange(model, messages, text, usage, seconds))
            ending = ending_of(choice, usage.output_tokens, parameters)
            if ending == "withheld":
                raise UnusableReplyError(f"{model} withheld its answer (content filter).")
            if text.strip() and ending != "broken":
                return Reply(text, ending == "token limit")
        if ending == "broken":
            raise UnusableReplyError(
                f"{model} broke off in the middle of its reply. Try again later."
            )
        raise UnusableReplyError(
            f"{model} sent an empty reply twice; "
            f"it may have reached its token limit before answering. {_RAISE_LIMIT}"
        )

    async def answer(self, prompt: str, system_prompt: str = "") -> str:
        """An answer fit to store in a row: whole, not empty, and without the model's reasoning."""
        messages = [{"role": "system", "content": system_prompt}] if system_prompt else []
        reply = await self.complete([*messages, {"role": "user", "content": prompt}])
        text = without_reasoning(reply.text)
        if reply.hit_token_limit or not text:
            raise UnusableReplyError(f"The answer was cut off at the token limit. {_RAISE_LIMIT}")
        return text

    async def _ready(self) -> dict[str, Any]:
        parameters = await self._get_parameters()
        name = str(parameters.get("model"))
        if self._announce:
            self._announce = False
            listener.get().notice(f"Your request and rows go to {describe_model(parameters)}.")
        if name.startswith(LOCAL_PREFIX):
            from opwright.models.local.provider import make_ready

            await make_ready(name.removeprefix(LOCAL_PREFIX), self._may_download)
        return transport.with_provider_defaults(parameters)


def configured_chat(
    model: str | None, api_base: str | None, options: dict[str, Any] | None, may_download: bool
) -> Chat:
    async def parameters() -> dict[str, Any]:
        return resolve_model(model, api_base, options).parameters()

    return Chat(parameters, may_download=may_download)
