"""The local engine: one run, from the first chunk to the output's final name."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from opwright.errors import InputError, OpwrightError
from opwright.models.activity import listener
from opwright.models.log import logging_to
from opwright.runner.answers import serving_calls
from opwright.runner.checkpoint import Checkpoint, identify, is_rereadable
from opwright.runner.chunks import Chunk
from opwright.runner.job import Job
from opwright.runner.ledger import Ledger
from opwright.runner.outputs import Outputs
from opwright.runner.pipeline import flow
from opwright.runner.sources import read_chunks
from opwright.runner.station import Crew
from opwright.runner.summary import ApplyError, Summary, Tally
from opwright.runner.workspace import Workspace, finished_run, workspace_folder
from opwright.sandbox.channel import MAX_THREADS


def run_job(
    job: Job, outputs: Outputs, resume: bool = False, stream: IO[bytes] | None = None
) -> Ledger:
    """The rows go to `outputs.rows`, or else to `stream` as they come."""
    started = time.monotonic()
    outputs.require_usable(job.inputs())
    out, uses_model = outputs.rows, any(link.uses_model for link in job.links)
    if resume and not out:
        raise InputError("Only a run that writes to a file can be resumed. Give --out FILE.")
    identity = identify(job.links, job.files, job.settings.limit, bool(outputs.dropped))
    summary = Summary(
        operators=[Tally(link.name) for link in job.links], out=str(out) if out else None
    )
    fresh = Checkpoint(identity, summary, job.model().name if uses_model else "")
    rereadable = bool(job.files) and all(map(is_rereadable, job.files))
    if out and resume and rereadable and (done := finished_run(out, fresh)):
        listener.get().notice("This run has finished already.")
        return Ledger(job.links, done, {}, keep_going=True)

    with logging_to(outputs.log), _workspace(out, fresh, resume) as workspace:
        ledger = Ledger(
            job.links, workspace.checkpoint.summary, workspace.spools, job.settings.keep_going
        )
        summary = ledger.summary
        try:
            # a stream's state cannot be saved, so such a run is replayed from its answers instead
            markable = bool(out) and rereadable and not any(link.is_stream for link in job.links)
            _pump(
                job,
                workspace,
                ledger,
                stream or workspace.spools["rows"],
                markable,
                bool(outputs.dropped),
            )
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
        workspace.close(remove=not summary.retryable)
    return ledger


@contextmanager
def _workspace(out: Path | None, fresh: Checkpoint, resume: bool) -> Iterator[Workspace]:
    with ExitStack() as cleanup:
        folder = (
            workspace_folder(out)
            if out
            else Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        )
        advice = "\nThe output is as it was. Run the same command with --resume to go on." * bool(
            out
        )
        workspace = None
        try:
            workspace = Workspace(folder, fresh, resume, listener.get().notice)
            yield workspace
        except BrokenPipeError:
            raise
        except KeyboardInterrupt:
            if out:
                listener.get().notice(advice.strip())
            raise
        except OSError as error:
            raise ApplyError(
                f"Cannot write in {folder.parent}: {error.strerror}. Mend that.{advice}"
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
    job: Job,
    workspace: Workspace,
    ledger: Ledger,
    rows: IO[bytes],
    markable: bool,
    keep_dropped: bool,
) -> None:
    summary, settings = ledger.summary, job.settings
    with serving_calls(job, workspace.journal_path, summary) as serve, ExitStack() as cleanup:
        uses_model = any(link.uses_model for link in job.links)
        # more rows wait than calls run, so that the next call is ready when one ends
        threads = min(2 * job.concurrency(), MAX_THREADS) if uses_model else 1
        crew = Crew(
            job.limits, serve, threads, keep_dropped, settings.keep_going, job.cancel.is_set
        )
        chunks = read_chunks(job.files, job.data, settings.limit, workspace.checkpoint.reached)

        def account(chunk: Chunk) -> None:
            summary.isolation = max(crew.isolations, default=summary.isolation)
            ledger.account(chunk)
            job.progress(summary)

        for chunk in flow(chunks, job.links, crew, job.workers, account, cleanup):
            rows.write(chunk.body)
            # resuming must come back to the first row that the model's service failed
            if markable and not summary.retryable:
                workspace.mark(chunk.reaches, summary)
        rows.flush()
    ledger.judge_early_rows()
