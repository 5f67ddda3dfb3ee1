"""A job on its data, for the commands that look at it a step at a time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, replace
from typing import TypeVar

from opwright.authoring.goal import Attainment, Goal
from opwright.authoring.session import Session
from opwright.blocking import in_stoppable_thread
from opwright.commands.setup import Setup, can_be_reread, path_of, saved_session
from opwright.errors import InputError
from opwright.models.activity import listener, listening
from opwright.models.log import logging_to
from opwright.models.usage import Usage
from opwright.pipelines.job import JobStep, SavedJob
from opwright.pipelines.kept_answers import StepAnswers
from opwright.pipelines.own_words import own_words, unread_by
from opwright.pipelines.results import StepInput, StepResult
from opwright.pipelines.running import Results, StepRunner, passing_runner, table_files
from opwright.pipelines.wanted import Standing, Wanted
from opwright.runner.job import Settings
from opwright.runner.summary import ApplyError
from opwright.sandbox.worker import Program
from opwright.text import cut

T = TypeVar("T")
# what a step that calls a model is tried on, unless its whole result is at hand
MODEL_ROWS = 20


@dataclass
class Inspection:
    setup: Setup
    runner: StepRunner
    # None where there are only examples to go by
    data: StepInput | None
    # every one that it has made, for the tokens
    sessions: list[Session] = field(default_factory=list)
    other_usage: Usage = field(default_factory=Usage)

    @property
    def usage(self) -> Usage:
        own = self.runner.usage + self.other_usage
        return sum((session.context.usage for session in self.sessions), own)

    async def results(self, job: SavedJob) -> Results:
        data = self.required_data()
        return await self.off_loop(lambda: self.runner.run(job, data))

    async def result(self, job: SavedJob, step: JobStep, earlier: Results) -> StepResult:
        rows = self.input_of(job, step, earlier)
        return await self.off_loop(lambda: self.runner.step(step, rows, earlier))

    async def standing(self, job: SavedJob, wanted: Wanted) -> Standing:
        return await self.off_loop(lambda: wanted.standing(job, self.runner, self.data))

    async def off_loop(self, work: Callable[[], T]) -> T:
        return await in_stoppable_thread(self.runner.cancel, work)

    def fall_back_on(self, wanted: Wanted) -> None:
        """With no data, the inputs of the whole job's examples stand in."""
        inputs = [row for example in wanted.examples for row in example.rows]
        if inputs and not self.data and not wanted.expected:
            self.data = self.runner.open(inputs)

    def required_data(self) -> StepInput:
        if not self.data:
            raise InputError("There are no rows to run the job on. Give them with --data.")
        return self.data

    def input_of(self, job: SavedJob, step: JobStep, earlier: Results) -> StepInput:
        return self.runner.input_of(job, step, self.required_data(), earlier)

    def setup_for(self, step: JobStep, rows: StepInput | None, earlier: Results) -> Setup:
        """As if the step were an operator by itself, given the rows that reach it."""
        files = step.files | table_files(step, earlier)
        data = rows.data if rows else None
        words = own_words(step, rows, earlier, unread_by(step, self.setup, self.data))
        answers = StepAnswers(lambda: self.runner.answers_folder(step, rows, earlier))
        setup = replace(self.setup, data=data, own_words=words, kept_answers=answers)
        return replace(setup, examples=None, options=step.options, files={**files})

    def session_for(self, step: JobStep, setup: Setup, **asked: object) -> Session:
        if step.is_library and step.target:
            asked["target"] = step.target
        setup = setup.with_arguments_of(step.saved)
        session = saved_session(step.saved, setup, bool(asked.get("need_debug")), **asked)
        self.sessions.append(session)
        return session

    def getting_through(self, job: SavedJob, step: JobStep, earlier: Results) -> Goal:
        """The goal that the step fails on none of the rows that reach it."""

        async def goal(program: Program) -> Attainment:
            try:
                result = await self.result(job, step.with_code(program.source), earlier)
            except (ApplyError, InputError) as error:
                return Attainment(fault=cut(str(error), 2000))
            return Attainment(fault=result.failures())

        return goal


@contextmanager
def inspecting(job: SavedJob, setup: Setup) -> Iterator[Inspection]:
    """On the data of `setup`, or else on the job's own."""
    data, setup = job.own_data if setup.data is None else setup.data, job.with_privacy(setup)
    if data is not None and not can_be_reread(data):
        raise InputError("A job's data is read more than once, so give a file or a list.")
    outer, said = listener.get(), set[str]()

    def once(text: str) -> None:
        # each step's session would say again where the rows go
        if text not in said:
            said.add(text)
            outer.notice(text)

    with (
        passing_runner(settings_of(setup), MODEL_ROWS) as runner,
        listening(replace(outer, notice=once)),
        logging_to(path_of(setup.log)),
    ):
        # the log is open already, and a report is of one operator
        own = replace(setup, log=None, report=None)
        yield Inspection(own, runner, None if data is None else runner.open(job.to_read(data)))


def settings_of(setup: Setup) -> Settings:
    """The model and the limits. Rows that fail do not stop the run, since they are to be seen."""
    shared = {f.name for f in fields(Settings)} & {f.name for f in fields(Setup)}
    given = {name: getattr(setup, name) for name in shared - {"options", "files"}}
    # the writer's options, such as its price or its headers, are not the row model's
    given |= {"model_options": {}} if setup.names_a_row_model() else {}
    return Settings(**given, keep_going=True, require_fields=True)
