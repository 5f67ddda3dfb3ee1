"""What is known of the job on show: each step's verdict and rows, and the verdict of the whole."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from opwright.authoring.result import Result
from opwright.commands.setup import Setup
from opwright.errors import InputError
from opwright.pipelines.checking import check_job, check_step, given_for
from opwright.pipelines.inspection import Inspection, inspecting
from opwright.pipelines.job import JobStep, SavedJob
from opwright.pipelines.running import Results
from opwright.runner.summary import ApplyError
from opwright.storage import stamp
from opwright.text import digest

_MAX_REMEMBERED = 200


class Inspected:
    def __init__(self) -> None:
        # by step, as far as the check has come
        self.checks: dict[str, Result] = {}
        self.results = Results()
        self.whole: Result | None = None
        # by all that a verdict depends on, so that an edit checks only the steps that it affects
        self._remembered: dict[str, Result] = {}
        # the steps' rows stay there for as long as they are on show
        self._folder = tempfile.TemporaryDirectory(prefix="opwright-")

    def close(self) -> None:
        self._folder.cleanup()

    def forget_changed(self, old: SavedJob | None, new: SavedJob) -> None:
        """No verdict or count stays on show that the new job may not have."""
        if old == new:
            return
        pairs = zip(old.steps if old else [], new.steps, strict=False)
        same = [step.name for step, _ in takewhile(lambda pair: pair[0] == pair[1], pairs)]
        self.checks = {name: self.checks[name] for name in same if name in self.checks}
        self.results = {name: self.results[name] for name in same if name in self.results}
        self.whole = None

    @contextmanager
    def inspecting(self, job: SavedJob, setup: Setup) -> Iterator[Inspection]:
        """It runs no step again whose rows are here."""
        with inspecting(job, setup) as inspection:
            inspection.runner.folder = Path(self._folder.name)
            yield inspection

    async def check(
        self, job: SavedJob, setup: Setup, model: str, at_step: Callable[[str], None]
    ) -> None:
        """As `check` does, but each step goes on show as soon as it is known."""
        checks, results = dict[str, Result](), Results()
        with self.inspecting(job, setup) as inspection:
            for step in takewhile(lambda step: step.operator, job.steps):
                at_step(step.name)
                checks[step.name] = await self._verdict(job, step, inspection, results, model)
                has_failed = checks[step.name].verdict == "failed"
                # the rows that a step fails on are worth seeing, if it gets as far as rows
                with suppress(*((ApplyError, InputError) if has_failed else ())):
                    results[step.name] = await inspection.result(job, step, results)
                self.checks, self.results = self.checks | checks, self.results | results
                if has_failed:
                    break
            self.checks, self.results = checks, results
            at_step("")
            given = given_for(job, setup, None, False)
            self.whole = await check_job(job, inspection, given, known=checks)
        in_use = {result.folder for result in results.values()}
        for unused in set(Path(self._folder.name).iterdir()) - in_use:
            shutil.rmtree(unused, ignore_errors=True)

    async def _verdict(
        self, job: SavedJob, step: JobStep, inspection: Inspection, earlier: Results, model: str
    ) -> Result:
        key = digest(
            repr(replace(step, entry=None)),
            inspection.input_of(job, step, earlier).key,
            [earlier[name].about.checksum for name in step.tables.values()],
            [stamp(path) for path in step.program({}).files.values()],
            step.uses_model and model,
        )
        # a model that gave no answer may give one now
        if key not in self._remembered or self._remembered[key].verdict == "untested":
            self._remembered[key] = await check_step(job, step, inspection, earlier)
        if len(self._remembered) > _MAX_REMEMBERED:
            del self._remembered[next(iter(self._remembered))]
        # the check of the whole gives its questions the lines that they have in this job
        return self._remembered[key].model_copy()
