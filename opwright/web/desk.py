"""One operator that is open on the page: its session, and what the user can have done to it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from opwright.authoring import loop
from opwright.authoring.answers import answers_in, as_fields, key_of
from opwright.authoring.draft import Draft
from opwright.authoring.events import Event, StepStarted
from opwright.authoring.session import Session
from opwright.blocking import in_daemon_thread
from opwright.commands.failing_rows import FailingRows
from opwright.commands.fix import repair_on
from opwright.commands.setup import Setup, path_of, running
from opwright.data.examples import Answer
from opwright.errors import InputError
from opwright.models.log import logging_to
from opwright.operators.contract import Row
from opwright.store.saved import open_operator
from opwright.web.activity import Activity, Work
from opwright.web.answer_study import note_line, study_new_answers
from opwright.web.applying import Application
from opwright.web.dataset import Dataset
from opwright.web.findings import Findings
from opwright.web.looking import look, review_all, with_latest
from opwright.web.operator_files import OperatorFiles


class Desk:
    """Each verb returns once its work has begun. `activity` then says how it goes."""

    def __init__(
        self, session: Session, setup: Setup, dataset: Dataset, files: OperatorFiles
    ) -> None:
        self.session, self.dataset, self.files = session, dataset, files
        self.activity = Activity()
        self.findings: Findings | None = None
        self.application: Application | None = None
        # how many of the session's steps came before the latest work
        self.earlier_steps = 0
        # what was typed to ask for it, if it was written on the page
        self.asked_with: dict[str, str] = {}
        self._setup = setup
        self._latest_work: Work | None = None
        session.timeline.listeners.append(self._hear)

    @property
    def changed_file(self) -> Path | None:
        """One that something else has written to, so that what is on show no longer holds."""
        return self.dataset.path if self.dataset.has_changed else self.files.changed_by_others

    @property
    def is_saved(self) -> bool:
        """Whether the operator's file holds the draft on show."""
        return self.findings is not None and self.findings.draft.code == self.files.code

    @property
    def can_try_again(self) -> bool:
        return self._latest_work is not None

    async def try_again(self) -> None:
        """The work that was stopped, or that failed."""
        await self._start(self._latest_work)

    async def write(self) -> None:
        await self._start(partial(loop.run, self.session))

    async def check(self) -> None:
        async def work() -> None:
            await self.session.match()
            await self.session.check()

        await self._start(work)

    async def answer(
        self, answer: Answer, line: int, withdrawn: list[Answer], is_right: bool
    ) -> None:
        """An answer that confirms a row needs no repair, so the next question comes at once."""

        def record() -> None:
            self._withdraw(withdrawn)
            self.session.answer(answer)
            note_line(self.session, self.dataset, answer, line)
            self.files.keep_answers()
            if self.findings:
                self.findings.drop_question(answer.input)

        await self._start(None if is_right else self._repair_until_it_passes, first=record)

    async def forget(self, answer: Answer) -> None:
        def record() -> None:
            self._withdraw([answer])
            self.files.keep_answers()
            if self.findings:
                self.findings.reviewed = ""

        await self._start(self._check_draft, first=record)

    async def revise(self, wish: str, rows: Sequence[Row] = ()) -> None:
        async def work() -> None:
            session = self.session
            target, number = session.request.target, session.draft.number
            self._allow_repairs()
            try:
                await loop.revise_until_it_passes(session, wish, rows)
            finally:
                # a change that never reached the code is no part of what the code was asked for
                if session.draft.number == number and not session.draft.check:
                    session.change(target=target)
                else:
                    self._latest_work = self._repair_until_it_passes

        await self._start(work)

    async def repair(self) -> None:
        """At least one round, whatever the settings."""

        async def work() -> None:
            self._allow_repairs()
            await self.session.check()
            if not self.session.passed:
                await self.session.repair()
                await loop.repair_until_it_passes(self.session)

        await self._start(work)

    async def repair_on_rejects(self, rejects: Path) -> None:
        async def work() -> None:
            session, path, setup = self.session, self.files.path, self._setup
            # all the data proves more than its rejects, unless every row costs a model call
            if self.findings and self.findings.calls_model:
                setup = replace(setup, data=rejects)
            failing = await in_daemon_thread(FailingRows, path, open_operator(path), setup)
            self._allow_repairs()
            await repair_on(session, failing, feedback="")
            if session.passed:
                session.change(regressions=await failing.cases_to_save(session))
                await session.check()

        await self._start(work)

    async def edit(self, code: str) -> None:
        async def work() -> None:
            self.session.edit(code)
            await self.session.inject()
            await self.session.check()

        await self._start(work)

    async def go_back(self, draft: Draft) -> None:
        await self._start(self._check_draft, first=partial(self.session.choose, draft, only=True))

    async def look_again(self) -> None:
        """Also where that takes model calls."""

        async def work() -> None:
            await self.session.check()
            if (findings := self._show()).calls_model:
                await review_all(self.session, findings, self.activity)

        await self._start(work)

    async def apply(self, out: Path, resume: bool) -> None:
        async def work() -> None:
            # it goes on by resuming
            self._latest_work = None
            self.application = application = Application(out, self.files.code)
            self.activity.say("applying")
            changed = self.activity.changed
            await application.run(self.files.path, self.dataset, self._setup, resume, changed)

        await self._start(work)

    async def _start(self, work: Work | None, first: Callable[[], None] = lambda: None) -> None:
        """`first` is done before this returns. The user may interrupt only what follows `work`."""

        async def whole() -> None:
            if not work:
                self.activity.give_way()
            await self._complete_answers()
            if work:
                await self._alone(work)
            self._latest_work = None
            self.activity.give_way()
            # each check of such an operator is paid for, so one follows the last answer
            if not work and self.findings and self.findings.calls_model and self.findings.questions:
                return
            with logging_to(path_of(self._setup.log)):
                await look(self.session, self._show, self.activity)

        def begin() -> Work:
            if changed := self.changed_file:
                raise InputError(f"{changed} has changed on disk. Open the operator again.")
            first()
            self._latest_work = work
            self.earlier_steps = len(self.session.timeline.steps)
            return whole

        await self.activity.start(begin)

    def _withdraw(self, answers: list[Answer]) -> None:
        """By their keys, since one may have been completed after the user chose it."""
        keys, given = set(map(key_of, answers)), answers_in(self.session.request)
        self.session.change(**as_fields([each for each in given if key_of(each) not in keys]))

    async def _complete_answers(self) -> None:
        """They were saved at once, but only a run tells all that has to be saved with them."""
        if not self.session.history.answers.new:
            return
        try:
            await study_new_answers(self.session, self.dataset)
        finally:
            if not self.files.changed_by_others:
                self.files.keep_answers()

    async def _alone(self, work: Work) -> None:
        try:
            async with running(self.session, self._setup):
                await work()
        finally:
            if self.session.has_draft:
                self._show()

    def _show(self) -> Findings:
        """Puts the session's draft on the page and on disk."""
        self.findings = with_latest(self.findings, self.session)
        self.activity.changed()
        self.files.keep_draft()
        return self.findings

    async def _check_draft(self) -> None:
        await self.session.check()

    async def _repair_until_it_passes(self) -> None:
        self._allow_repairs()
        await loop.repair_until_it_passes(self.session)

    def _allow_repairs(self) -> None:
        """The user has asked for one, so it does not matter if debugging was off or is spent."""
        self.session.change(need_debug=True)
        self.session.repairs.rounds = 0

    def _hear(self, event: Event) -> None:
        self.activity.say(event.stage if isinstance(event, StepStarted) else "")
