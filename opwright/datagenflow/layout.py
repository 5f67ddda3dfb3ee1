"""Review's layout, without which Single View is empty. Exported blocks hold a copy of this."""

import logging
from collections.abc import Iterable, Sequence
from typing import Any


def field_order(
    primary: Sequence[str], others: Iterable[str], hidden: Iterable[str] = ()
) -> dict[str, list[str]]:
    secondary = [name for name in others if name not in primary]
    rest = [name for name in hidden if name not in (*primary, *secondary)]
    return {"primary": list(primary), "secondary": secondary, "hidden": rest}


def order_of_record(state: Iterable[str]) -> dict[str, list[str]]:
    """The first fields tell records apart, and the last are the newest results."""
    names = [name for name in state if name not in ("job_id", "trace_id")]
    return field_order(list(dict.fromkeys(names[:2] + names[-3:])), names)


async def lay_out(
    manager: Any, context: Any, order: dict[str, list[str]], replaces: Sequence[Any] = ()
) -> None:
    """For a pipeline with no layout, which a template cannot hold, or with one of `replaces`."""
    # only a job makes records
    if not context.job_id:
        return
    try:
        pipeline = await manager.storage.get_pipeline(context.pipeline_id)
        known = dict(pipeline.validation_config.field_order)
        if known != order and (not any(known.values()) or known in replaces):
            save = manager.storage.update_pipeline_validation_config
            await save(context.pipeline_id, {"field_order": order})
    # the host's storage is no part of its block API, and a layout is not worth a record
    except Exception as error:
        logging.getLogger(__name__).warning("Review has no layout; use Configure Layout: %s", error)
