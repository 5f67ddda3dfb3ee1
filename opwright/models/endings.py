"""Whether a reply is whole. litellm says `stop` for several that are not."""

from typing import Any, Literal

Ending = Literal["whole", "token limit", "withheld", "broken"]

# what OpenRouter, Cohere, Zhipu, vLLM, DeepSeek and the embedded runtime say of a part of a reply
_BROKEN = ("error", "network_error", "abort", "insufficient_system_resource", "canceled")


def ending_of(choice: Any, output_tokens: int, parameters: dict[str, Any]) -> Ending:
    reason, message = getattr(choice, "finish_reason", None), getattr(choice, "message", None)
    refusal = _field(message, "refusal")
    if reason == "content_filter" or (refusal and isinstance(refusal, str)):
        return "withheld"
    if str(_field(choice, "native_finish_reason") or reason).lower() in _BROKEN:
        return "broken"
    limit = parameters.get("max_tokens")
    # litellm drops Ollama's reason, which leaves only the count to go by
    ollama = str(parameters.get("model")).startswith(("ollama/", "ollama_chat/"))
    if reason == "length" or (ollama and isinstance(limit, int) and 0 < limit <= output_tokens):
        return "token limit"
    return "whole"


def _field(holder: Any, name: str) -> Any:
    extra = getattr(holder, "provider_specific_fields", None)
    return (isinstance(extra, dict) and extra.get(name)) or getattr(holder, name, None)
