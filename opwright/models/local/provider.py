"""Offers the embedded model to litellm as the provider `local`."""

import asyncio
import re
import threading
from functools import cache
from typing import Any

from opwright.blocking import in_daemon_thread
from opwright.code.replies import CLOSING_FENCE
from opwright.models.importing import load_litellm
from opwright.models.local.runtime import Runtime

MAX_TOKENS = 1024
# about four minutes of reading on two cores
MAX_PROMPT_CHARACTERS = 32_000
_PENALTIES = ("repetition_penalty", "frequency_penalty", "presence_penalty")
_OPTIONS = ("temperature", "top_p", "top_k", "min_p", "max_tokens", *_PENALTIES)

_runtime = Runtime()


async def make_ready(name: str, may_download: bool) -> None:
    """Download and load outside litellm, which would hide our errors inside its own."""
    await in_daemon_thread(_runtime.start, name, may_download)
    _register()


@cache
def _register() -> None:
    litellm = load_litellm()
    provider = litellm.CustomLLM()
    provider.acompletion = _complete
    litellm.custom_provider_map.append({"provider": "local", "custom_handler": provider})
    litellm.utils.custom_llm_setup()


async def _complete(
    model: str, messages: list[dict[str, str]], optional_params: dict[str, Any], **_: Any
) -> Any:
    litellm = load_litellm()
    if sum(len(message["content"]) for message in messages) > MAX_PROMPT_CHARACTERS:
        too_long = f"The prompt is over {MAX_PROMPT_CHARACTERS:,} characters. Shorten the text."
        raise litellm.ContextWindowExceededError(too_long, model, "local")
    request = {"max_tokens": MAX_TOKENS} | {
        k: v for k, v in optional_params.items() if k in _OPTIONS
    }
    if stop := optional_params.get("stop"):
        request["stop_seqs"] = [stop] if isinstance(stop, str) else stop
    if not request.get("temperature"):
        request |= {"temperature": 0.0, "top_k": 1}
    # a row that holds <|im_end|> must not end its turn, so the marker gets a zero-width space
    turns = [
        {"role": m["role"], "content": re.sub(r"<\|(?=\w+\|>)", "<\u200b|", m["content"])}
        for m in messages
    ]
    abandoned = threading.Event()
    try:
        reply = await in_daemon_thread(
            _runtime.complete, model, {**request, "messages": turns}, abandoned
        )
    except asyncio.CancelledError:
        abandoned.set()
        raise
    # a short context, or a script with many tokens to the character, fills before our own limit.
    # the runtime raises one type of error for everything, so only its text tells
    if "Prompt sequence length is greater" in reply.get("error", ""):
        too_long = "The prompt is longer than the model's context. Shorten the text."
        raise litellm.ContextWindowExceededError(too_long, model, "local")
    if "error" in reply:
        raise litellm.BadRequestError(reply["error"], model, "local")
    text = (reply["text"] or "").replace("<\u200b|", "<|")
    # the runtime leaves out the stop that it met, and a block left open would read as cut off
    if stop == [CLOSING_FENCE] and reply["finish_reason"] == "stop" and text.count("```") % 2:
        text += CLOSING_FENCE
    message = {"role": "assistant", "content": text}
    tokens = {name: reply[name] for name in ("prompt_tokens", "completion_tokens")}
    return litellm.ModelResponse(
        model=model,
        choices=[{"message": message, "finish_reason": reply["finish_reason"]}],
        usage={**tokens, "total_tokens": sum(tokens.values())},
    )
