"""All that the server holds: the model, the data files in use and the operators that are open."""

import asyncio
import threading
from dataclasses import replace
from pathlib import Path
from typing import Any

from opwright.authoring.keeping import without_verdict
from opwright.authoring.session import Session
from opwright.commands.setup import Setup, new_session, restore_answers, saved_session
from opwright.data.examples import Example
from opwright.data.readers import DataFile
from opwright.errors import InputError
from opwright.models.embedding import configured_embedder
from opwright.models.settings import ChosenModel
from opwright.pipelines.own_words import as_in_its_jobs
from opwright.storage import stamp
from opwright.target import require_target
from opwright.web import folder, operator_files
from opwright.web.answer_study import note_line
from opwright.web.dataset import READING_OPTIONS, Dataset
from opwright.web.desk import Desk
from opwright.web.forms import Form
from opwright.web.jobs.desk import JobDesk
from opwright.web.model_choice import ModelChoice
from opwright.web.operator_files import OperatorFiles
from opwright.web.profile import Profiler

_MAX_PROFILES = 4


class Workshop:
    def __init__(self, setup: Setup) -> None:
        self.model = ModelChoice(setup)
        self.desks: dict[Path, Desk] = {}
        self.jobs: dict[Path, JobDesk] = {}
        # for the files that the user has said how to read
        self.readings: dict[Path, DataFile] = {}
        self._setup = replace(setup, chosen=ChosenModel(self.model.chat, self.model.for_rows))
        self._profilers: dict[Dataset, Profiler] = {}
        self._profiling = threading.Lock()

    def dataset(self, name: str | Path) -> Dataset:
        path = folder.data_file(name)
        return Dataset(self.readings.get(path) or DataFile(path), stamp(path))

    def choose_reading(self, name: str, form: Form) -> None:
        path = folder.data_file(name)
        options: dict[str, Any] = {option: form[option] or None for option in READING_OPTIONS}
        self.readings[path] = DataFile(path, **options, all_rows=bool(form["all-rows"]))

    def profiler(self, dataset: Dataset) -> Profiler:
        with self._profiling:
            if dataset not in self._profilers:
                self._profilers[dataset] = Profiler(dataset)
            if len(self._profilers) > _MAX_PROFILES:
                self._profilers.pop(next(iter(self._profilers))).stop()
            return self._profilers[dataset]

    def desk(self, name: str) -> Desk:
        if not (desk := self.desks.get(folder.inside(name))):
            raise InputError(f"{name} is not open. Reload the page.")
        return desk

    def at_work(self) -> set[Path]:
        """Their names are taken, though they may have no file yet."""
        return {path for path, desk in self.desks.items() if desk.activity.is_busy}

    async def write(
        self, path: Path, dataset: Dataset, examples: dict[int, Example], **asked: Any
    ) -> None:
        """`examples` go by their lines, and `asked` are the request's other fields."""
        await dataset.require_readable()
        setup = replace(self._setup, data=dataset.file)
        session = new_session(setup, may_download=True, output_path=str(path), **asked)
        require_target(session.request.target)
        # their inputs are rows of the file
        session.take_answers(list(examples.values()), typed=False)
        for line, example in examples.items():
            note_line(session, dataset, example, line)
        await self._new_desk(path, session, setup, dataset).write()

    async def open(self, path: Path, dataset: Dataset) -> None:
        await dataset.require_readable()
        if path in self.desks:
            await self.desks[path].activity.make_room()
        saved = operator_files.read(path)
        for file in saved.file_paths.values():
            folder.inside(file)
        if saved.path != path:
            saved = replace(saved, source=without_verdict(saved.source))
        setup = replace(self._setup, data=dataset.file).with_arguments_of(saved)
        setup = as_in_its_jobs(setup, saved)
        session = saved_session(saved, setup, may_download=True, output_path=str(path))
        await restore_answers(session, saved)
        # next month's file does not replace the one that it was written on
        session.context = replace(session.context, data_path=saved.data_path or dataset.path)
        await self._new_desk(path, session, setup, dataset).check()

    def job_desk(self, name: str) -> JobDesk:
        if not (desk := self.jobs.get(folder.inside(name))):
            raise InputError(f"{name} is not open. Reload the page.")
        return desk

    async def open_job(self, path: Path, data: Path) -> JobDesk:
        if earlier := self.jobs.get(path):
            await earlier.activity.make_room()
        setup = replace(self._setup, data=self.readings.get(data, data))
        self.jobs[path] = JobDesk(path, data, setup, self.model)
        if earlier:
            await earlier.close()
        return self.jobs[path]

    async def close(self) -> None:
        """Each draft so far is kept."""
        await asyncio.gather(*(desk.close() for desk in self.jobs.values()))
        await asyncio.gather(*(desk.activity.stop() for desk in self.desks.values()))

    def _new_desk(self, path: Path, session: Session, setup: Setup, dataset: Dataset) -> Desk:
        embedder = configured_embedder(None, setup.model, setup.api_base)
        if embedder:
            embedder.meter = setup.meter()
        session.context = replace(session.context, embedder=embedder)
        self.desks[path] = Desk(session, setup, dataset, OperatorFiles(path, session))
        return self.desks[path]
