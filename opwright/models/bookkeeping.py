"""Spares a call litellm's pricing and log record, which are half of its CPU time.

`no-log` skips neither, and a price given with the call enters the table that the whole process
shares. So this leans on names that litellm does not document, and does nothing where one is gone.
"""

import uuid
from datetime import datetime
from types import ModuleType
from typing import Any

# litellm's settings through which a host learns of calls and their cost
_WATCHERS = ("callbacks", "success_callback", "_async_success_callback", "max_budget", "cache")


def without_bookkeeping(
    litellm: ModuleType, function: str, arguments: dict[str, Any]
) -> dict[str, Any]:
    """The arguments for one call; unchanged where somebody would see the price or the record."""
    try:
        if (
            # litellm itself enters a "cache" callback at a call to Gemini, with no cache behind it
            any(getattr(litellm, name) not in (None, 0, [], ["cache"]) for name in _WATCHERS)
            or any("callback" in name for name in arguments)
            # an argument that litellm does not know as its own goes to the server
            or "litellm_logging_obj" not in litellm.types.utils.all_litellm_params
            or not hasattr(litellm.Logging, "response_cost_calculator")
        ):
            return arguments
        from litellm.litellm_core_utils.rules import Rules

        # as litellm's proxy does: a call that brings its own logging object is not given another
        log, prepared = litellm.utils.function_setup(
            function,
            Rules(),
            datetime.now(),
            **{"litellm_call_id": str(uuid.uuid4()), **arguments},
        )
        log.response_cost_calculator = lambda *_, **__: None
        log.defer_async_logging = True
        return {**prepared, "litellm_logging_obj": log}
    # if the arguments are at fault, the call itself will say so
    except Exception:
        return arguments
