"""A chat model as the stages see it: messages in, text out. Every prompt leaves through here."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Protocol
from weakref import WeakValueDictionary

from opwright.code.replies import CLOSING_FENCE, without_reasoning
from opwright.errors import UnusableReplyError
from opwright.models import privacy, services, structured, transport
from opwright.models.activity import Exchange, Message, listener
from opwright.models.config import LOCAL_PREFIX, ModelConfig, describe_model, resolve_model
from opwright.models.endings import ending_of
from opwright.models.faults import SchemaRefusedError, WastedReplyError, redact
from opwright.models.meter import Meter
from opwright.models.settings import CallSettings
from opwright.models.spending import how_to_price
from opwright.models.usage import Usage
from opwright.serving import JsonPrompt
from opwright.text import digest, encodable

REMEDY = (
    "Check --model and --api-base (or OPWRIGHT_MODEL and OPWRIGHT_API_BASE), and the key in "
    "OPWRIGHT_API_KEY, which goes only to the service that those two variables name."
)
ROW_REMEDY = "Check --row-model and --row-api-base, and the key in OPWRIGHT_ROW_API_KEY."
EVERYTHING = "Your request and rows go to {}."
NO_VALUES = (
    "Your request, the examples that you typed, the code and the field names go to {}. "
    "No value of your data does."
)
_RAISE_LIMIT = "Raise the token limit (max_tokens), or use a model that reasons less."

Parameters = Callable[[], Awaitable[dict[str, Any]]]


@dataclass(frozen=True)
class Reply:
    text: str
    hit_token_limit: bool


class KeptAnswers(Protocol):
    """An operator's answers that outlast the command."""

    def get(self, key: str) -> str | None: ...

    def put(self, key: str, answer: str) -> None: ...


