"""How long to wait before a failed request is sent again."""

import random
import re
import time
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz

FIRST_WAIT_SECONDS = 0.5
# limits are counted by the minute, so one that lasts much over two is no passing thing
PATIENCE_SECONDS = 150

# Gemini's field; then OpenAI's, Groq's and Azure's sentences
_IN_THE_BODY = re.compile(
    r"(?:retryDelay\W+|(?:try again in|retry in|retry after) )((?:[\d.]+ ?(?:ms|h|m|s))+)", re.I
)
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}


def backoff(retries_made: int, asked: float) -> float:
    # so that calls which failed together do not come back together
    jitter = FIRST_WAIT_SECONDS * random.random()
    return (asked or FIRST_WAIT_SECONDS * 2.0**retries_made) + jitter


def asked_wait(error: Exception, body: str) -> float:
    """0 where the service names none that makes sense."""
    # for some statuses litellm makes up a response, and keeps the real headers beside it
    headers = getattr(error, "litellm_response_headers", None) or getattr(
        getattr(error, "response", None), "headers", None
    )
    seconds = _in_headers(headers or {})
    if not seconds > 0 and (found := _IN_THE_BODY.search(body)):
        parts = re.findall(r"(\d*\.?\d+) ?(ms|h|m|s)", found[1].lower())
        seconds = sum(float(number) * _SECONDS[unit] for number, unit in parts)
    return seconds if seconds > 0 else 0


def _in_headers(headers: dict[str, str]) -> float:
    """Retry-After holds either seconds or a date."""
    with suppress(ValueError):
        return float(headers.get("retry-after-ms", "")) / 1000
    asked = str(headers.get("retry-after", ""))
    with suppress(ValueError):
        return float(asked)
    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(asked):
            return mktime_tz(date) - time.time()
    return 0
