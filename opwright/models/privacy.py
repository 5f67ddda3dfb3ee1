"""What may leave for a model while the data is private. `Chat` holds every prompt to it."""

from typing import Any

from opwright.errors import InputError
from opwright.models.activity import Message
from opwright.models.config import LOCAL_PREFIX, describe_model
from opwright.models.services import is_on_this_machine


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
    is_embedded = str(parameters.get("model")).startswith(LOCAL_PREFIX)
    if not is_embedded and not (is_row_model and is_on_this_machine(parameters)):
        raise InputError(
            f"The operator would send rows to {describe_model(parameters)}, but the data is "
            "private. Name a model on this machine with --row-model, or allow it with --send-rows."
        )
