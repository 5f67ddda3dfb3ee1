"""One request through litellm: addressing, retries, and errors in words a user can act on."""

import asyncio
import os
import re
from typing import Any
from urllib.parse import urlsplit

from opwright.errors import ModelError, RefusedError, UnusableReplyError
from opwright.models.activity import listener
from opwright.models.bookkeeping import without_bookkeeping
from opwright.models.config import LOCAL_PREFIX, describe_model
from opwright.models.importing import load_litellm
from opwright.models.retrying import seconds_until_retry
from opwright.text import cut

RETRIES = 3
TIMEOUT_SECONDS = 300


def with_provider_defaults(parameters: dict[str, Any]) -> dict[str, Any]:
    """Fill in what litellm needs to reach the server that the user means."""
    name = str(parameters.get("model", ""))
    if name.startswith(LOCAL_PREFIX):
        return {k: v for k, v in parameters.items() if k not in ("api_base", "api_key")}
    result = {"timeout": TIMEOUT_SECONDS, **parameters}
    if parameters.get("api_base"):
        provider, slash, _ = name.partition("/")
        if not slash or provider not in load_litellm().provider_list:
            result.setdefault("custom_llm_provider", "openai")
        if result.get("custom_llm_provider", provider) == "openai":
            # litellm insists on a key, and would hand this server the user's OPENAI_API_KEY
            result["api_key"] = result.get("api_key") or "none"
    return result


async def request(parameters: dict[str, Any], remedy: str, function: str = "acompletion") -> Any:
    litellm = load_litellm()
    local = str(parameters.get("model", "")).startswith(LOCAL_PREFIX)
    # litellm's own loop would retry a refused key and ignore Retry-After
    arguments = {**parameters, "max_retries": 0, "num_retries": 0}
    retries = 0
    while True:
        try:
            call = getattr(litellm, function)
            return await call(**without_bookkeeping(litellm, function, arguments))
        except Exception as error:
            wait = None if local or retries >= RETRIES else seconds_until_retry(error, retries)
            if wait is None:
                raise _model_error(error, parameters, remedy) from None
        if not retries:
            listener.get().notice(f"{describe_model(parameters)} is not answering; trying again.")
        retries += 1
        await asyncio.sleep(wait)


def redact(text: str, parameters: dict[str, Any], shortest: int = 5) -> str:
    """Servers echo keys in their errors."""
    address = urlsplit(str(parameters.get("api_base") or ""))
    for secret in (parameters.get("api_key"), address.password, address.query):
        if isinstance(secret, str) and len(secret) >= shortest:
            text = text.replace(secret, "[hidden]")
    return text


def _model_error(error: Exception, parameters: dict[str, Any], remedy: str) -> ModelError:
    litellm = load_litellm()
    model, status = describe_model(parameters), getattr(error, "status_code", None)
    said = redact(str(error), parameters).split("Traceback (most recent")[0]
    # a key that litellm took from the provider's own variable
    for name, value in os.environ.items():
        if re.search("KEY|TOKEN|SECRET", name) and len(value) > 8:
            said = said.replace(value, "[hidden]")
    said = cut(" ".join(re.sub(r"litellm\.\w+: ", "", said).split()), 400)
    if status == 413 or isinstance(
        error, litellm.ContextWindowExceededError | litellm.ContentPolicyViolationError
    ):
        return UnusableReplyError(f"{model} refused this prompt: {said}")
    if status in (401, 403):
        return RefusedError(f"{model} refused the key (HTTP {status}): {said}\n{remedy}")
    if status in (402, 404):
        return RefusedError(f"{model} refused the request (HTTP {status}): {said}\n{remedy}")
    if status == 429:
        return ModelError(f"{model} is limiting requests (HTTP 429): {said}\nTry again later.")
    if isinstance(status, int) and 400 <= status < 500 and status != 408:
        return ModelError(f"{model} refused the request (HTTP {status}): {said}\n{remedy}")
    return ModelError(f"{model} is unreachable or failing: {said}\n{remedy}")
