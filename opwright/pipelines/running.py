"""Runs a job a step at a time, and runs no step whose result is at hand."""

import shutil
import threading
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path

from opwright.data.readers import Data, DataFile
from opwright.errors import InputError
from opwright.models.usage import Usage
from opwright.pipelines.job import DATA, JobStep, SavedJob
from opwright.pipelines.kept import Kept
from opwright.pipelines.kept_answers import (
    FRESH_JOURNAL,
    JOURNAL,
    answers_key,
    marks_of,
    take_in_fresh_answers,
    take_over_answers,
)
from opwright.pipelines.keys import data_key, step_key
from opwright.pipelines.one_step import run_step
from opwright.pipelines.results import ROWS, About, StepInput, StepResult, about_of, files_of
from opwright.runner.job import Job, Settings, job_for
from opwright.runner.plan import Step, make_step
from opwright.runner.serving import forgetting_waste
from opwright.runner.summary import ApplyError, Summary
from opwright.sandbox.limits import Limits
from opwright.temporary import temporary_folder

# by step, in the job's order
Results = dict[str, StepResult]


@dataclass
class StepRunner:
    settings: Settings
    # where results are made, and stay unless they are kept
    folder: Path
    kept: Kept
    # whether new results are kept for later runs, and whether earlier ones are used
    keeps: bool = False
    reuses: bool = True
    keep_dropped: bool = False
    # a step that calls a model gets only so many rows, unless its whole result is at hand
    model_rows: int | None = None
    # around each step that really runs
    showing: Callable[[Job], AbstractContextManager[None]] = lambda job: nullcontext()
    cancel: threading.Event = field(default_factory=threading.Event)
    # of every step that it has run, stopped ones too
    summaries: list[Summary] = field(default_factory=list)
    _found: dict[str, tuple[Path, About]] = field(default_factory=dict)
    # on files in a folder that are no data
    left_out: list[str] = field(default_factory=list)
    _journals: set[Path] = field(default_factory=set)
    _id: str = field(default_factory=lambda: uuid.uuid4().hex)

    @property
    def usage(self) -> Usage:
        return sum((Usage(**one.usage).costing(one.cost) for one in self.summaries), Usage())

    def as_one_run(self) -> AbstractContextManager[None]:
        """Around all its steps, so that none pays again for a reply of no use after a limit."""
        return forgetting_waste(lambda: self._journals, self.cancel)

    def open(self, data: Data) -> StepInput:
        files = files_of(data, self.left_out)
        return StepInput(data, files, data_key(files))

    def run(self, job: SavedJob, data: StepInput) -> Results:
        return {result.step.name: result for result in self.each(job, data)}

    def require_rereadable(self, job: SavedJob, data: StepInput) -> None:
        if not data.can_be_reread and [job.input_of(step) for step in job.steps].count(DATA) > 1:
            raise InputError(
                "Several steps read the job's data, and a pipe or a generator can be read only "
                "once. Give a file or a list."
            )

    def each(self, job: SavedJob, data: StepInput) -> Iterator[StepResult]:
        self.require_rereadable(job, data)
        results: Results = {}
        for step in job.steps:
            rows = self.input_of(job, step, data, results)
            results[step.name] = self.step(step, rows, results)
            yield results[step.name]

    def input_of(
        self, job: SavedJob, step: JobStep, data: StepInput, results: Results
    ) -> StepInput:
        source = job.input_of(step)
        if isinstance(source, Path):
            return self.open(DataFile(source))
        return data if source == DATA else results[source].output

    def step(
        self, step: JobStep, rows: StepInput, earlier: Results, before: Sequence[JobStep] = ()
    ) -> StepResult:
        """`before` are row steps that the rows go through first, in the same pass."""
        job = self.job_for([*before, step], rows, earlier)
        tables = {name: earlier[source] for name, source in step.tables.items()}
        checksums = {name: table.about.checksum for name, table in tables.items()}
        key, most = step_key(job, rows, checksums, self._id), None
        if self.model_rows and job.uses_model() and not self._at_hand(key):
            most = min(job.settings.limit or self.model_rows, self.model_rows)
            job.settings = replace(job.settings, limit=most)
            key = step_key(job, rows, checksums, self._id)
        was_kept = self._at_hand(key)
        if not was_kept:
            self._found[key] = self._make(key, job, step, rows, earlier)
        folder, about = self._found[key]
        follows_a_part = any(r and r.is_partial for r in (rows.result, *tables.values()))
        is_partial = follows_a_part or about.summary.rows_in == most
        last = job.steps[-1]
        return StepResult(
            step, last.program, rows, folder, about, last.is_stream, was_kept, is_partial
        )

    def has_result(self, steps: list[JobStep], rows: StepInput) -> bool:
        return self._at_hand(step_key(self.job_for(steps, rows, {}), rows, {}, self._id))

    def job_for(self, steps: list[JobStep], rows: StepInput, earlier: Results) -> Job:
        # --limit is about the job's own data
        limit = None if rows.result or isinstance(steps[0].reads, Path) else self.settings.limit
        settings = replace(self.settings, limit=limit, max_calls=self._calls_left())
        return chain_of(steps, rows.data, settings, earlier)

    def _calls_left(self) -> int | None:
        most = self.settings.max_calls
        return None if most is None else max(most - self.usage.calls, 0)

    def _at_hand(self, key: str) -> bool:
        if key not in self._found and self.reuses:
            for folder in filter(None, [self.folder / key, self.kept.find(key)]):
                if about := about_of(folder):
                    self._found[key] = folder, about
        return key in self._found and self._found[key][1].has_dropped >= self.keep_dropped

    def _make(
        self, key: str, job: Job, step: JobStep, rows: StepInput, earlier: Results
    ) -> tuple[Path, About]:
        folder, scratch = self.folder / key, self.folder / "scratch"
        for made in (folder, scratch):
            shutil.rmtree(made, ignore_errors=True)
            made.mkdir(parents=True)
        job.cancel, job.scratch, job.tracks_lines = self.cancel, scratch, True
        try:
            answers = self.answers_folder(step, rows, earlier) if job.uses_model() else scratch
            journal = answers / (JOURNAL if self.reuses else FRESH_JOURNAL)
            self._journals.update((journal, answers / JOURNAL))
            with self.showing(job):
                about = run_step(job, rows, folder, journal, self.keep_dropped)
        except BaseException as error:
            shutil.rmtree(folder, ignore_errors=True)
            if isinstance(error, ApplyError) and error.summary:
                self.summaries.append(error.summary)
            raise
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
        self.summaries.append(about.summary)
        if self.keeps and about_of(folder):
            folder = self.kept.add(key, folder)
        return folder, about

    def answers_folder(self, step: JobStep, rows: StepInput | None, earlier: Results) -> Path:
        """Answers outlast names, options and rows: no prompt is paid for again."""
        given = self.settings
        model = given.model_in_a_run(given.model, given.api_base, given.model_options)
        key = answers_key(model, step)
        folder = self.kept.claim(key) or self.folder / key
        folder.mkdir(exist_ok=True)
        # only now, so that it does not matter how the run that asked for them ended
        take_in_fresh_answers(folder)
        for mark in marks_of(model, step, rows, earlier.values()):
            if take_over_answers(folder, mark, self.kept):
                (folder / mark).touch()
        return folder


def chain_of(steps: list[JobStep], data: Data, settings: Settings, earlier: Results) -> Job:
    def steps_within(limits: Limits) -> list[Step]:
        return [
            make_step(at, s.name, s.program(table_files(s, earlier)), limits, s.saved)
            for at, s in enumerate(steps)
        ]

    return job_for(steps_within, data, settings)


def table_files(step: JobStep, earlier: Mapping[str, StepResult]) -> dict[str, Path]:
    return {name: earlier[source].folder / ROWS for name, source in step.tables.items()}


@contextmanager
def passing_runner(settings: Settings, model_rows: int | None = None) -> Iterator[StepRunner]:
    """For looking at a job: it uses kept results, and its own are gone at the end."""
    with temporary_folder() as folder, closing(Kept()) as kept:
        runner = StepRunner(settings, folder, kept, model_rows=model_rows)
        with runner.as_one_run():
            yield runner
