"""Whether a failed request is worth sending again, and after how long."""

import random
import time
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz

FIRST_WAIT_SECONDS = 0.5
_LONGEST_WAIT_SECONDS = 60


def seconds_until_retry(error: Exception, retries_made: int) -> float | None:
    """None when the fault will not pass, or not soon enough."""
    status = getattr(error, "status_code", None)
    if not isinstance(status, int) or not (status in (408, 409, 429) or status >= 500):
        return None
    asked = _asked_wait(error)
    if asked > _LONGEST_WAIT_SECONDS:
        return None
    # so that calls which failed together do not come back together
    jitter = FIRST_WAIT_SECONDS * random.random()
    return (asked if asked > 0 else FIRST_WAIT_SECONDS * 2.0**retries_made) + jitter


def _asked_wait(error: Exception) -> float:
    """Retry-After holds either seconds or a date."""
    # for some statuses litellm makes up a response, and keeps the real headers beside it
    headers = getattr(error, "litellm_response_headers", None) or getattr(
        getattr(error, "response", None), "headers", None
    )
    asked = str((headers or {}).get("retry-after", ""))
    with suppress(ValueError):
        return float(asked)
    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(asked):
            return mktime_tz(date) - time.time()
    return 0
