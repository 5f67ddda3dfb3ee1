"""Whether a reply is whole. litellm says `stop` for several that are not."""

from typing import Any, Literal

from opwright.models.usage import Usage

Ending = Literal["whole", "token limit", "withheld", "broken", "prompt cut"]

# what OpenRouter, Cohere, Zhipu, vLLM, DeepSeek and the embedded runtime say of a part of a reply
_BROKEN = ("error", "network_error", "abort", "insufficient_system_resource", "canceled")


def ending_of(choice: Any, usage: Usage, parameters: dict[str, Any]) -> Ending:
    reason, message = getattr(choice, "finish_reason", None), getattr(choice, "message", None)
    refusal = _field(message, "refusal")
    if reason == "content_filter" or (refusal and isinstance(refusal, str)):
        return "withheld"
    if str(_field(choice, "native_finish_reason") or reason).lower() in _BROKEN:
        return "broken"
    if str(parameters.get("model")).startswith("ollama_chat/"):
        # an older Ollama cuts a prompt whatever it is told, and an older litellm drops its reason
        if _reaches(usage.input_tokens + 1, parameters.get("num_ctx")):
            return "prompt cut"
        if _reaches(usage.output_tokens, parameters.get("max_tokens")):
            return "token limit"
    return "token limit" if reason == "length" else "whole"


def _reaches(tokens: int, limit: object) -> bool:
    return isinstance(limit, int) and 0 < limit <= tokens


def _field(holder: Any, name: str) -> Any:
    extra = getattr(holder, "provider_specific_fields", None)
    return (isinstance(extra, dict) and extra.get(name)) or getattr(holder, name, None)
