"""Which model to call: from arguments, else the environment, else the embedded one."""

import os
import re
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import urlsplit, urlunsplit

from opwright.errors import InputError
from opwright.models.importing import load_litellm

LOCAL_PREFIX = "local/"
DEFAULT_MODEL = LOCAL_PREFIX + "HuggingFaceTB/SmolLM3-3B"

_OURS = ("OPWRIGHT_MODEL", "OPWRIGHT_API_BASE", "OPWRIGHT_API_KEY")
_DATAFLOW = ("DF_MODEL", "DF_API_URL", "DF_API_KEY")


@dataclass(frozen=True)
class ModelConfig:
    name: str
    api_base: str = ""
    api_key: str = field(default="", repr=False)
    options: dict[str, Any] = field(default_factory=dict, repr=False)

    def parameters(self) -> dict[str, Any]:
        """Keyword arguments for litellm."""
        address = {"api_base": self.api_base, "api_key": self.api_key}
        return {**self.options, "model": self.name, **{k: v for k, v in address.items() if v}}


def resolve_model(
    model: str | None = None, api_base: str | None = None, options: dict[str, Any] | None = None
) -> ModelConfig:
    # the three variables go together, so that one service's key never goes to another's address
    names = _OURS if any(os.environ.get(name) for name in _OURS) else _DATAFLOW
    set_model, set_base, key = (os.environ.get(name, "").strip() for name in names)
    if names is _DATAFLOW and api_base and set_base and api_root(api_base) != api_root(set_base):
        key = ""
    name, base = (model or set_model).strip(), (api_base or set_base).strip()
    if reserved := {"model", "messages", "stream"}.intersection(options or ()):
        raise InputError(f"{reserved.pop()!r} cannot be a model option. Leave it out.")
    if not name and (base or key):
        given = "--api-base" if api_base else names[1] if base else names[2]
        raise InputError(
            f"{given} is set, but no model is named. Pass --model or set {names[0]}; "
            f"or unset {given} to use the embedded model."
        )
    if not name or name.startswith(LOCAL_PREFIX):
        return ModelConfig(name or DEFAULT_MODEL, options=options or {})
    if base and not re.match(r"https?://([^/\s\[\]]+|\[[0-9a-fA-F:.]+\](:\d+)?)(/|$)", base):
        raise InputError("The API base must start with http:// or https://, like http://HOST/v1.")
    return ModelConfig(name, api_root(base), key, options or {})


def second_model(first: ModelConfig, name: str, api_base: str | None) -> ModelConfig:
    """Another model of the same service, or of another provider with that provider's own key."""
    second = resolve_model(name, api_base)
    if second.name == first.name:
        return first
    # one service's key never goes to another's address
    if second.api_key and not second.api_base and _provider(name) != _provider(first.name):
        return replace(second, api_key="")
    return second


def _provider(name: str) -> str:
    if "/" not in name:
        known = load_litellm().model_cost.get(name, {})
        return str(known.get("litellm_provider", name))
    return name.partition("/")[0]


def describe_model(parameters: dict[str, Any]) -> str:
    """The model and its address, without any password or token that the address holds."""
    name = str(parameters.get("model", "the configured model"))
    if name.startswith(LOCAL_PREFIX):
        return f"{name.removeprefix(LOCAL_PREFIX)} on this machine"
    if not (base := parameters.get("api_base")):
        return f"{name} at its provider's own address"
    return f"{name} at {public_address(str(base))}"


def public_address(base: str) -> str:
    """Without any password or query."""
    address = urlsplit(base)
    return urlunsplit((address.scheme, address.netloc.rpartition("@")[2], address.path, "", ""))


def api_root(base: str) -> str:
    """DataFlow's variable and DataGenFlow's form hold a whole endpoint. litellm adds its end."""
    return base.rstrip("/").removesuffix("/chat/completions").removesuffix("/embeddings")
