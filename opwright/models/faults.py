"""What a failed request means. Services tell many faults apart only in words, so all are here."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from opwright.errors import ModelError, RefusedError, UnusableReplyError
from opwright.models.config import secrets_of
from opwright.models.importing import load_litellm
from opwright.models.retrying import asked_wait
from opwright.text import cut

Kind = Literal[
    "too long", "filtered", "quota", "key", "option", "not found", "rate limit",
    "timeout", "lost", "garbled", "schema", "bad request", "certificate", "outage",
]  # fmt: skip

# OpenAI's code; Anthropic's 400s; Gemini's id of a daily limit; OpenRouter's
_QUOTA = re.compile(
    r"insufficient_quota|credit balance is too low|reached your specified .{0,20}usage limits"
    r"|Requests?PerDay|TokensPerModelPerDay|Key limit exceeded|free-models-per-day"
)
# beyond those that litellm knows: vLLM's, Ollama's, and OpenAI's 429 for one prompt over a limit
_TOO_LONG = re.compile(
    r"context_length_exceeded|maximum context length|prompt is too long"
    r"|longer than the (maximum model|context) length|exceeds the (available )?context"
    r"|exceeds the maximum number of tokens|Request too large for",
    re.I,
)
_FILTERED = re.compile(r"requires moderation|flagged_input|content_filter|invalid_prompt")
# Gemini's 400, and the client's own words for Azure
_NO_VALID_KEY = re.compile("API_KEY_INVALID|Missing credentials")
_OPTION = re.compile(r"unsupported_(value|parameter)")
_SCHEMA = re.compile("response_format|schema|grammar", re.I)
_TIMEOUTS = ("APITimeoutError", "ReadTimeout", "SocketTimeoutError", "TimeoutError")
# httpx's names for a connection that failed once the request had left
_LOST = ("ReadError", "RemoteProtocolError", "DecodingError")
_NEVER_SENT = ("ConnectTimeout", "ConnectionTimeoutError", "PoolTimeout", "ClientConnectorError")
_GARBLED = ("JSONDecodeError", "ValidationError")
_FOR_MORE_CONTEXT = "With Ollama, --model-option num_ctx=N raises the limit."


class SchemaRefusedError(ModelError):
    """The request asked for structured output, and may well succeed without."""


class WastedReplyError(UnusableReplyError):
    """It was billed, and the same request is likely to fare no better."""


@dataclass(frozen=True)
class Fault:
    kind: Kind
    status: int | None
    # the service's own words, without any key
    said: str
    # the seconds that it asked us to wait, or 0
    wait: float

    @property
    def may_be_billed(self) -> bool:
        return self.kind in ("timeout", "lost", "garbled")

    def error(self, model: str, remedy: str) -> ModelError:
        http, said = f" (HTTP {self.status})" if self.status else "", self.said
        match self.kind:
            case "too long":
                advice = f" {_FOR_MORE_CONTEXT}" if "ollama" in said.lower() else ""
                return UnusableReplyError(
                    f"{model} refused this prompt as too long: {said}{advice}"
                )
            case "filtered":
                return UnusableReplyError(f"{model} refused this prompt (content filter): {said}")
            case "quota":
                return RefusedError(
                    f"{model} has no quota or credit left{http}: {said}\n"
                    "Add credit, wait until the quota is renewed, or choose another model."
                )
            case "key":
                return RefusedError(f"{model} refused the key{http}: {said}\n{remedy}")
            case "option":
                return RefusedError(
                    f"{model} does not take one of the options: {said}\nLeave that option out."
                )
            case "not found":
                return RefusedError(f"{model} refused the request{http}: {said}\n{remedy}")
            case "certificate":
                return RefusedError(
                    f"{model} has a TLS certificate that cannot be verified.\nIf it, or a proxy "
                    "on the way, has your organisation's own, set SSL_CERT_FILE to the file of "
                    "the authority that signed it."
                )
            case "rate limit":
                return ModelError(f"{model} is limiting requests{http}: {said}\nTry again later.")
            case "timeout":
                return ModelError(
                    f"{model} did not answer in time, and may have billed the call: {said}\n"
                    "If it is only slow, give it longer with --model-option timeout=SECONDS."
                )
            case "lost":
                return ModelError(
                    f"{model} sent no whole reply, and may have billed the call: {said}\n"
                    "Try again later, and check any proxy on the way."
                )
            case "garbled":
                return ModelError(f"{model} sent something that is no reply: {said}\n{remedy}")
            case "schema":
                return SchemaRefusedError(f"{model} refused the request{http}: {said}\n{remedy}")
            case "bad request":
                return ModelError(f"{model} refused the request{http}: {said}\n{remedy}")
        return ModelError(f"{model} is unreachable or failing: {said}\n{remedy}")


def fault_of(error: Exception, parameters: dict[str, Any]) -> Fault:
    status = getattr(error, "status_code", None)
    status = status if isinstance(status, int) else None
    # litellm keeps only the message of some services' errors, and their codes say more
    text = f"{error} {json.dumps(getattr(error, 'body', None), default=str)}"
    with suppress(AttributeError, RuntimeError):
        text += error.response.text  # type: ignore[attr-defined]
    said = redact(str(error), parameters).split("Traceback (most recent")[0]
    # a key that litellm took from the provider's own variable
    for name, value in os.environ.items():
        if re.search("KEY|TOKEN|SECRET", name) and len(value) > 8:
            said = said.replace(value, "[hidden]")
    said = re.sub(r"litellm\.\w+: |To drop unsupported.*", "", " ".join(said.split()))
    kind = _kind(error, status, text)
    # servers refuse a schema in too many ways to list, and some crash on it
    if "response_format" in parameters and (
        kind in ("option", "bad request") or (kind == "outage" and _SCHEMA.search(text))
    ):
        kind = "schema"
    return Fault(kind, status, cut(said, 400), asked_wait(error, text))


def redact(text: str, parameters: dict[str, Any], in_a_reply: bool = False) -> str:
    """Servers echo keys in their errors."""
    # a short key is a stand-in like EMPTY or ollama, which an honest reply may well contain
    shortest = 20 if in_a_reply else 5
    # the longest first, since one may be the start of another
    for secret in sorted(secrets_of(parameters, in_a_reply), key=len, reverse=True):
        if len(secret) >= shortest:
            text = text.replace(secret, "[hidden]")
    return text


def _kind(error: Exception, status: int | None, text: str) -> Kind:
    litellm, causes = load_litellm(), {type(cause).__name__ for cause in _chain(error)}
    # first, since it quotes the row, which may hold any of the other words
    if _FILTERED.search(text) or isinstance(error, litellm.ContentPolicyViolationError):
        return "filtered"
    if "SSLCertVerificationError" in causes:
        return "certificate"
    if status == 402 or _QUOTA.search(text):
        return "quota"
    is_too_long = isinstance(error, litellm.ContextWindowExceededError) or _TOO_LONG.search(text)
    if status == 413 or is_too_long:
        return "too long"
    if status in (401, 403) or _NO_VALID_KEY.search(text):
        return "key"
    if isinstance(error, litellm.UnsupportedParamsError) or _OPTION.search(text):
        return "option"
    if status == 404 or "LLM Provider NOT provided" in text:
        return "not found"
    if status == 429:
        return "rate limit"
    if status in (504, 524) or (causes.intersection(_TIMEOUTS) and causes.isdisjoint(_NEVER_SENT)):
        return "timeout"
    # litellm gives these a status of its own making
    if causes.intersection(_LOST) and causes.isdisjoint(_NEVER_SENT):
        return "lost"
    if status == 200 or causes.intersection(_GARBLED) or "Error converting to valid" in text:
        return "garbled"
    if status is None or (400 <= status < 500 and status not in (408, 409)):
        return "bad request"
    return "outage"


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(20):
        if error is None:
            return
        yield error
        error = error.__cause__ or error.__context__
