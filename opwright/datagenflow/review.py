"""What DataGenFlow's Review shows before the user has set up a layout."""

import logging
from collections.abc import Iterable
from typing import Any

from opwright.checking.kinds.wording import describe_question, describe_reach
from opwright.code.fields import fields_read
from opwright.datagenflow.record import FIELDS, Record
from opwright.text import count, cut, printable

# the host's table looks for this very name
FIELD = "assistant"
_SECONDARY = ["questions", "preview", "matched_operators"]

_NOT_RUN = (
    "Unless the job was cancelled, add an OperatorExecutor block after the last one that writes."
)
_HOW_TO_ANSWER = (
    "To answer, copy `questions` into the seed as `answers`, correct each wrong `output` or add "
    '"set_aside": true, and run it again.'
)
_NOT_WRITTEN = "Unless the job was cancelled, add an OperatorWriter block after the matcher."


def summary(record: Record, in_seed: Iterable[str]) -> str:
    """The verdict comes first, because the table shows 100 characters."""
    assert record.write_state
    history = record.write_state.history
    draft = history.drafts.get(history.current)
    lines = [f"{record.verdict.upper()}. {record.proof}"]
    if record.verdict == "untested" and not record.write_state.stopped:
        lines.append(_NOT_RUN if draft else _NOT_WRITTEN)
    if record.error:
        lines.append(cut(record.error, 600))
    if record.debug_rounds:
        lines.append(f"After {count(record.debug_rounds, 'repair round')}: {record.debug_reason}")
    if record.success and draft and draft.check and draft.check.review:
        lines.append(f"Editor: {draft.check.review}")
    lines += [f"Assumed: {assumption}" for assumption in record.assumptions]
    lines += _questions(record)
    warnings = record.cautions()
    if names := ", ".join(in_seed):
        warnings.append(f"An export leaves out results that are also in the seed. Remove {names}.")
    lines += [f"Warning: {warning}" for warning in warnings]
    # the host stores this about twenty times a record, and operator_code has the whole
    code = cut(record.operator_code, 6000)
    return f"{printable(chr(10).join(lines))}\n\n{code}".rstrip()


def _questions(record: Record) -> list[str]:
    lines = [f"Reach: {describe_reach(record.coverage)}"] if record.coverage else []
    reads = fields_read(record.operator_code, {}).names
    for question in record.questions:
        lines.append("Is this right? " + "\n".join(describe_question(question, reads)))
    if record.questions:
        lines.append(_HOW_TO_ANSWER)
    return lines


async def lay_out(manager: Any, pipeline_id: int) -> None:
    """Gives a layout to a pipeline with none: Single View is empty, and templates hold none."""
    hidden = [name for name in FIELDS if name not in _SECONDARY]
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
