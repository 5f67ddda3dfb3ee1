"""The local engine: one run, from the first chunk to the output's final name."""

import errno
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO

from opwright.data.stated_columns import save_columns_if_empty
from opwright.errors import InputError, OpwrightError
from opwright.models.activity import listener
from opwright.models.log import logging_to
from opwright.runner.checkpoint import Checkpoint, identify, large_inputs
from opwright.runner.chunks import Chunk, RemovedRow
from opwright.runner.handover import Handover, handover_for
from opwright.runner.input_checks import (
    InputChecks,
    MissingFieldError,
    held_back,
    narrowed_if_sound,
)
from opwright.runner.job import Job
from opwright.runner.large_inputs import LargeInputs
from opwright.runner.outputs import Outputs
from opwright.runner.pipeline import running
from opwright.runner.recorder import RowRecorder
from opwright.runner.serving import forgetting_waste
from opwright.runner.side_files import move
from opwright.runner.summary import ApplyError
from opwright.runner.workspace import Workspace, finished_run, workspace_folder
from opwright.temporary import temporary_folder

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
    job = job if outputs.dropped else narrowed_if_sound(job, out)
    identity = identify(job.steps, job.files, job.settings.limit, bool(outputs.dropped))
    fresh = Checkpoint(identity, job.new_summary(out), job.model_digest())
    large = large_inputs(job.steps, job.files)
    complete = job.rereadable() and not (outputs.dropped and not outputs.dropped.exists())
    if out and resume and complete and (done := finished_run(out, fresh, large)):
        listener.get().notice("This run has finished already.")
        return RowRecorder(job.steps, done, {}, keep_going=True)

    checks = InputChecks(job)
    # before a model is paid, and before a workspace drops the answers of a run with other options
    if job.uses_model():
        checks.look_ahead()
    handover = handover_for(job, out, bool(outputs.dropped))
    # its rows will not go by to be looked at
    if handover.claim:
        checks.look_ahead(1)
    with (
        logging_to(outputs.log),
        _workspace(out, fresh, large, resume) as workspace,
        closing(handover),
    ):
        if out and not job.settings.limit:
            large.start()
        summary = workspace.checkpoint.summary
        recorder = RowRecorder(job.steps, summary, workspace.spools, job.settings.keep_going)
        with summary.timed(started):
            try:
                with forgetting_waste(lambda: [workspace.journal_path], job.cancel):
                    _put_through(job, checks, outputs, workspace, recorder, stream, handover)
            except ApplyError:
                # a missing field may be why the rows failed, and is then the better thing to report
                if checks.problem():
                    checks.look_ahead()
                raise
            workspace.seal()
            if out and handover.output and handover.gave_file:
                rejects = outputs.publish_side_files(workspace.folder)
                move(handover.output.path, out)
            else:
                save_columns_if_empty(workspace.folder / "rows", handover.columns)
                rejects = outputs.publish(workspace.folder, job.typed_inputs())
        summary.finished, summary.success = True, not summary.rejected
        summary.rejects_file = str(rejects) if rejects else None
        if out and not summary.retryable:
            workspace.record_finished(out, summary)
        # a trial of the first rows must not cost a longer run its answers
        wanted = summary.retryable or (job.settings.limit and workspace.holds_other_answers)
        workspace.close(remove=not wanted)
    return recorder


def _put_through(
    job: Job,
    checks: InputChecks,
    outputs: Outputs,
    workspace: Workspace,
    recorder: RowRecorder,
    stream: IO[bytes] | None,
    handover: Handover,
) -> None:
    summary, rejects_file, tell = recorder.summary, outputs.rejects_file(), job.rejected
    # a stream's state cannot be saved, so such a run is replayed from its answers instead
    saves_progress = job.rereadable() and not any(step.is_stream for step in job.steps)
    if workspace.checkpoint.sizes:
        checks.take_as_met()

    def rejected(removed: RemovedRow) -> None:
        # now rather than at the end, and only now that there is something to put in it
        if rejects_file and not summary.rejected:
            rejects_file.require_free()
        tell(removed)

    def is_sound(chunk: Chunk) -> bool:
        if job.uses_model():
            checks.warn_early()
        return checks.all_met()

    job = replace(job, rejected=rejected, scratch=workspace.scratch)
    rows = checks.read(workspace.checkpoint.reached, summary.leave_out)
    journal, keep_dropped = workspace.journal_path, bool(outputs.dropped)
    has_written = False
    try:
        with running(job, rows, recorder, journal, checks.see, keep_dropped, handover) as output:
            if stream:
                for chunk in held_back(output, is_sound, checks.require_met):
                    stream.write(chunk.body)
                    has_written = has_written or bool(chunk.body)
                stream.flush()
            else:
                for chunk in output:
                    workspace.write(chunk.body)
                    # resuming must come back to the first row that the model's service failed
                    if is_sound(chunk) and saves_progress and not summary.retryable:
                        workspace.mark(chunk.reaches, summary)
                checks.require_met()
        recorder.judge_early_rows()
    except (OpwrightError, KeyboardInterrupt):
        if has_written and outputs.to_stdout:
            listener.get().notice(_INCOMPLETE)
        raise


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
            folder = cleanup.enter_context(temporary_folder())
            where, advice = f"the rows, or in {folder.parent}", ""
        cleanup.callback(large.stop)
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
