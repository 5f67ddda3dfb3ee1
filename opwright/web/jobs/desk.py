"""One job that is open on the page, and what the user can have done to it."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from opwright.authoring import loop
from opwright.authoring.events import Event, StepStarted
from opwright.authoring.keeping import keep_draft
from opwright.authoring.result import Result, result_of
from opwright.commands.setup import Setup, new_session, running
from opwright.errors import InputError, ModelError, OpwrightError
from opwright.operators.contract import Row
from opwright.pipelines import commands
from opwright.pipelines.adding import add_step
from opwright.pipelines.amending import Amendment, amend_step
from opwright.pipelines.confining import confined
from opwright.pipelines.job import SavedJob
from opwright.pipelines.planning import Wishes, plan
from opwright.pipelines.saving import save_job
from opwright.pipelines.tracing import Trace
from opwright.storage import StrPath, is_file, stamp, write_atomically
from opwright.store.notes import Notes
from opwright.text import digest
from opwright.web import folder
from opwright.web.activity import Activity, Ending, Work
from opwright.web.dataset import Dataset
from opwright.web.jobs import files
from opwright.web.jobs.applying import JobApplication
from opwright.web.jobs.inspected import Inspected
from opwright.web.model_choice import ModelChoice

_MAX_UNDOS = 50
# the page has a button for that
_FOR_A_TERMINAL = re.compile(r" Run the same command[^.]*\.")


class JobDesk:
    """Each verb returns once its work has begun. The job is then checked, as far as it is new."""

    def __init__(self, path: Path, data: Path, setup: Setup, model: ModelChoice) -> None:
        """`setup` has the data too, with the way to read it."""
        self.path, self.data = path, data
        self.setup = replace(setup, listeners=[self._hear])
        self.activity, self.inspected = Activity(), Inspected()
        # None until a plan has its outline
        self.job: SavedJob | None = None
        # what is being planned, and what was typed to ask for it, beside which rows
        self.wishes: Wishes | None = None
        self.asked_with: dict[str, str] = {}
        self.asked_of: Dataset | None = None
        # the step that is being checked, and the one that was last written
        self.at_step = self.newest = ""
        self.trace: Trace | None = None
        self.application: JobApplication | None = None
        # the job's file before each edit
        self.undos: list[bytes] = []
        self._model = model
        self._latest_work: Work | None = None
        self._stamps: dict[Path, object] = {}
        self._load()

    @property
    def saved(self) -> SavedJob:
        if not self.job:
            raise InputError("The job has no steps yet. Wait for its plan.")
        return self.job

    @property
    def is_draft(self) -> bool:
        return not is_file(self.path)

    @property
    def calls_model(self) -> bool:
        return any(step.operator and step.uses_model for step in self.saved.steps)

    @property
    def mark(self) -> str:
        """Forms carry it, to say which job they are about."""
        return digest(repr(self.job))

    @property
    def changed_file(self) -> Path | None:
        """One that something else has written to, so that what is on show no longer holds."""
        if self.activity.is_exclusive:
            return None
        return next((path for path, was in self._stamps.items() if stamp(path) != was), None)

    @property
    def can_try_again(self) -> bool:
        return self._latest_work is not None

    async def try_again(self) -> None:
        await self._start(self._latest_work)

    async def check(self) -> None:
        await self._start(None)

    async def plan(self, wishes: Wishes, tables: dict[str, StrPath], examples: list[Row]) -> None:
        """It goes on from the draft, if there is one."""

        async def work() -> None:
            self.wishes = wishes
            result = await plan(wishes, replace(self.setup, files=tables, examples=examples))
            if result.draft_path:
                raise OpwrightError(f"The plan is not finished. {result.error or result.proof}")
            self.undos = []

        await self._start(work)

    async def edit(self, edited: SavedJob) -> None:
        def save() -> None:
            assert edited.path
            before = edited.path.read_bytes()
            save_job(edited)
            self.undos = [*self.undos[-_MAX_UNDOS:], before]

        await self._start(None, first=save)

    async def undo(self) -> None:
        def restore() -> None:
            assert self.saved.path
            if not self.undos:
                raise InputError("There is no edit to undo.")
            write_atomically(self.saved.path, self.undos.pop())

        await self._start(None, first=restore)

    async def write_step(self, target: str, after: str) -> None:
        async def write(setup: Setup) -> tuple[Result, Notes]:
            session = new_session(setup, may_download=True, target=target)
            async with running(session, setup):
                await loop.run(session)
            result = result_of(session)
            result.draft_path = None if result.success else keep_draft(session)
            return result, session.notes()

        async def work() -> None:
            assert self.saved.path
            before = self.saved.path.read_bytes()
            result = await add_step(self.saved.path, after, self.setup, None, write)
            if not result.success:
                raise _not_done("No step was added.", result)
            self.undos, self.newest = [*self.undos, before], result.job_steps[0].name

        await self._start(work)

    async def amend(self, name: str, amendment: Amendment) -> None:
        async def work() -> None:
            # a library step becomes a file of the job's own, which an undo would take out of it
            self.undos = []
            with self.inspected.inspecting(self.saved, self.setup) as inspection:
                result = await amend_step(self.saved, name, inspection, amendment)
            if result.draft_path:
                raise _not_done(f"The code of {name} is as it was.", result)

        await self._start(work)

    async def follow(self, line: int) -> None:
        async def work() -> None:
            assert self.saved.path
            self.trace = None
            self.activity.say("tracing")
            path, most = self.saved.path, commands.TRACE_CALLS
            self.trace = await commands.trace(path, self.setup, line, most)

        await self._start(work)

    async def apply(self, out: Path) -> None:
        async def work() -> None:
            self.application = application = JobApplication(out, self.mark)
            self.activity.say("applying")
            await application.run(self.saved, self.setup, self.activity.changed)

        await self._start(work)

    async def close(self) -> None:
        await self.activity.stop()
        self.inspected.close()

    async def _start(self, work: Work | None, first: Callable[[], None] = lambda: None) -> None:
        """`first` is done before this returns. The user may interrupt only what follows `work`."""

        async def whole() -> None:
            with confined(folder.inside):
                if work:
                    await self._alone(work)
                self.activity.give_way()
                if self.job and not self.inspected.whole:
                    await self._check(self.job)

        def begin() -> Work:
            if changed := self.changed_file:
                raise InputError(f"{changed} has changed on disk. Open the job again.")
            # a folder of data may have been given a link since
            self._load()
            with confined(folder.inside):
                first()
            self._load()
            self._latest_work = work
            return whole

        await self.activity.start(begin)

    async def _alone(self, work: Work) -> None:
        """Work that fails may have changed the job all the same, which is then checked."""
        try:
            await work()
            self._latest_work = None
        except OpwrightError as error:
            message = _FOR_A_TERMINAL.sub("", str(error))
            self.activity.ending = Ending(message, is_the_models=isinstance(error, ModelError))
        finally:
            self._load()

    async def _check(self, job: SavedJob) -> None:
        def at_step(name: str) -> None:
            self.at_step = name
            self.activity.changed()

        try:
            await self.inspected.check(job, self.setup, self._model.description, at_step)
        finally:
            self.at_step = ""

    def _load(self) -> None:
        if not files.exists(self.path):
            return
        job = files.read(self.path)
        assert job.path
        read = [self.data, *files.side_files(job)]
        # they may have been written to while the page was at work
        has_new_rows = any(self._stamps[p] != stamp(p) for p in read if p in self._stamps)
        self.inspected.forget_changed(None if has_new_rows else self.job, job)
        if has_new_rows or job != self.job:
            self.job, self.trace = job, None
        used = [job.path, *read, *files.code_files(job)]
        # a folder's own stamp changes with whatever is written beside its data
        self._stamps = {path: stamp(path) for path in used if not path.is_dir()}

    def _hear(self, event: Event) -> None:
        if not self.activity.is_exclusive:
            return
        # a plan saves each step as it is finished. What is wrong with the file is said at the end
        with suppress(InputError):
            self._load()
        self.activity.say(event.stage if isinstance(event, StepStarted) else "")


def _not_done(what: str, result: Result) -> OpwrightError:
    kept = f"The best draft is in {result.draft_path}." if result.draft_path else ""
    return OpwrightError(f"{what} {result.error or result.proof}\n{kept}".strip())
