"""`opwright.apply`, and its async twin."""

import io
import json
import os
import threading
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from typing_extensions import Unpack

from opwright import notebook
from opwright.blocking import in_stoppable_thread
from opwright.data.frame_types import types_of_frame
from opwright.data.frames import frame_like, is_frame
from opwright.data.readers import Data, GivenData, with_reading
from opwright.models.settings import CallArguments
from opwright.operators.bases import Operator, warn_every_time
from opwright.operators.contract import Row
from opwright.pipelines.job import is_job
from opwright.runner.engines import run_on_its_engine
from opwright.runner.job import Settings, prepare
from opwright.runner.outputs import Outputs
from opwright.runner.summary import Summary
from opwright.storage import StrPath
from opwright.temporary import temporary_folder
from opwright.text import count

if TYPE_CHECKING:
    from opwright.authoring.result import Result
    from opwright.pipelines.results import StepResult

_ROWS_SHOWN = 20
# lets the async twin stop the thread that it runs `apply` in
_cancel: ContextVar[threading.Event | None] = ContextVar("cancel", default=None)

# takes where the rows go: to files, or else to the stream
Run = Callable[[Outputs, IO[bytes] | None], Summary]


class Rows(list[Row]):
    """The output rows. `rejects` holds the rows that failed, each with its line and reason."""

    summary: Summary
    rejects: list[Row]

    def _repr_html_(self) -> str:
        total = notebook.preformatted(count(len(self), "row"))
        return notebook.block(notebook.table(self[:_ROWS_SHOWN]), total)


def apply(
    operators: "StrPath | Result | Operator | Sequence[StrPath | Result | Operator]",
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
    fresh: bool = False,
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
    """Run a job, an operator or a list of them as a chain, over all of `data`, in the sandbox.

    Returns a Summary when `out` is given, and otherwise the rows, with `.summary` and `.rejects`:
    in a frame of the same type if `data` is one, and else in a list.
    Raises ApplyError when the run stops before its end.

    With `engine="ray"`, `data` is a path and `out` a folder that gets the parts.
    """
    settings = Settings(
        options or {}, files or {}, workers, concurrency, limit, max_calls, keep_going,
        timeout, memory, model, api_base, model_options or {}, engine, address,
        require_fields=not allow_missing_fields, **calls,
    )  # fmt: skip
    bound = with_reading(data, encoding, delimiter, sheet, all_rows, types, backslashes)
    outputs = Outputs(_path(out), _path(rejects), _path(dropped), _path(log))
    # a frame's index needs each row's origin, which only a job's runner keeps
    origins: list[int | None] | None = [] if is_frame(data) and not out else None
    if engine == "ray" or outputs.rows:
        with types_of_frame(data, outputs.rows) as typed_like:
            settings = replace(settings, typed_like=typed_like)
            summary = _runner(operators, bound, settings, resume, fresh, origins)(outputs, None)
        _warn_of_rejects(summary, summary.rejects_file)
        return summary
    rows = _in_memory(_runner(operators, bound, settings, resume, fresh, origins), outputs)
    result = rows if origins is None else frame_like(data, rows, origins)
    where = "the result's .rejects"
    try:
        vars(result).update(summary=rows.summary, rejects=rows.rejects)
    except TypeError:
        where = "them by giving rejects=FILE, since an Arrow table cannot hold them"
    _warn_of_rejects(rows.summary, rows.summary.rejects_file or where)
    return result


async def aapply(
    operators: "StrPath | Result | Operator | Sequence[StrPath | Result | Operator]",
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


def _runner(
    operators: Any,
    data: Data,
    settings: Settings,
    resume: bool,
    fresh: bool,
    origins: list[int | None] | None,
) -> Run:
    """If `origins` is a list, it gets the place in `data` of each row that comes out."""
    cancel = _cancel.get() or threading.Event()
    parts = operators if isinstance(operators, list | tuple) else [operators]
    is_plain = all(isinstance(part, str | os.PathLike) and not is_job(part) for part in parts)
    if origins is not None or not is_plain:
        from opwright.pipelines.applying import apply_job, as_chain
        from opwright.pipelines.assembling import job_of
        from opwright.pipelines.objects import steps_in
        from opwright.pipelines.origins import places_in_memory

        def see(result: "StepResult") -> None:
            if origins is not None:
                origins.extend(places_in_memory(result))

        steps = list(steps_in(operators))
        saved = job_of(steps, settings.options, settings.files)
        if settings.engine == "ray" and any(map(is_job, steps)):
            from opwright.pipelines.on_ray import apply_on_ray

            return lambda to, _: apply_on_ray(
                saved, data, settings, to, resume, fresh, cancel=cancel
            )
        # only a job's file has its results kept
        if settings.engine != "ray" and (origins is not None or any(map(is_job, steps))):
            more: dict[str, Any] = {"fresh": fresh, "cancel": cancel, "see_output": see}
            return partial(apply_job, saved, data, settings, **more)
        job = as_chain(saved, data, settings)
    else:
        job = prepare(operators, data, settings)
    job.cancel = cancel
    return lambda outputs, stream: run_on_its_engine(job, outputs, resume, stream)


def _in_memory(run: Run, outputs: Outputs) -> Rows:
    with temporary_folder() as folder:
        lines, rejects = io.BytesIO(), outputs.rejects or folder / "rejects.jsonl"
        summary = run(replace(outputs, rejects=rejects), lines)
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
