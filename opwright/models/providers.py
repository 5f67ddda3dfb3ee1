"""Whose model a name is, and whose address. It is what decides where a key may go."""

import ipaddress
import re
from urllib.parse import urlsplit

from opwright.models.importing import load_litellm

LOCAL_PREFIX = "local/"
OLLAMA = ("ollama", "ollama_chat")
# every customer has an address of their own with these, so the one that is given must be it
SELF_HOSTED = (
    *("azure", "azure_ai", "bedrock", "databricks", "sagemaker", "vertex_ai", "watsonx"),
    *("hosted_vllm", "litellm_proxy", "llamafile", "lm_studio"),
)
_HOSTS = {
    "api.anthropic.com": "anthropic",
    "api.cerebras.ai": "cerebras",
    "api.deepinfra.com": "deepinfra",
    "api.deepseek.com": "deepseek",
    "api.fireworks.ai": "fireworks_ai",
    "api.groq.com": "groq",
    "api.mistral.ai": "mistral",
    "api.openai.com": "openai",
    "api.together.xyz": "together_ai",
    "api.x.ai": "xai",
    "generativelanguage.googleapis.com": "gemini",
    "openrouter.ai": "openrouter",
}
SERVICES = tuple(_HOSTS.values())
_KEY_PREFIXES = {
    "sk-ant-": "anthropic",
    "sk-or-": "openrouter",
    "sk-proj-": "openai",
    "AIza": "gemini",
    "gsk_": "groq",
    "xai-": "xai",
}
# the commonest bare names, which spares litellm's import
_NAMES = {r"gpt-[3-9]|o\d|text-embedding-(3|ada)": "openai", "claude-": "anthropic"}


def provider_of(name: str) -> str:
    """Where litellm sends this model when it is given no address. Empty if it would not know."""
    # it enters litellm's list of providers when it is first called, but is no service
    if name.startswith(LOCAL_PREFIX):
        return ""
    prefix, slash, _ = name.partition("/")
    if slash:
        return prefix if prefix in SERVICES or prefix in load_litellm().provider_list else ""
    for pattern, provider in _NAMES.items():
        if re.match(pattern, name):
            return provider
    return str(load_litellm().model_cost.get(name, {}).get("litellm_provider", ""))


def protocol_of(name: str, api_base: str) -> str:
    """At an address, a name with no provider's prefix means an OpenAI-compatible server."""
    if not api_base:
        return provider_of(name)
    return ("/" in name and provider_of(name)) or "openai"


def provider_at(api_base: str) -> str:
    address = urlsplit(api_base)
    return _HOSTS.get(address.hostname or "", "") if address.scheme == "https" else ""


def issuer_of(key: str) -> str:
    return next((name for start, name in _KEY_PREFIXES.items() if key.startswith(start)), "")


def is_loopback(api_base: str) -> bool:
    host = urlsplit(api_base).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
