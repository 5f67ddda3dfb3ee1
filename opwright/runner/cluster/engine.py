"""One run on Ray, from what it refuses to its summary."""

import os
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, nullcontext
from copy import deepcopy
from dataclasses import replace
from functools import partial
from pathlib import Path

import opwright
from opwright.errors import InputError, OpwrightError
from opwright.models.activity import listener
from opwright.models.config import LOCAL_PREFIX, describe_model
from opwright.runner.checkpoint import identify, large_inputs
from opwright.runner.cluster.folder import Folder, Plan, open_folder, require_folder
from opwright.runner.cluster.process import DriverRequest, Spent, run_driver
from opwright.runner.cluster.task import Attempt, NodeJob, with_absolute_paths
from opwright.runner.cluster.totals import add_rows, add_usage
from opwright.runner.input_checks import InputChecks, MissingFieldError
from opwright.runner.job import Job
from opwright.runner.outputs import Outputs
from opwright.runner.serving import forgetting_waste
from opwright.runner.summary import ApplyError, Summary
from opwright.storage import stamp

_RESUME = "Finished parts are kept. Run the same command with --resume to go on."


def run_on_ray(job: Job, outputs: Outputs, resume: bool, is_whole_job: bool = True) -> Summary:
    """`outputs.rows` is a folder. With no `outputs.rejects`, they stay beside their parts."""
    started, out = time.monotonic(), _require_possible(job, outputs)
    checks = InputChecks(job)
    # no further, since operators run only on the nodes
    checks.look_ahead(1)
    own = [path for step in job.steps for path in step.program.files.values()]
    stamps = {path.absolute(): stamp(path.absolute()) for path in (*own, *map(Path, job.files))}
    fresh = Plan(identify(job.steps, job.files, None, bool(outputs.dropped)), job.model_digest())
    summary = job.new_summary(out)
    summary.add_up()
    try:
        with open_folder(out, fresh, large_inputs(job.steps, job.files), resume) as folder:
            if folder.earlier and folder.is_whole():
                listener.get().notice("This run has finished already.")
                summary = replace(folder.earlier, out=str(out))
                _publish(folder, outputs, summary)
                return summary
            # a stream may not give the same rows twice, so parts of two runs must not be mixed
            is_partial = len(folder.finished) < len(folder.plan.parts)
            if is_partial and any(step.is_stream for step in job.steps):
                folder.forget_parts()
            if folder.finished:
                checks.take_as_met()
            request = _request(job, folder, bool(outputs.dropped), stamps, checks)
            journals = partial(folder.own.glob, "*.sqlite")
            forgetting = forgetting_waste(journals, job.cancel) if is_whole_job else nullcontext()
            with summary.timed(started), _advising(folder, summary), forgetting:
                _run_parts(job, folder, summary, request, checks, stamps)
            _publish(folder, outputs, summary)
    except OSError as error:
        raise ApplyError(
            f"Cannot use {error.filename or out}: {error.strerror}. Mend that.\n{_RESUME}"
        ) from None
    return summary


@contextmanager
def _advising(folder: Folder, summary: Summary) -> Iterator[None]:
    """Says how a run that stops can go on."""
    try:
        yield
    except MissingFieldError:
        folder.abandon()
        raise
    except KeyboardInterrupt:
        listener.get().notice(_RESUME)
        raise
    except OpwrightError as error:
        if folder.finished or summary.rows_in or summary.usage["calls"]:
            error.args = (f"{error}\n{_RESUME}",)
        raise


def _require_possible(job: Job, outputs: Outputs) -> Path:
    """Returns the output folder."""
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
    outputs.require_usable(job.inputs(), to_folder=True)
    beside = filter(None, (outputs.rejects, outputs.dropped))
    require_folder(outputs.rows, Path(job.data), [*job.inputs(), *beside])
    return outputs.rows


def _run_parts(
    job: Job,
    folder: Folder,
    summary: Summary,
    request: DriverRequest,
    checks: InputChecks,
    stamps: Mapping[Path, object],
) -> None:
    notice, counted = listener.get().notice, set(folder.finished)
    for earlier in folder.finished.values():
        add_rows(summary, earlier)
    if counted and len(counted) == len(folder.plan.parts):
        notice("Every part has finished already.")
        return
    job.progress(summary)
    outage, ready = None, dict[int, Attempt]()

    def commit() -> None:
        while ready:
            index, attempt = ready.popitem()
            folder.commit(attempt)
            counted.add(index)
            add_rows(summary, attempt.summary)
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
            elif isinstance(event, Spent):
                if spending := job.settings.meter().spending:
                    spending.spent = event.dollars
            else:
                add_usage(summary, event.summary)
                # each part opens its files anew, and its offsets fit only the file that was divided
                for path in request.node_job.inputs(folder.plan.parts[event.index]):
                    if stamp(path) != stamps[path]:
                        raise ApplyError(
                            f"{path} changed during the run. Put it back, or start again."
                        )
                if event.error:
                    raise event.error
                for ours, theirs in zip(checks.watches, event.watches, strict=True):
                    ours.add(theirs)
                if event.index not in counted:
                    ready[event.index], outage = event, outage or event.outage
                # a finished part tells a resumed run that the operators' fields were seen
                if checks.all_met():
                    commit()
    if len(counted) + len(ready) < len(folder.plan.parts):
        raise ApplyError("Ray ended without having run every part.")
    if problem := checks.problem():
        raise MissingFieldError(problem)
    commit()
    if outage and not (summary.usage["calls"] or summary.rows_out):
        raise outage


def _request(
    job: Job, folder: Folder, keep_dropped: bool, inputs: Iterable[Path], checks: InputChecks
) -> DriverRequest:
    node_job = NodeJob(
        [with_absolute_paths(step) for step in job.steps],
        [replace(file, path=file.path.absolute()) for file in job.files],
        [os.fspath(file) for file in job.files],
        job.limits,
        job.concurrency() if job.uses_model() else 0,
        job.settings.keep_going,
        keep_dropped,
        folder.own,
        folder.staging,
        {path: path.stat().st_size for path in inputs},
        opwright.__version__,
        deepcopy(checks.watches),
        job.settings.rpm,
        job.settings.tpm,
    )
    model, settings = job.model() if job.uses_model() else None, job.settings
    parts, finished = folder.plan.parts, set(folder.finished)
    request = DriverRequest(node_job, model, settings.address, settings.workers, parts, finished)
    if model and (spending := settings.meter().spending):
        return replace(request, max_cost=spending.limit, spent=spending.spent)
    return request


def _publish(folder: Folder, outputs: Outputs, summary: Summary) -> None:
    if outputs.dropped:
        folder.gather("dropped")
    if outputs.rejects:
        folder.gather("rejects")
    gathered = outputs.publish_side_files(folder.staging)
    if summary.rejected:
        summary.rejects_file = str(gathered or folder.out / "part-*.rejects.jsonl")
    summary.finished, summary.success = True, not summary.rejected
    folder.finish(summary)