class Chat:
    def __init__(
        self,
        parameters: Parameters,
        remedy: str = REMEDY,
        may_download: bool = True,
        announce: bool = True,
        meter: Meter | None = None,
    ) -> None:
        """`parameters` gives litellm's keyword arguments. It is not called until a model is."""
        self.meter = meter or Meter()
        # the model that answers an operator's own calls, where that is another
        self.for_rows: Chat | None = None
        self.private = self.send_rows = False
        self.kept: KeptAnswers | None = None
        self._usage = Usage()
        self._get_parameters = parameters
        self._remedy, self._may_download = remedy, may_download
        self._announce, self._announced = announce, set[str]()
        self._takes_schemas = True
        self._paid: dict[str, str | WastedReplyError] = {}
        self._asking: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    @property
    def usage(self) -> Usage:
        return self._usage + self.for_rows.usage if self.for_rows else self._usage

    def follow(self, settings: CallSettings, model: str | None, api_base: str | None) -> None:
        """Takes on a command's limits, privacy and row model. The others are the writer's flags."""

        def row_model() -> ModelConfig:
            config = settings.model_for_rows(model, api_base)
            assert config
            return config

        self.meter = settings.meter()
        self.private, self.send_rows = settings.is_private(), settings.send_rows
        if settings.names_a_row_model():
            self.for_rows = chat_with(
                row_model, ROW_REMEDY, may_download=self._may_download, meter=self.meter
            )

    async def complete(
        self, messages: list[Message], variety: float = 0.0, *, until_code_ends: bool = False
    ) -> Reply:
        """`variety` and `until_code_ends` steer the embedded model alone: other servers may reject
        a temperature or a stop, and a model that reasons may have more than one block to write."""
        parameters = await self._for_the_writer(messages)
        if str(parameters.get("model")).startswith(LOCAL_PREFIX):
            stop = {"stop": [CLOSING_FENCE]} if until_code_ends else {}
            parameters = {"temperature": variety, **stop, **parameters}
        return await self._send(parameters, messages)

    async def reply(self, messages: list[Message]) -> str:
        """This model's own answer: whole, not empty, and without its reasoning."""
        parameters = await self._for_the_writer(messages)
        return await self._whole_answer(parameters, messages, messages[-1]["content"])

    async def answer(self, prompt: str, system_prompt: str = "") -> str:
        """The same for an operator's call, which holds a row, and so goes to the row model."""
        model, parameters = self.for_rows or self, await self.parameters_for_rows()
        is_apart = self.for_rows or self.private
        model._tell("Your rows go to {}." if is_apart else EVERYTHING, parameters)
        # services cache the start of a prompt, but the embedded model heeds the end
        is_served = not str(parameters.get("model")).startswith(LOCAL_PREFIX)
        sent = prompt.with_form_first() if is_served and isinstance(prompt, JsonPrompt) else prompt
        return await model._whole_answer(parameters, messages_of(sent, system_prompt), prompt)

    async def answer_once(
        self, prompt: str, system_prompt: str, asker: object = None, wants_another: bool = False
    ) -> str:
        """As in `apply`, equal prompts share one answer. Where another is wanted, or the model has
        a temperature, only those of an equal `asker` do."""
        parameters = await self.parameters_for_rows()
        is_own = wants_another or parameters.get("temperature")
        # the shared one is as `apply` keeps it
        asked = digest(prompt, system_prompt, asker) if is_own else digest(prompt, system_prompt)
        key = digest(parameters, asked)
        async with self._asking.setdefault(key, asyncio.Lock()):
            if key not in self._paid and self.kept and (known := self.kept.get(asked)):
                self._paid[key] = known
            if key not in self._paid:
                try:
                    self._paid[key] = answer = await self.answer(prompt, system_prompt)
                    if self.kept:
                        self.kept.put(asked, answer)
                except WastedReplyError as error:
                    self._paid[key] = error
        if isinstance(paid := self._paid[key], str):
            return paid
        raise paid.with_traceback(None)

    async def parameters_for_rows(self) -> dict[str, Any]:
        """Those of the model that an operator's calls go to, if rows may be sent to it."""
        parameters = await (self.for_rows or self)._get_parameters()
        if self.private and not self.send_rows:
            privacy.require_fit_for_rows(parameters, is_row_model=bool(self.for_rows))
        return parameters

    async def _for_the_writer(self, messages: list[Message]) -> dict[str, Any]:
        if self.private:
            privacy.require_cleared(messages)
        parameters = await self._get_parameters()
        self._tell(NO_VALUES if self.private else EVERYTHING, parameters)
        return parameters

    def _tell(self, wording: str, parameters: dict[str, Any]) -> None:
        if self._announce and wording not in self._announced:
            self._announced.add(wording)
            listener.get().notice(wording.format(describe_model(parameters)))

    async def _whole_answer(
        self, parameters: dict[str, Any], messages: list[Message], prompt: str
    ) -> str:
        schema: Any = prompt.schema if isinstance(prompt, JsonPrompt) else None
        form = None
        if schema and self._takes_schemas:
            form = structured.response_format(schema, services.addressed(parameters))
        asked = parameters | {"response_format": form} if form else parameters
        try:
            reply = await self._send(asked, messages)
        except SchemaRefusedError:
            if not form:
                raise
            reply, form = await self._send(parameters, messages), None
            # it was the schema, then, and not the prompt
            self._takes_schemas = False
        text = without_reasoning(reply.text, prompt)
        if reply.hit_token_limit or not text:
            raise WastedReplyError(f"The answer was cut off at the token limit. {_RAISE_LIMIT}")
        return structured.unwrapped(text, schema) if form else text

    async def _send(self, given: dict[str, Any], messages: list[Message]) -> Reply:
        model, name = describe_model(given), str(given.get("model"))
        if name.startswith(LOCAL_PREFIX):
            from opwright.models.local.provider import make_ready

            await make_ready(name.removeprefix(LOCAL_PREFIX), self._may_download)
        parameters = services.for_chat(services.addressed(given), list(messages))
        flag = "--row-model-option" if self._remedy == ROW_REMEDY else "--model-option"
        pricing = how_to_price(flag)
        # an empty reply is often a passing fault, so it is asked for once more
        for _ in range(2):
            response = await transport.request(parameters, model, self._remedy, self.meter, pricing)
            choice, usage = next(iter(response.body.choices or ()), None), response.usage
            text = _text_of(choice, messages[-1]["content"])
            text = encodable(redact(text, parameters, in_a_reply=True))
            self._usage += usage
            listener.get().exchange(Exchange(model, messages, text, usage, response.seconds))
            ending = ending_of(choice, usage, parameters)
            if ending == "withheld":
                raise WastedReplyError(f"{model} withheld its answer (content filter).")
            if ending == "prompt cut":
                raise WastedReplyError(
                    f"{model} cut this prompt, which is too long. Raise --model-option num_ctx=N."
                )
            if ending == "token limit" and response.if_cut_off:
                raise response.if_cut_off
            if text.strip() and ending != "broken":
                return Reply(text, ending == "token limit")
        if ending == "broken":
            raise UnusableReplyError(
                f"{model} broke off in the middle of its reply. Try again later."
            )
        raise WastedReplyError(
            f"{model} sent an empty reply twice; "
            f"it may have reached its token limit before answering. {_RAISE_LIMIT}"
        )


def messages_of(prompt: str, system_prompt: str = "") -> list[Message]:
    messages = [{"role": "system", "content": system_prompt}] if system_prompt else []
    return [*messages, {"role": "user", "content": prompt}]


def chat_with(config: Callable[[], ModelConfig], remedy: str = REMEDY, **more: Any) -> Chat:
    """`config` is called once, when a model is."""
    found: list[ModelConfig] = []

    async def parameters() -> dict[str, Any]:
        if not found:
            found.append(config())
        return found[0].parameters()

    return Chat(parameters, remedy, **more)


def configured_chat(
    model: str | None,
    api_base: str | None,
    options: dict[str, Any] | None,
    may_download: bool,
    settings: CallSettings | None = None,
) -> Chat:
    if settings and settings.chosen:
        chosen: Chat = settings.chosen.chat(settings.is_private())
        return chosen
    chat = chat_with(lambda: resolve_model(model, api_base, options), may_download=may_download)
    chat.follow(settings or CallSettings(), model, api_base)
    return chat


def _text_of(choice: Any, prompt: str) -> str:
    message = getattr(choice, "message", None)
    text = content if isinstance(content := getattr(message, "content", None), str) else ""
    # litellm takes any opening <think> block for reasoning, even one that was copied from the row
    opening = f"<think>{getattr(message, 'reasoning_content', None)}</think>"
    return opening + text if opening in prompt else text
