"""What litellm must be told to reach the service that the user means, and no other."""

import os
import re
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from opwright.errors import InputError
from opwright.models import variables
from opwright.models.config import NO_KEY as NO_KEY
from opwright.models.config import may_get_providers_key
from opwright.models.importing import load_litellm
from opwright.models.providers import LOCAL_PREFIX, OLLAMA, is_loopback, protocol_of, provider_at

TIMEOUT_SECONDS = 300
_OLLAMA_PORT = ":11434"
_OLLAMA_CONTEXTS, _OLLAMA_REPLY_TOKENS = (8192, 16384, 32768), 2048
# with no address, litellm sends their calls to OpenAI
_NEED_AN_ADDRESS = ("hosted_vllm", "litellm_proxy", "lm_studio")
# they have routes of their own, on which a key would replace the user's sign-in
_WITH_A_SIGN_IN = ("azure_ai", "chatgpt", "github_copilot")
_AZURE_HOSTS = (".openai.azure.com", ".cognitiveservices.azure.com")
# Anthropic caches nothing shorter than about 1,024 tokens
_CACHED_CHARACTERS = 4096


def addressed(parameters: dict[str, Any]) -> dict[str, Any]:
    if str(parameters.get("model", "")).startswith(LOCAL_PREFIX):
        return {k: v for k, v in parameters.items() if k not in ("api_base", "api_key")}
    result = {"timeout": TIMEOUT_SECONDS, **parameters}
    if not (base := str(parameters.get("api_base") or "")):
        provider = provider_in(result)
        if provider in _NEED_AN_ADDRESS and not os.environ.get(f"{provider.upper()}_API_BASE"):
            raise InputError(
                f"{result['model']} needs its server's address. Give it with --api-base, or with "
                "--row-api-base for the row model."
            )
        return _without_openais_key(result, provider)
    result |= _for_azure(result, base)
    provider = provider_in(result)
    if provider == "openai":
        result["custom_llm_provider"] = provider
    elif provider in ("anthropic", *OLLAMA):
        # litellm adds the whole path
        result["api_base"] = base.removesuffix("/messages").removesuffix("/v1")
    if not result.get("api_key"):
        owner = provider_at(base) or provider
        own = variables.exported(variables.provider_names(owner, os.environ))
        if not may_get_providers_key(owner, base, own.api_base):
            result["api_key"] = NO_KEY
        elif owner != provider or provider == "openai":
            result["api_key"] = own.api_key or NO_KEY
    return _without_openais_key(result, provider)


def for_chat(parameters: dict[str, Any], messages: list[dict[str, str]]) -> dict[str, Any]:
    """`parameters` are addressed already."""
    result = {**parameters, "messages": messages}
    if _is_ollama(parameters):
        return _for_ollama(result)
    is_long = messages[0]["role"] == "system" and len(messages[0]["content"]) > _CACHED_CHARACTERS
    # the others cache the start of a prompt without being asked
    if is_long and provider_in(parameters) == "anthropic":
        marked = {**messages[0], "cache_control": {"type": "ephemeral"}}
        result["messages"] = [marked, *messages[1:]]
    return result


def options_in(parameters: dict[str, Any]) -> dict[str, Any]:
    """As the service gets them: `extra_body` is laid over the others."""
    body = parameters.get("extra_body")
    return parameters | body if isinstance(body, dict) else parameters


def provider_in(parameters: dict[str, Any]) -> str:
    name, base = str(parameters.get("model", "")), str(parameters.get("api_base") or "")
    if name.startswith(LOCAL_PREFIX):
        return LOCAL_PREFIX.rstrip("/")
    return str(parameters.get("custom_llm_provider") or protocol_of(name, base))


def address_on_this_machine(parameters: dict[str, Any]) -> str:
    """Empty unless the model runs at a server here."""
    base = str(parameters.get("api_base") or "")
    if _is_ollama(parameters):
        if is_ollamas_cloud(parameters):
            return ""
        base = base or os.environ.get("OLLAMA_API_BASE", "http://localhost")
    return base if is_loopback(base) else ""


def is_ollamas_cloud(parameters: dict[str, Any]) -> bool:
    """Even the Ollama on this machine passes such a model's calls on."""
    host = urlsplit(str(parameters.get("api_base") or "")).hostname
    return host == "ollama.com" or str(parameters.get("model")).endswith(("-cloud", ":cloud"))


def _without_openais_key(parameters: dict[str, Any], provider: str) -> dict[str, Any]:
    """Where a provider that speaks OpenAI's protocol has no key, litellm sends it OpenAI's."""
    if parameters.get("api_key") or not os.environ.get("OPENAI_API_KEY"):
        return parameters
    litellm = load_litellm()
    if provider in _WITH_A_SIGN_IN or provider not in litellm.openai_compatible_providers:
        return parameters
    own = os.environ.get(variables.provider_names(provider, os.environ).api_key)
    # it knows the other names that such a variable may have. If it fails, so will the call
    with suppress(Exception):
        own = litellm.get_llm_provider(parameters["model"])[2] or own
    return parameters | {"api_key": own or NO_KEY}


def _is_ollama(parameters: dict[str, Any]) -> bool:
    address = urlsplit(str(parameters.get("api_base") or ""))
    is_its_port = address.netloc.endswith(_OLLAMA_PORT) and address.path == "/v1"
    return is_its_port or provider_in(parameters) in OLLAMA


def _for_ollama(parameters: dict[str, Any]) -> dict[str, Any]:
    """Only its own chat route both applies the model's template and can be told not to cut."""
    name = re.sub(r"^(ollama|ollama_chat|openai)/", "", str(parameters["model"]))
    size = sum(len(message["content"].encode()) for message in parameters["messages"])
    needed = size // 3 + _OLLAMA_REPLY_TOKENS
    # in few steps, since each change makes it load the model again
    context = next((n for n in _OLLAMA_CONTEXTS if n >= needed), _OLLAMA_CONTEXTS[-1])
    result = {"num_ctx": context, **parameters, "model": f"ollama_chat/{name}"}
    result["extra_body"] = {"truncate": False, "shift": False, **result.get("extra_body", {})}
    result.pop("custom_llm_provider", None)
    if base := result.get("api_base"):
        result["api_base"] = base.removesuffix("/v1")
    return result


def _for_azure(parameters: dict[str, Any], base: str) -> dict[str, Any]:
    """Its portal gives one address that holds the resource, the deployment and the version."""
    address, name = urlsplit(base), str(parameters["model"]).removeprefix("azure/")
    root, found, deployment = address.path.partition("/openai/deployments/")
    is_resource = (address.hostname or "").endswith(_AZURE_HOSTS) and not address.path
    if not found and not (is_resource and "/" not in name):
        return {}
    versions = parse_qs(address.query).get("api-version")
    return {
        "model": f"azure/{unquote(deployment) or name}",
        "custom_llm_provider": "azure",
        "api_base": f"{address.scheme}://{address.netloc}{root}",
        # a deployment has any name, so it is the model's own that tells its price
        "base_model": parameters.get("base_model", f"azure/{name}"),
        **({"api_version": parameters.get("api_version", versions[0])} if versions else {}),
    }
