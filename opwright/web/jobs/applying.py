"""One run of a job over all its data."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from opwright.blocking import in_stoppable_thread
from opwright.commands.setup import Setup, path_of
from opwright.pipelines.applying import apply_job, job_workspace, output_paths
from opwright.pipelines.inspection import settings_of
from opwright.pipelines.job import SavedJob
from opwright.runner.job import Job
from opwright.runner.outputs import Outputs, record_path
from opwright.runner.summary import Summary
from opwright.storage import stamp
from opwright.web import folder
from opwright.web.applying import output_path


@dataclass
class JobApplication:
    out: Path
    # of the job as it was when it ran
    mark: str
    # the step that is running, and how far it is
    step: str = ""
    rows_done: int = 0
    is_running: bool = True
    # once it has finished
    summary: Summary | None = None
    # the stamp of each output
    written: dict[Path, object] = field(default_factory=dict)

    async def run(self, job: SavedJob, setup: Setup, changed: Callable[[], None]) -> None:
        cancel = threading.Event()

        def advance(summary: Summary) -> None:
            self.rows_done = summary.rows_in
            changed()

        @contextmanager
        def showing(one: Job) -> Iterator[None]:
            self.step, self.rows_done, one.progress = one.names[0], 0, advance
            changed()
            yield

        def work() -> None:
            assert setup.data is not None
            settings = replace(settings_of(setup), keep_going=False)
            outputs = Outputs(self.out, None, None, path_of(setup.log))
            summary = apply_job(job, setup.data, settings, outputs, showing=showing, cancel=cancel)
            self.written = {path: stamp(path) for path in outputs_of(job, self.out)}
            self.summary = summary

        try:
            await in_stoppable_thread(cancel, work)
        finally:
            self.is_running = False


def outputs_of(job: SavedJob, out: Path) -> list[Path]:
    return [path for path in output_paths(job, out).values() if path]


def job_output_path(job: SavedJob, name: str) -> Path:
    out = output_path(name)
    folder.require_no_links(record_path(out), job_workspace(out), *outputs_of(job, out))
    return out
