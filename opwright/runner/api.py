"""`opwright.apply`, and its async twin."""

import io
import json
import tempfile
import threading
from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from dataclasses import replace
from pathlib import Path
from typing import Any

from typing_extensions import Unpack

from opwright.blocking import in_stoppable_thread
from opwright.data.readers import GivenData, with_reading
from opwright.models.settings import CallArguments
from opwright.operators.bases import warn_every_time
from opwright.operators.contract import Row
from opwright.runner.job import Job, Settings, prepare
from opwright.runner.local import run_job
from opwright.runner.outputs import Outputs
from opwright.runner.summary import Summary
from opwright.storage import StrPath

# lets the async twin stop the thread that it runs `apply` in
_cancel: ContextVar[threading.Event | None] = ContextVar("cancel", default=None)


class Rows(list[Row]):
    """The output rows. `rejects` holds the rows that failed, each with its line and reason."""

    summary: Summary
    rejects: list[Row]


def apply(
    operators: StrPath | Sequence[StrPath],
    data: GivenData,
    out: StrPath | None = None,
    *,
    encoding: str | None = None,
    delimiter: str | None = None,
    sheet: str | None = None,
    all_rows: bool = False,
    types: Mapping[str, str | type] | None = None,
    backslashes: bool = False,
    options: Mapping[str, Any] | None = None,
    files: Mapping[str, StrPath] | None = None,
    workers: int | None = None,
    concurrency: int | None = None,
    limit: int | None = None,
    max_calls: int | None = None,
    dropped: StrPath | None = None,
    rejects: StrPath | None = None,
    resume: bool = False,
    keep_going: bool = False,
    allow_missing_fields: bool = False,
    timeout: float | None = None,
    memory: str | int | None = None,
    model: str | None = None,
    api_base: str | None = None,
    model_options: dict[str, Any] | None = None,
    log: StrPath | None = None,
    engine: str = "local",
    address: str | None = None,
    **calls: Unpack[CallArguments],
) -> Any:
    """Run one operator, or a list of them as a chain, over all of `data`, in the sandbox.

    Returns a Summary when `out` is given, and otherwise the rows, as a list that also has
    `.summary` and `.rejects`. Raises ApplyError when the run stops before its end.

    With `engine="ray"`, `data` is a path and `out` a folder that gets the parts.
    """
    settings = Settings(
        options or {}, files or {}, workers, concurrency, limit, max_calls, keep_going,
        timeout, memory, model, api_base, model_options or {}, engine, address,
        require_fields=not allow_missing_fields, **calls,
    )  # fmt: skip
    bound = with_reading(data, encoding, delimiter, sheet, all_rows, types, backslashes)
    job = prepare(operators, bound, settings)
    job.cancel = _cancel.get() or job.cancel
    outputs = Outputs(_path(out), _path(rejects), _path(dropped), _path(log))
    if engine == "ray":
        from opwright.runner.cluster.engine import run_on_ray

        summary = run_on_ray(job, outputs, resume)
    elif outputs.rows:
        summary = run_job(job, outputs.with_default_rejects(job), resume).summary
    else:
        rows = _in_memory(job, outputs, resume)
        _warn_of_rejects(rows.summary, rows.summary.rejects_file or "the result's .rejects")
        return rows
    _warn_of_rejects(summary, summary.rejects_file)
    return summary


async def aapply(
    operators: StrPath | Sequence[StrPath],
    data: GivenData,
    out: StrPath | None = None,
    **settings: Any,
) -> Any:
    """`apply`, without blocking the event loop. Cancelling it stops the run, resumably."""
    cancel = threading.Event()

    def run() -> Any:
        _cancel.set(cancel)
        return apply(operators, data, out, **settings)

    return await in_stoppable_thread(cancel, run)


def _in_memory(job: Job, outputs: Outputs, resume: bool) -> Rows:
    with tempfile.TemporaryDirectory() as folder:
        lines, rejects = io.BytesIO(), outputs.rejects or Path(folder, "rejects.jsonl")
        summary = run_job(job, replace(outputs, rejects=rejects), resume, lines).summary
        rows = Rows(_parsed(lines.getvalue()))
        rows.summary = summary
        rows.rejects = _parsed(rejects.read_bytes()) if summary.rejected else []
    if not outputs.rejects:
        summary.rejects_file = None
    return rows


def _warn_of_rejects(summary: Summary, where: str | None) -> None:
    if summary.left_out:
        warn_every_time(" ".join(summary.left_out[:10]), depth=2)
    if summary.rejected:
        warn_every_time(f"{summary.rejected} of the rows were rejected: see {where}", depth=2)


def _path(given: StrPath | None) -> Path | None:
    return None if given is None else Path(given)


def _parsed(lines: bytes) -> list[Row]:
    return [json.loads(line) for line in lines.split(b"\n")[:-1]]
