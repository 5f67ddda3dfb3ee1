"""One run of a saved operator over the whole file."""

import threading
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from opwright.blocking import in_stoppable_thread
from opwright.checking.evidence import Run
from opwright.data.files import extension
from opwright.data.formats import BY_EXTENSION
from opwright.data.readers import DataFile, Record
from opwright.models.settings import CallSettings
from opwright.runner.job import Settings, prepare
from opwright.runner.local import run_job
from opwright.runner.outputs import Outputs
from opwright.runner.rejects import read_entries, rejects_path
from opwright.runner.summary import Summary
from opwright.runner.workspace import workspace_folder
from opwright.sandbox.channel import Fault
from opwright.storage import stamp
from opwright.web import folder
from opwright.web.dataset import Dataset

_SHOWN_OF_A_KIND = 25


@dataclass
class Application:
    out: Path
    # the operator's source when it ran
    code: str | None
    rows_done: int = 0
    is_running: bool = True
    # once it has finished
    summary: Summary | None = None
    rejects: list[Run] = field(default_factory=list)
    _stamp: object = None

    def has_written(self, out: Path) -> bool:
        """Whether that file is this run's output, and nothing has changed it since."""
        return out == self.out and stamp(out) == self._stamp

    @property
    def has_crashes(self) -> bool:
        return any(run.crashed for run in self.rejects)

    async def run(
        self,
        operator: Path,
        dataset: Dataset,
        calls: CallSettings,
        resume: bool,
        changed: Callable[[], None],
    ) -> None:
        cancel = threading.Event()

        def advance(summary: Summary) -> None:
            self.rows_done = summary.rows_in
            changed()

        def work() -> None:
            settings = Settings(require_fields=True, **calls.call_settings())
            job = prepare(operator, dataset.file, settings)
            job.progress, job.cancel = advance, cancel
            outputs = Outputs(self.out, None, None).with_default_rejects(job.names, job.files)
            summary = run_job(job, outputs, resume).summary
            if summary.rejects_file:
                self.rejects = _some_rejects(Path(summary.rejects_file))
            self.summary, self._stamp = summary, stamp(self.out)

        try:
            await in_stoppable_thread(cancel, work)
        finally:
            self.is_running = False


def output_path(name: str) -> Path:
    out = folder.inside(name)
    folder.require_no_links(rejects_path(out), workspace_folder(out))
    return out


def usual_output(operator: Path, data: Path) -> Path:
    ending = extension(data)
    if not BY_EXTENSION[ending].write:
        ending = ".csv"
    stem = Path(data.name.removesuffix(".gz")).stem
    return data.with_name(f"{stem}.{operator.stem}{ending}")


def can_resume(out: Path) -> bool:
    return workspace_folder(out).is_dir()


def _some_rejects(path: Path) -> list[Run]:
    """A few of each kind, so that many rows set aside on purpose cannot hide one crash."""
    runs, seen = [], Counter[str]()
    for entry in (item.row for item in read_entries(DataFile(path)) if isinstance(item, Record)):
        seen[entry["kind"]] += 1
        if "row" in entry and seen[entry["kind"]] <= _SHOWN_OF_A_KIND:
            fault = Fault("raised" if entry["kind"] == "error" else entry["kind"], entry["reason"])
            runs.append(Run("", [entry["row"]], fault=fault, line=entry["line"]))
    return runs
