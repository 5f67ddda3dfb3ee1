"""The model that the page uses. A key goes only where the server was started to send it."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any
from weakref import WeakSet

from opwright.blocking import in_daemon_thread
from opwright.commands.setup import Setup
from opwright.errors import InputError, OpwrightError
from opwright.models.chat import Chat
from opwright.models.config import (
    DEFAULT_MODEL,
    LOCAL_PREFIX,
    ModelConfig,
    api_root,
    describe_model,
    public_address,
    resolve_model,
    second_model,
    with_providers_key,
    without_secrets,
)
from opwright.models.importing import load_litellm
from opwright.models.local.weights import require_runtime
from opwright.models.privacy import require_fit_for_rows
from opwright.models.providers import provider_of
from opwright.models.services import NO_KEY

_REMEDY = (
    "Check the model's name and address. To give it a key, start `opwright ui` with "
    "OPWRIGHT_MODEL, OPWRIGHT_API_BASE and OPWRIGHT_API_KEY set."
)
_ON_THE_HUB = re.compile(rf"{LOCAL_PREFIX}\w[\w.-]*/\w[\w.-]*")


class ModelChoice:
    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._chosen: ModelConfig | None = None
        # a server that was started with --private cannot be talked out of it
        self.private = self.is_always_private = setup.is_private()
        self._chats: WeakSet[Chat] = WeakSet()

    def config(self) -> ModelConfig:
        return self._chosen or self._at_start()

    def chat(self, always_private: bool = False) -> Chat:
        """It follows later choices."""

        async def parameters() -> dict[str, Any]:
            # it takes seconds, in which no other request would be answered
            await in_daemon_thread(load_litellm)
            return self.config().parameters()

        chat = Chat(parameters, _REMEDY)
        chat.follow(self._setup, self._setup.model, self._setup.api_base)
        chat.private = self.private or always_private
        self._chats.add(chat)
        return chat

    def for_rows(self, always_private: bool = False) -> ModelConfig:
        """The one that an operator's own calls go to, if they may."""
        own = self._setup.model_for_rows(self._setup.model, self._setup.api_base)
        config = own or self.config()
        if (self.private or always_private) and not self._setup.send_rows:
            require_fit_for_rows(config.parameters(), is_row_model=bool(own))
        return config

    def keep_private(self, wanted: bool) -> None:
        """Also for the operators that are open. One that was private stays so, as if saved."""
        self.private = wanted or self.is_always_private
        for chat in self._chats:
            chat.private |= self.private

    def choose(self, name: str, address: str) -> None:
        """No name means the embedded model, and no address the provider's own."""
        name, address = name.strip(), api_root(address.strip())
        if address and not name:
            raise InputError("Give the name that the model has at that address.")
        start = _or_nameless(self._at_start)
        if not name or name.startswith(LOCAL_PREFIX):
            if name and name != start.name and not _ON_THE_HUB.fullmatch(name):
                raise InputError(f"Name a model on Hugging Face, as {LOCAL_PREFIX}OWNER/MODEL.")
            self._chosen = ModelConfig(name or DEFAULT_MODEL, options=start.options)
            return
        if not start.name:
            # the environment may give an address and a key, and lack only this
            start = resolve_model(name, self._setup.api_base, self._setup.model_options)
        if address and address == public_address(start.api_base):
            self._chosen = replace(start, name=name)
        elif address:
            resolve_model(name, address)
            if address != public_address(address):
                raise InputError("The address must hold no password or query. Leave it out.")
            self._chosen = ModelConfig(name, address, NO_KEY, without_secrets(start.options))
        else:
            has_own_key = start.api_key and not start.api_base
            key = second_model(start, name, None).api_key if has_own_key else ""
            is_same = not start.api_base and provider_of(name) == provider_of(start.name)
            options = start.options if is_same else without_secrets(start.options)
            self._chosen = with_providers_key(ModelConfig(name, "", key, options))

    # what the page shows

    @property
    def name(self) -> str:
        return _or_nameless(self.config).name

    @property
    def address(self) -> str:
        return public_address(_or_nameless(self.config).api_base)

    @property
    def description(self) -> str:
        return describe_model(self.config().parameters()) if self.name else ""

    @property
    def is_usual(self) -> bool:
        return self.name == DEFAULT_MODEL

    @property
    def problem(self) -> str:
        """Why no call could succeed, as far as that is known without making one."""
        try:
            if self.config().name.startswith(LOCAL_PREFIX):
                require_runtime()
        except OpwrightError as error:
            return str(error)
        return ""

    def flags(self) -> list[str]:
        """Those that choose the same model in a command."""
        named = {
            "--model": self.name,
            "--api-base": self.address,
            "--row-model": self._setup.row_model,
            "--row-api-base": public_address(self._setup.row_api_base or ""),
        }
        switches = {"--private": self.private, "--send-rows": self._setup.send_rows}
        words = [word for flag, value in named.items() if value for word in (flag, value)]
        return words + [flag for flag, is_on in switches.items() if is_on]

    def _at_start(self) -> ModelConfig:
        return resolve_model(self._setup.model, self._setup.api_base, self._setup.model_options)


def _or_nameless(resolve: Callable[[], ModelConfig]) -> ModelConfig:
    try:
        return resolve()
    except InputError:
        return ModelConfig("")
