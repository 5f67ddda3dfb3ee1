"""One run on Ray, from what it refuses to its summary."""

import os
import time
from collections.abc import Iterable
from contextlib import closing
from dataclasses import fields, replace
from pathlib import Path

import opwright
from opwright.errors import InputError, OpwrightError
from opwright.models.activity import listener
from opwright.models.config import LOCAL_PREFIX, describe_model
from opwright.runner.checkpoint import identify, stamp
from opwright.runner.cluster.folder import Folder, Plan, open_folder, require_folder
from opwright.runner.cluster.process import Request, run_driver
from opwright.runner.cluster.task import Attempt, Order, with_absolute_paths
from opwright.runner.job import Job
from opwright.runner.outputs import Outputs
from opwright.runner.summary import ApplyError, Summary, Tally
from opwright.text import digest

_RESUME = "Finished parts are kept. Run the same command with --resume to go on."
_ROWS = ("rows_in", "rows_out", "dropped", "rejected")
_USAGE = [field.name for field in fields(Tally) if field.name not in ("name", *_ROWS)]


def run_on_ray(job: Job, outputs: Outputs, resume: bool) -> Summary:
    """`outputs.rows` is a folder. With no `outputs.rejects`, they stay beside their parts."""
    started, out = time.monotonic(), _require_possible(job, outputs)
    model = job.model() if job.uses_model() else None
    own = [path for link in job.links for path in link.program.files.values()]
    stamps = {path.absolute(): stamp(path) for path in (*own, *map(Path, job.files))}
    fresh = Plan(
        identify(job.links, job.files, None, bool(outputs.dropped)),
        digest(model.name, model.api_base, model.options) if model else "",
    )
    summary = Summary(operators=[Tally(link.name) for link in job.links], out=str(out))
    summary.usage, summary.left_out = dict.fromkeys(_USAGE, 0), [*job.left_out]
    try:
        with open_folder(out, fresh, resume) as folder:
            if folder.earlier and 0 < len(folder.finished) == len(folder.plan.parts):
                listener.get().notice("This run has finished already.")
                summary = replace(folder.earlier, out=str(out))
                _publish(folder, outputs, summary)
                return summary
            try:
                request = _request(job, folder, bool(outputs.dropped), stamps)
                _run_parts(job, folder, summary, request)
            except KeyboardInterrupt:
                listener.get().notice(_RESUME)
                raise
            except OpwrightError as error:
                if folder.finished or summary.rows_in or summary.usage["calls"]:
                    error.args = (f"{error}\n{_RESUME}",)
                if isinstance(error, ApplyError):
                    summary.error, error.summary = str(error), summary
                raise
            finally:
                summary.seconds = round(time.monotonic() - started, 3)
            _publish(folder, outputs, summary)
    except OSError as error:
        raise ApplyError(
            f"Cannot use {error.filename or out}: {error.strerror}. Mend that.\n{_RESUME}"
        ) from None
    return summary


def _require_possible(job: Job, outputs: Outputs) -> Path:
    """Returns the output folder."""
    for link in job.links:
        if link.is_stream:
            raise InputError(
                f"{link.name} is a stream operator: it must see all rows in order, and on Ray it "
                "would see one part at a time and give a wrong answer. Run the operators before "
                "it on Ray, and then it with --engine local, giving their output folder as --data."
            )
    for flag, given, way in (
        ("--limit", job.settings.limit, "Try the first rows with --engine local."),
        ("--max-calls", job.settings.max_calls, "Use --engine local, or give less data."),
        ("--log", outputs.log, "Log a trial with --engine local and --limit."),
    ):
        if given is not None:
            raise InputError(f"{flag} does not work on Ray, where the parts run apart. {way}")
    if not job.rereadable() or not isinstance(job.data, str | os.PathLike):
        raise InputError(
            "Ray's nodes read the data themselves, so it must be files that they can all see. "
            "Save it to shared storage, and give its path."
        )
    if not outputs.rows:
        raise InputError("Ray's nodes write the rows themselves. Give --out a folder.")
    if job.uses_model() and job.model().name.startswith(LOCAL_PREFIX):
        raise InputError(
            "The embedded model serves one process, so it cannot serve Ray's workers. Name a "
            "server with --model and --api-base, or use --engine local."
        )
    replace(outputs, rows=None).require_usable(job.inputs())
    beside = filter(None, (outputs.rejects, outputs.dropped))
    require_folder(outputs.rows, Path(job.data), [*job.inputs(), *beside])
    return outputs.rows


