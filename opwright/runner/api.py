"""`opwright.apply`, and its async twin."""

import asyncio
import io
import json
import tempfile
import threading
import warnings
from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from opwright.blocking import in_daemon_thread
from opwright.data.readers import GivenData, with_reading
from opwright.operators.contract import Row
from opwright.runner.job import Settings, prepare
from opwright.runner.local import run_job
from opwright.runner.outputs import Outputs
from opwright.runner.rejects import rejects_path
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
    hidden: str | None = None,
    all_rows: bool = False,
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
    timeout: float | None = None,
    memory: str | int | None = None,
    model: str | None = None,
    api_base: str | None = None,
    model_options: dict[str, Any] | None = None,
    log: StrPath | None = None,
    engine: str = "local",
    address: str | None = None,
) -> Any:
    """Run one operator, or a list of them as a chain, over all of `data`, in the sandbox.

    Returns a Summary when `out` is given, and otherwise the rows, as a list that also has
    `.summary` and `.rejects`. Raises ApplyError when the run stops before its end.

    With `engine="ray"`, `data` is a path and `out` a folder that gets the parts.
    """
    settings = Settings(
        options or {}, files or {}, workers, concurrency, limit, max_calls, keep_going,
        timeout, memory, model, api_base, model_options or {}, engine, address,
    )  # fmt: skip
    job = prepare(
        operators, with_reading(data, encoding, delimiter, sheet, hidden, all_rows), settings
    )
    job.cancel = _cancel.get() or job.cancel
    target, lines = _path(out), io.BytesIO()
    if engine == "ray":
        from opwright.runner.cluster.engine import run_on_ray

        outputs = Outputs(target, _path(rejects), _path(dropped), _path(log))
        summary = run_on_ray(job, outputs, resume)
        _warn_of_rejects(summary, summary.rejects_file)
        return summary
    with tempfile.TemporaryDirectory() as folder:
        aside = _path(rejects) or rejects_path(target or Path(folder, "rows"))
        outputs = Outputs(target, aside, _path(dropped), _path(log))
        summary = run_job(job, outputs, resume, None if target else lines).summary
        where = summary.rejects_file if target or rejects else "the result's .rejects"
        _warn_of_rejects(summary, where)
        if target:
            return summary
        rows = Rows(_parsed(lines.getvalue()))
        rows.summary, rows.rejects = (
            summary,
            _parsed(aside.read_bytes()) if summary.rejected else [],
        )
        summary.rejects_file = summary.rejects_file if rejects else None
        return rows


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

    running = asyncio.ensure_future(in_daemon_thread(run))
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        cancel.set()
        await asyncio.gather(running, return_exceptions=True)
        raise


def _warn_of_rejects(summary: Summary, where: str | None) -> None:
    if summary.left_out:
        warnings.warn(" ".join(summary.left_out[:10]), stacklevel=3)
    if summary.rejected:
        warnings.warn(f"{summary.rejected} of the rows were rejected: see {where}", stacklevel=3)


def _path(given: StrPath | None) -> Path | None:
    return None if given is None else Path(given)


def _parsed(lines: bytes) -> list[Row]:
    return [json.loads(line) for line in lines.split(b"\n")[:-1]]
