"""Runs one step, or the steps of one pass, over its rows and into a folder."""

import hashlib
import os
import time
from array import array
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

from opwright.data.stated_columns import save_columns_if_empty
from opwright.pipelines.results import A_FILE, DROPPED, ORIGINS, REJECTS, ROWS, About, StepInput
from opwright.runner.chunks import Chunk, RemovedRow
from opwright.runner.handover import handover_for
from opwright.runner.input_checks import InputChecks
from opwright.runner.job import Job
from opwright.runner.pipeline import running
from opwright.runner.recorder import RowRecorder
from opwright.runner.spooling import SteadyWriter
from opwright.runner.summary import ApplyError


def run_step(job: Job, rows: StepInput, folder: Path, journal: Path, keep_dropped: bool) -> About:
    """An ApplyError carries the counts so far."""
    summary, checks, checksum = job.new_summary(), InputChecks(job), hashlib.sha256()
    stopped: list[int] = []

    def note_if_stopped(removed: RemovedRow) -> None:
        if isinstance(removed.signature, tuple) and removed.signature[0] == "stopped":
            stopped.append(removed.line)

    job.rejected = note_if_stopped
    # a pass of several steps is only made of those that have been seen to meet their fields
    job.fuses = True
    for watch in checks.watches[1:]:
        watch.unmet = []
    with summary.timed(time.monotonic()), ExitStack() as stack:
        names = (ROWS, ORIGINS, REJECTS, DROPPED)
        files = {name: stack.enter_context((folder / name).open("wb")) for name in names}
        writer = SteadyWriter(files[ROWS])
        spools = {"rejects": files[REJECTS], "dropped": files[DROPPED]}
        recorder = RowRecorder(job.steps, summary, dict(spools), job.settings.keep_going)
        chunks = _named(checks.read(notice=summary.leave_out), rows)
        try:
            handover = handover_for(job, None, keep_dropped)
            # its rows will not go by to be looked at
            if handover.claim:
                checks.look_ahead(1)
            flow = running(job, chunks, recorder, journal, checks.see, keep_dropped, handover)
            with flow as output:
                for chunk in output:
                    writer.write(chunk.body)
                    checksum.update(chunk.body)
                    if not job.steps[0].is_stream:
                        files[ORIGINS].write(_positions(chunk))
            checks.require_met()
            recorder.judge_early_rows()
        except ApplyError:
            # a missing field may be why the rows failed, and is then the better thing to report
            if checks.problem():
                checks.look_ahead()
            raise
        sizes = {name: file.tell() for name, file in files.items()}
        for file in files.values():
            if file.tell():
                file.flush()
                os.fsync(file.fileno())
        save_columns_if_empty(folder / ROWS, handover.columns)
    summary.finished = True
    for counts, busy in zip(summary.operators, recorder.busy_seconds, strict=True):
        share = busy / sum(recorder.busy_seconds) if any(recorder.busy_seconds) else 1
        counts.seconds = round(summary.seconds * share, 3)
    about = About(
        summary, checksum.hexdigest(), sizes, keep_dropped, (folder / ROWS).stat().st_mtime_ns
    )
    # a row that the model's service failed, or that ran out of time or memory, is tried again
    if not summary.retryable and not stopped:
        about.save(folder)
    return about


def _named(chunks: Iterable[Chunk], rows: StepInput) -> Iterator[Chunk]:
    """The path of a result would mean nothing to a person."""
    for chunk in chunks:
        if rows.result:
            chunk.source = rows.names[0]
        yield chunk


def _positions(chunk: Chunk) -> bytes:
    start = chunk.reaches[0] * A_FILE
    return array("q", [start + line for line in chunk.lines] if start else chunk.lines).tobytes()