def _run_parts(job: Job, folder: Folder, summary: Summary, request: Request) -> None:
    notice, counted = listener.get().notice, set(folder.finished)
    for earlier in folder.finished.values():
        _add_rows(summary, earlier)
    if counted and len(counted) == len(folder.plan.parts):
        notice("Every part has finished already.")
        return
    job.progress(summary)
    outage, ready = None, dict[int, Attempt]()

    def worked() -> bool:
        waiting = any(attempt.summary.rows_out for attempt in ready.values())
        return bool(summary.usage["calls"] or summary.rows_out or waiting)

    def commit() -> None:
        while ready:
            index, attempt = ready.popitem()
            folder.commit(attempt)
            counted.add(index)
            _add_rows(summary, attempt.summary)
            job.expected(summary.rows_in * len(folder.plan.parts) // len(counted))
            job.progress(summary)

    if request.model:
        notice(f"Your request and rows go to {describe_model(request.model.parameters())}.")
    with closing(run_driver(request, job.cancel)) as events:
        for event in events:
            if isinstance(event, str):
                notice(event)
            elif isinstance(event, list):
                folder.begin(event)
            else:
                _add_usage(summary, event.summary)
                order = request.order
                _require_unchanged(order, order.inputs(folder.plan.parts[event.index]))
                if event.error:
                    raise event.error
                if event.index not in counted:
                    ready[event.index], outage = event, outage or event.outage
                # an earlier output stays until the first part is through and the model is up
                fit = (0 in counted or 0 in ready) and (worked() or not request.model)
                if fit or not folder.earlier:
                    commit()
    if len(counted) + len(ready) < len(folder.plan.parts):
        raise ApplyError("Ray ended without having run every part.")
    if outage and not worked():
        raise outage
    commit()


def _require_unchanged(order: Order, paths: Iterable[Path]) -> None:
    """Each part opens its files anew, and its offsets fit only the file that was divided."""
    for path in paths:
        if stamp(path) != order.stamps[path]:
            raise ApplyError(f"{path} changed during the run. Put it back, or start again.")


def _request(
    job: Job, folder: Folder, keep_dropped: bool, stamps: dict[Path, tuple[int, int]]
) -> Request:
    order = Order(
        [with_absolute_paths(link) for link in job.links],
        [replace(file, path=file.path.absolute()) for file in job.files],
        [os.fspath(file) for file in job.files],
        job.limits,
        job.concurrency() if job.uses_model() else 0,
        job.settings.keep_going,
        keep_dropped,
        folder.own,
        folder.staging,
        stamps,
        opwright.__version__,
    )
    model, settings = job.model() if job.uses_model() else None, job.settings
    return Request(
        order, model, settings.address, settings.workers,
        folder.plan.parts, set(folder.finished), str(Path.home()),
    )  # fmt: skip


def _publish(folder: Folder, outputs: Outputs, summary: Summary) -> None:
    if outputs.dropped:
        folder.gather("dropped", outputs.dropped)
    if summary.rejected:
        summary.rejects_file = str(outputs.rejects or folder.out / "part-*.rejects.jsonl")
    if outputs.rejects and summary.rejected:
        folder.gather("rejects", outputs.rejects)
    elif outputs.rejects:
        # an earlier run's rejects would pass for this one's
        outputs.rejects.unlink(missing_ok=True)
    summary.finished, summary.success = True, not summary.rejected
    folder.finish(summary)


def _add_rows(total: Summary, part: Summary) -> None:
    _add(total, part, [*_ROWS, "unreadable", "retryable"])
    for ours, theirs in zip(total.operators, part.operators, strict=True):
        _add(ours, theirs, list(_ROWS))
    for notice in part.left_out:
        total.leave_out(notice)
    # "process", the weaker, sorts last
    total.isolation = max(filter(None, (total.isolation, part.isolation)), default=None)


def _add_usage(total: Summary, part: Summary) -> None:
    for ours, theirs in zip(total.operators, part.operators, strict=True):
        _add(ours, theirs, _USAGE)
    total.usage = {name: sum(getattr(t, name) for t in total.operators) for name in _USAGE}


def _add(total: object, part: object, names: list[str]) -> None:
    for name in names:
        setattr(total, name, getattr(total, name) + getattr(part, name))
