"""What may leave for a model while the data is private. `Chat` holds every prompt to it."""

from typing import Any
from urllib.parse import urlsplit

from opwright.errors import InputError
from opwright.models.activity import Message
from opwright.models.config import LOCAL_PREFIX, describe_model
from opwright.models.services import address_on_this_machine


class Cleared(list[Message]):
    """Messages that hold no value of the data. Only a `PrivateScreen` makes them."""


def require_cleared(messages: list[Message]) -> None:
    if not isinstance(messages, Cleared):
        raise InputError(
            "This prompt was not sent: the data is private, and nothing shows that the prompt "
            "holds none of it. Do without the step that asks, or without --private."
        )


def require_fit_for_rows(parameters: dict[str, Any], is_row_model: bool) -> None:
    """A writer's address on this machine is often a tunnel or a proxy, so it is not enough."""
    # its import would slow a plain `apply`
    from urllib.request import getproxies, proxy_bypass

    if str(parameters.get("model")).startswith(LOCAL_PREFIX):
        return
    address = urlsplit(address_on_this_machine(parameters) if is_row_model else "")
    if not (host := address.hostname):
        raise InputError(
            f"The operator would send rows to {describe_model(parameters)}, but the data is "
            "private. Name a model on this machine with --row-model, or allow it with --send-rows."
        )
    if getproxies().keys() & {address.scheme, "all"} and not proxy_bypass(host):
        raise InputError(
            f"The rows would reach {describe_model(parameters)} by way of your proxy, but the "
            f"data is private. Add {host} to NO_PROXY, or to your system's proxy exceptions."
        )
