"""The local engine: one run, from the first chunk to the output's final name."""

import errno
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from opwright.errors import InputError, OpwrightError
from opwright.models.activity import listener
from opwright.models.log import logging_to
from opwright.runner.checkpoint import Checkpoint, identify, large_inputs
from opwright.runner.chunks import Chunk
from opwright.runner.input_checks import InputChecks, MissingFieldError
from opwright.runner.job import Job
from opwright.runner.large_inputs import LargeInputs
from opwright.runner.outputs import Outputs
from opwright.runner.pipeline import run_chain
from opwright.runner.preview import PreviewedInput
from opwright.runner.recorder import RowRecorder
from opwright.runner.serving import serving_calls
from opwright.runner.stdout import HeldStream
from opwright.runner.summary import ApplyError, OperatorSummary, Summary
from opwright.runner.supervisor import WorkerFactory
from opwright.runner.workspace import Workspace, finished_run, workspace_folder
from opwright.text import digest

_RESUME = "\nThe output is as it was. Run the same command with --resume to go on."
_KEPT = " The model's answers so far are kept, and will not be paid for again."
_INCOMPLETE = "The rows that have gone to standard output are incomplete. Do not use them."
# any other OSError is not ours to explain: it may come from the caller's own generator
_WRITING_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EIO, errno.EACCES)


def run_job(
    job: Job, outputs: Outputs, resume: bool = False, stream: IO[bytes] | None = None
) -> RowRecorder:
    """The rows go to `outputs.rows`, or else to `stream` as they come."""
    started = time.monotonic()
    outputs.require_usable(job.inputs())
    out = outputs.rows
    if resume and not out:
        raise InputError("Only a run that writes to a file can be resumed. Give --out FILE.")
    fresh, large = _first_checkpoint(job, outputs), large_inputs(job.steps, job.files)
    complete = job.rereadable() and not (outputs.dropped and not outputs.dropped.exists())
    if out and resume and complete and (done := finished_run(out, fresh, large)):
        listener.get().notice("This run has finished already.")
        return RowRecorder(job.steps, done, {}, keep_going=True)

    streams = [step.name for step in job.steps if step.is_stream]
    if outputs.dropped and streams:
        listener.get().notice(
            f"{outputs.dropped} will not hold the rows that {' or '.join(streams)} leaves out: "
            "a stream operator's are only counted."
        )
    with ExitStack() as cleanup:
        data, checks = cleanup.enter_context(closing(PreviewedInput(job))), InputChecks.of(job)
        # first, since a workspace drops the answers of a run with other options
        checks.before_run(job, data)
        cleanup.enter_context(logging_to(outputs.log))
        workspace = cleanup.enter_context(_workspace(out, fresh, large, resume))
        if out and not job.settings.limit:
            large.start()
            cleanup.callback(large.stop)
        summary = workspace.checkpoint.summary
        recorder = RowRecorder(job.steps, summary, workspace.spools, job.settings.keep_going)
        try:
            run = _Run(job, data, checks, outputs, workspace, recorder)
            if stream:
                run.into_stream(stream)
            else:
                run.into(workspace.write)
            workspace.seal()
            rejects = outputs.publish(workspace.folder, job.files)
        except ApplyError as error:
            summary.error, error.summary = str(error), summary
            raise
        finally:
            summary.seconds = round(time.monotonic() - started, 3)
        summary.finished, summary.success = True, not summary.rejected
        summary.rejects_file = str(rejects) if rejects else None
        if out and not summary.retryable:
            workspace.record_finished(out, summary)
        # a trial of the first rows must not cost a longer run its answers
        wanted = summary.retryable or (job.settings.limit and workspace.holds_other_answers)
        workspace.close(remove=not wanted)
    return recorder


def _first_checkpoint(job: Job, outputs: Outputs) -> Checkpoint:
    identity = identify(job.steps, job.files, job.settings.limit, bool(outputs.dropped))
    summary = Summary(
        operators=[OperatorSummary(step.name) for step in job.steps], left_out=[*job.left_out]
    )
    summary.out = str(outputs.rows) if outputs.rows else None
    if not job.uses_model():
        return Checkpoint(identity, summary)
    model = job.model()
    return Checkpoint(identity, summary, digest(model.name, model.api_base, model.options))


@contextmanager
def _workspace(
    out: Path | None, fresh: Checkpoint, large: LargeInputs, resume: bool
) -> Iterator[Workspace]:
    with ExitStack() as cleanup:
        if out:
            folder, where = workspace_folder(out), f"in {out.parent.absolute()}"
            # rows are counted a chunk at a time, so the summary can show none after many calls
            advice = _RESUME + _KEPT if fresh.model else _RESUME
        else:
            folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
            where, advice = f"the rows, or in {folder.parent}", ""
        workspace = None
        try:
            workspace = Workspace(folder, fresh, large, resume)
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
            elif workspace and not isinstance(error, MissingFieldError):
                error.args = (f"{error}{advice}",)
            raise
        finally:
            if workspace:
                workspace.close(remove=False)


@dataclass(frozen=True)
class _Run:
    job: Job
    data: PreviewedInput
    checks: InputChecks
    outputs: Outputs
    workspace: Workspace
    recorder: RowRecorder

    def into_stream(self, stream: IO[bytes]) -> None:
        held = HeldStream(stream, self.workspace, self.checks.all_met)
        try:
            self.into(held.write)
        except (OpwrightError, KeyboardInterrupt):
            if held.has_written and self.outputs.to_stdout:
                listener.get().notice(_INCOMPLETE)
            raise
        held.release()
        stream.flush()

    def into(self, write: Callable[[bytes], None]) -> None:
        if self.workspace.checkpoint.sizes:
            self.checks.take_as_met()
        try:
            self._put_through(write)
            self.recorder.judge_early_rows()
        except ApplyError:
            self.checks.after_failure(self.job, self.data)
            raise
        if self.job.settings.limit:
            self.checks.after_trial(self.job, self.data)
        else:
            self.checks.after_run()

    def _put_through(self, write: Callable[[bytes], None]) -> None:
        job, workspace, summary = self.job, self.workspace, self.recorder.summary
        # a stream's state cannot be saved, so such a run is replayed from its answers instead
        has_stream = any(step.is_stream for step in job.steps)
        saves_progress = self.outputs.rows and job.rereadable() and not has_stream
        rejects_file = self.outputs.rejects_file()
        # once glibc has freed a large block it keeps freed chunks, instead of faulting each in anew
        bytes(16 << 20)
        with serving_calls(job, workspace.journal_path, summary) as serve, ExitStack() as cleanup:
            factory = WorkerFactory(
                job.limits,
                serve,
                job.threads(),
                bool(self.outputs.dropped),
                job.settings.keep_going,
                job.cancel.is_set,
                self.checks.see,
            )

            def record(chunk: Chunk) -> None:
                summary.isolation = max(factory.isolations, default=summary.isolation)
                # now rather than at the end, and only now that there is something to put in it
                if chunk.rejects and not summary.rejected and rejects_file:
                    rejects_file.require_free()
                for removed in chunk.rejects:
                    job.rejected(removed)
                self.recorder.record(chunk)
                job.progress(summary)

            chunks = self.data.chunks(workspace.checkpoint.reached, summary.leave_out)
            for chunk in run_chain(chunks, job.steps, factory, job.workers, record, cleanup):
                write(chunk.body)
                # resuming must come back to the first row that the model's service failed
                if saves_progress and not summary.retryable and self.checks.all_met():
                    workspace.mark(chunk.reaches, summary)
