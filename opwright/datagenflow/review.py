"""What DataGenFlow's Review shows before the user has set up a layout."""

import logging
from collections.abc import Iterable
from typing import Any

from opwright.state import State, Update
from opwright.text import count, cut, printable

# the host's table looks for this very name
FIELD = "assistant"
_SECONDARY = ["preview", "matched_operators"]

_NOT_RUN = (
    "Unless the job was cancelled, add an OperatorExecutor block after the last one that writes."
)
_NOT_WRITTEN = "Unless the job was cancelled, add an OperatorWriter block after the matcher."


def summary(state: State, in_seed: Iterable[str], stopped: bool) -> str:
    """The verdict comes first, because the table shows 100 characters."""
    lines = [f"{state.verdict.upper()}. {state.proof}"]
    if state.verdict == "untested" and not stopped:
        lines.append(_NOT_RUN if state.write_state.tried or state.operator_code else _NOT_WRITTEN)
    if state.error:
        lines.append(cut(state.error, 600))
    if state.debug_rounds:
        lines.append(f"After {count(state.debug_rounds, 'repair round')}: {state.debug_reason}")
    if state.success and state.write_state.let_through:
        lines.append(f"Editor: {state.write_state.review}")
    warnings = list(state.warnings)
    if state.isolation == "process":
        warnings.append("It ran in a process of its own, but unconfined.")
    if names := ", ".join(in_seed):
        warnings.append(f"An export leaves out results that are also in the seed. Remove {names}.")
    lines += [f"Warning: {warning}" for warning in warnings]
    # the host stores this about twenty times a record, and operator_code has the whole
    code = cut(state.operator_code, 6000)
    return f"{printable(chr(10).join(lines))}\n\n{code}".rstrip()


async def lay_out(manager: Any, pipeline_id: int) -> None:
    """Gives a layout to a pipeline with none: Single View is empty, and templates hold none."""
    hidden = [name for name in Update.model_fields if name not in _SECONDARY]
    order = {"primary": [FIELD], "secondary": _SECONDARY, "hidden": hidden}
    try:
        pipeline = await manager.storage.get_pipeline(pipeline_id)
        if not any(dict(pipeline.validation_config.field_order).values()):
            await manager.storage.update_pipeline_validation_config(
                pipeline_id, {"field_order": order}
            )
    # the host's storage is no part of its block API, and a layout is not worth a record
    except Exception as error:
        logging.getLogger(__name__).warning("Review has no layout; use Configure Layout: %s", error)
