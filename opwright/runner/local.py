"""The local engine: one run, from the first chunk to the output's final name."""

import errno
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from opwright.errors import InputError, OpwrightError
from opwright.models.activity import listener
from opwright.models.log import logging_to
from opwright.runner.checkpoint import Checkpoint, identify
from opwright.runner.chunks import Chunk
from opwright.runner.job import Job
from opwright.runner.ledger import Ledger
from opwright.runner.outputs import Outputs
from opwright.runner.pipeline import flow
from opwright.runner.serving import serving_calls
from opwright.runner.sources import read_chunks
from opwright.runner.station import Crew
from opwright.runner.summary import ApplyError, Summary, Tally
from opwright.runner.workspace import Workspace, finished_run, workspace_folder
from opwright.text import digest

_RESUME = "\nThe output is as it was. Run the same command with --resume to go on."
_KEPT = " The model's answers so far are kept, and will not be paid for again."
# any other OSError is not ours to explain: it may come from the caller's own generator
_WRITING_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EIO, errno.EACCES)


def run_job(
    job: Job, outputs: Outputs, resume: bool = False, stream: IO[bytes] | None = None
) -> Ledger:
    """The rows go to `outputs.rows`, or else to `stream` as they come."""
    started = time.monotonic()
    outputs.require_usable(job.inputs())
    out = outputs.rows
    if resume and not out:
        raise InputError("Only a run that writes to a file can be resumed. Give --out FILE.")
    fresh = _beginning(job, outputs)
    complete = job.rereadable() and not (outputs.dropped and not outputs.dropped.exists())
    if out and resume and complete and (done := finished_run(out, fresh)):
        listener.get().notice("This run has finished already.")
        return Ledger(job.links, done, {}, keep_going=True)

    streams = [link.name for link in job.links if link.is_stream]
    if outputs.dropped and streams:
        listener.get().notice(
            f"{outputs.dropped} will not hold the rows that {' or '.join(streams)} leaves out: "
            "a stream operator's are only counted."
        )
    with logging_to(outputs.log), _workspace(out, fresh, resume) as workspace:
        summary = workspace.checkpoint.summary
        ledger = Ledger(job.links, summary, workspace.spools, job.settings.keep_going)
        try:
            _pump(job, outputs, workspace, ledger, stream)
            workspace.seal()
            outputs.publish(workspace.folder, job.files)
        except ApplyError as error:
            summary.error, error.summary = str(error), summary
            raise
        finally:
            summary.seconds = round(time.monotonic() - started, 3)
        summary.finished, summary.success = True, not summary.rejected
        summary.rejects_file = (
            str(outputs.rejects) if summary.rejected and outputs.rejects else None
        )
        if out and not summary.retryable:
            workspace.record_finished(out, summary)
        # a trial of the first rows must not cost a longer run its answers
        wanted = summary.retryable or (job.settings.limit and workspace.holds_other_answers)
        workspace.close(remove=not wanted)
    return ledger


def _beginning(job: Job, outputs: Outputs) -> Checkpoint:
    identity = identify(job.links, job.files, job.settings.limit, bool(outputs.dropped))
    summary = Summary(operators=[Tally(link.name) for link in job.links], left_out=[*job.left_out])
    summary.out = str(outputs.rows) if outputs.rows else None
    if not job.uses_model():
        return Checkpoint(identity, summary)
    model = job.model()
    return Checkpoint(identity, summary, digest(model.name, model.api_base, model.options))


@contextmanager
def _workspace(out: Path | None, fresh: Checkpoint, resume: bool) -> Iterator[Workspace]:
    with ExitStack() as cleanup:
        if out:
            folder, where = workspace_folder(out), f"in {out.parent.absolute()}"
            # rows are counted a chunk at a time, so the summary can show none after many calls
            advice = _RESUME + _KEPT * bool(fresh.model)
        else:
            folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
            where, advice = f"the rows, or in {folder.parent}", ""
        workspace = None
        try:
            workspace = Workspace(folder, fresh, resume, listener.get().notice)
            yield workspace
        except KeyboardInterrupt:
            if out:
                listener.get().notice(advice.strip())
            raise
        except OSError as error:
            if error.errno not in _WRITING_FAULTS and not (out and workspace is None):
                raise
            raise ApplyError(
                f"Cannot write {where}: {error.strerror}. Mend that.{advice}"
            ) from None
        except OpwrightError as error:
            # with nothing to go on from, the folder is only litter
            if workspace and not workspace.has_progress():
                workspace.close(remove=True)
            elif workspace:
                error.args = (f"{error}{advice}",)
            raise
        finally:
            if workspace:
                workspace.close(remove=False)


def _pump(
    job: Job, outputs: Outputs, workspace: Workspace, ledger: Ledger, stream: IO[bytes] | None
) -> None:
    summary, settings, keep_dropped = ledger.summary, job.settings, bool(outputs.dropped)
    # a stream's state cannot be saved, so such a run is replayed from its answers instead
    markable = outputs.rows and job.rereadable() and not any(link.is_stream for link in job.links)
    # once glibc has freed a large block it keeps freed chunks, instead of faulting each in anew
    bytes(16 << 20)
    with serving_calls(job, workspace.journal_path, summary) as serve, ExitStack() as cleanup:
        crew = Crew(
            job.limits, serve, job.threads(), keep_dropped, settings.keep_going, job.cancel.is_set
        )
        chunks = read_chunks(
            job.files, job.data, settings.limit, workspace.checkpoint.reached, summary.leave_out
        )

        def account(chunk: Chunk) -> None:
            summary.isolation = max(crew.isolations, default=summary.isolation)
            for aside in chunk.rejects:
                job.rejected(aside)
            ledger.account(chunk)
            job.progress(summary)

        write = stream.write if stream else workspace.write
        for chunk in flow(chunks, job.links, crew, job.workers, account, cleanup):
            write(chunk.body)
            # resuming must come back to the first row that the model's service failed
            if markable and not summary.retryable:
                workspace.mark(chunk.reaches, summary)
        (stream or workspace.spools["rows"]).flush()
    ledger.judge_early_rows()
