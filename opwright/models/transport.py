"""One request through litellm: addressing, retries, and errors in words a user can act on."""

import asyncio
import gc
import os
import re
import uuid
from datetime import datetime
from functools import cache
from types import ModuleType
from typing import Any
from urllib.parse import urlsplit

from opwright.errors import ModelError, RefusedError, UnusableReplyError
from opwright.models.activity import listener
from opwright.models.config import LOCAL_PREFIX, describe_model
from opwright.text import cut

RETRIES = 3
TIMEOUT_SECONDS = 300
_LONGEST_WAIT_SECONDS = 60
# litellm's settings through which a host learns of calls and their cost
_WATCHERS = ("callbacks", "success_callback", "_async_success_callback", "max_budget")


@cache
def load_litellm() -> ModuleType:
    """Importing takes seconds, so it waits until a model is really called."""
    # otherwise the import downloads a price list
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    # litellm pauses the collector for its import only in a process with one thread
    collecting = gc.isenabled()
    gc.disable()
    try:
        import litellm

        # its million objects go straight to the oldest generation, which saves two walks over
        # them. not where a host has frozen objects, since those would thaw too
        if not gc.get_freeze_count():
            gc.freeze()
            gc.unfreeze()
    finally:
        if collecting:
            gc.enable()
    # otherwise every error prints advice on stdout
    litellm.suppress_debug_info = True
    return litellm


def addressed(parameters: dict[str, Any]) -> dict[str, Any]:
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
    left = 0 if local else RETRIES
    while True:
        try:
            # litellm's own loop would retry a refused key and ignore Retry-After
            arguments = {**parameters, "max_retries": 0, "num_retries": 0}
            return await getattr(litellm, function)(**_without_bookkeeping(function, arguments))
        except Exception as error:
            status = getattr(error, "status_code", None)
            headers = getattr(error, "litellm_response_headers", None) or {}
            asked = str(headers.get("retry-after", ""))
            if (
                not left
                or not isinstance(status, int)
                or not litellm._should_retry(status)
                or (asked.isdecimal() and int(asked) > _LONGEST_WAIT_SECONDS)
            ):
                raise _explained(error, parameters, remedy) from None
            wait = litellm._calculate_retry_after(left, RETRIES, headers)
        if left == RETRIES:
            listener.get().notice(f"{describe_model(parameters)} is not answering; trying again.")
        left -= 1
        await asyncio.sleep(wait)


def redact(text: str, parameters: dict[str, Any], shortest: int = 5) -> str:
    """Servers echo keys in their errors."""
    address = urlsplit(str(parameters.get("api_base") or ""))
    for secret in (parameters.get("api_key"), address.password, address.query):
        if isinstance(secret, str) and len(secret) >= shortest:
            text = text.replace(secret, "[hidden]")
    return text


def _without_bookkeeping(function: str, arguments: dict[str, Any]) -> dict[str, Any]:
    """litellm prices each reply and prepares a log record, which is half of a call's CPU time.

    Where nobody would see either, this one call goes without. `no-log` skips neither, and a price
    given with the call enters the table that the whole process shares.
    """
    litellm = load_litellm()
    from litellm.litellm_core_utils.rules import Rules

    if any(getattr(litellm, name, None) for name in _WATCHERS) or any(
        "callback" in name for name in arguments
    ):
        return arguments
    # as litellm's proxy does: a call that brings its own logging object is not given another
    log, prepared = litellm.utils.function_setup(
        function,
        Rules(),
        datetime.now(),
        **{"litellm_call_id": str(uuid.uuid4()), **arguments},
    )
    # a version of litellm that lacks these names is only slower
    log.response_cost_calculator = lambda *_, **__: None
    log.defer_async_logging = True
    return {**prepared, "litellm_logging_obj": log}


def _explained(error: Exception, parameters: dict[str, Any], remedy: str) -> ModelError:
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
