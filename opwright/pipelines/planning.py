"""`plan`: a request becomes a job. Each step is saved as soon as it works."""

from dataclasses import dataclass, replace
from pathlib import Path

from opwright.authoring.keeping import keep_draft, tell_after
from opwright.authoring.result import Result, result_of
from opwright.blocking import in_daemon_thread
from opwright.commands.setup import Setup, new_session, path_of, require_distinct
from opwright.data.readers import Data
from opwright.data.sampling import choose_sample
from opwright.data.sources import load_sample
from opwright.errors import InputError
from opwright.models.activity import listener
from opwright.operators.side_tables import reading_options_of
from opwright.pipelines.assembling import on_data
from opwright.pipelines.checking import Given, check_job, check_step, given_for
from opwright.pipelines.draft_inputs import (
    Inputs,
    inputs_of,
    note_inputs,
    was_planned_with,
    without_inputs,
)
from opwright.pipelines.inspection import Inspection, inspecting
from opwright.pipelines.job import DATA, JobStep, SavedJob
from opwright.pipelines.job_file import read_fields, read_job
from opwright.pipelines.outlining import Table, outline
from opwright.pipelines.repairing import repair_whole
from opwright.pipelines.running import Results
from opwright.pipelines.saving import (
    STEPS_FOLDER,
    delete_step_file,
    replace_job_file,
    require_job_path,
    require_nameable,
    save_job,
    save_step,
)
from opwright.pipelines.step_writing import write_step
from opwright.sandbox.preflight import require_sandbox
from opwright.sandbox.side_tables import is_table, side_table
from opwright.storage import is_file
from opwright.store.notes import notes_of
from opwright.target import require_target
from opwright.text import count, cut, encodable, first_line

MAX_REQUEST_CHARACTERS = 20_000


@dataclass(frozen=True)
class Wishes:
    target: str
    out: Path
    expect: Data | None = None
    ordered: bool = False
    language: str = "en"
    max_debug_rounds: int = 3
    # the draft itself was chosen, so its own tables serve
    takes_the_draft: bool = False


def draft_of(out: Path) -> Path:
    """Where a job is until all of it works. `plan` goes on from there."""
    return out.with_name(f"{out.stem}.draft{out.suffix}")


async def plan(wishes: Wishes, setup: Setup) -> Result:
    job = _new_job(wishes, setup)
    draft = draft_of(require_job_path(wishes.out))
    inputs = inputs_of(job, setup, wishes.language, draft)
    job = _with_draft(job, draft, None if wishes.takes_the_draft else inputs)
    given = given_for(job, setup, wishes.expect, wishes.ordered)
    await require_sandbox()
    with inspecting(job, setup) as inspection:
        planner = _Planner(wishes, setup, inspection, given)
        try:
            job, known = await planner.finish(await planner.begin(job, draft, inputs))
            result = await check_job(job, inspection, given, known=known)
        except BaseException as error:
            if is_file(draft):
                tell_after(
                    error, f"The finished steps are in {draft}. Run the same command to go on."
                )
            raise
    if result.verdict in ("failed", "untested"):
        result.draft_path = str(draft)
        result.next_step += f" Edit {draft} or its steps, and run the same command to go on."
        result.next_step = result.next_step.strip()
    else:
        replace_job_file(wishes.out, without_inputs(draft))
        draft.unlink()
        result.of(wishes.out)
    return result


def _with_draft(job: SavedJob, draft: Path, inputs: Inputs | None) -> SavedJob:
    """With the draft's steps, if they were made for this request and these inputs."""
    # unchecked, since a table that it names may have gone
    fields = read_fields(draft)[0] if is_file(draft) else None
    if not isinstance(fields, dict) or fields.get("target") != job.target:
        return job
    job = replace(job, private=bool(fields.get("private")))
    if inputs and not was_planned_with(draft, inputs):
        listener.get().notice(f"{draft} was planned with other inputs, so the plan starts afresh.")
        return job
    earlier = read_job(draft)
    return replace(job, steps=earlier.steps, outputs=earlier.outputs)


class _Planner:
    def __init__(self, wishes: Wishes, setup: Setup, inspection: Inspection, given: Given) -> None:
        self._wishes, self._setup, self._inspection, self._given = wishes, setup, inspection, given
        expected = given.wanted.expected
        self._wanted_rows = expected.first_rows if expected else []
        self._steps_folder = wishes.out.parent / STEPS_FOLDER
        self._there_already = set(self._steps_folder.glob("*.py"))

    async def begin(self, job: SavedJob, draft: Path, inputs: Inputs) -> SavedJob:
        """A job that has steps already is the draft of this very request and these inputs."""
        session = new_session(self._inspection.setup, True, language=self._wishes.language)
        self._inspection.sessions.append(session)
        job = replace(job, private=session.context.chat.private)
        if job.steps:
            listener.get().notice(f"Going on from {draft}. Delete it to plan afresh.")
            return save_job(replace(job, path=draft))
        tables = await in_daemon_thread(self._tables)

        async def ask() -> str:
            nonlocal job
            language, chat = session.request.language, session.context.chat
            job = await outline(job, tables, self._wanted_rows, language, chat)
            return ", ".join(step.name for step in job.steps)

        await session.timeline.step("plan", ask)
        steps = [self._with_arguments(step) for step in job.steps]
        job = save_job(replace(job, steps=steps), draft)
        note_inputs(draft, inputs)
        return job

    async def finish(self, job: SavedJob) -> tuple[SavedJob, dict[str, Result]]:
        """The job as far as it works, and the result of each step that has not changed since."""
        earlier, known = Results(), dict[str, Result]()
        for number, name in enumerate([step.name for step in job.steps], 1):
            does = cut(first_line(job.step(name).description), 200)
            listener.get().notice(f"\nStep {number} of {len(job.steps)}, {name}: {does}")
            job, known[name] = await self._settled(job, job.step(name), earlier)
            if known[name].verdict in ("failed", "untested"):
                return job, known
            earlier[name] = await self._inspection.result(job, job.step(name), earlier)
            counts = earlier[name].counts
            listener.get().notice(
                f"{name}: {count(counts.rows_in, 'row')} in, {counts.rows_out:,} out"
            )
        rounds = self._wishes.max_debug_rounds
        repaired, _ = await repair_whole(job, self._inspection, self._given.wanted, rounds)
        for old, new in zip(job.steps, repaired.steps, strict=True):
            if new.saved.source != old.saved.source:
                job, known = self._with_repaired(job, new), {}
        return job, known

    async def _settled(
        self, job: SavedJob, step: JobStep, earlier: Results
    ) -> tuple[SavedJob, Result]:
        inspection = self._inspection
        if step.operator:
            result = await check_step(job, step, inspection, earlier)
            if result.verdict != "failed" or not step.target:
                return job, result
            listener.get().notice(f"{step.use} does not do it, so the step is written.")
            step = self._with_arguments(replace(step, use="", operator=None, options={}))
        rows = inspection.input_of(job, step, earlier)
        if rows.result and rows.is_empty_result:
            error = f"No row reaches it: {rows.result.step.name} gives none."
            return job, Result(verdict="failed", proof="It cannot be written.", error=error)
        session = await write_step(
            job,
            step,
            inspection,
            earlier,
            language=self._wishes.language,
            max_debug_rounds=self._wishes.max_debug_rounds,
            wanted=self._wanted_rows if step.name == job.steps[-1].name else [],
        )
        result = result_of(session)
        if result.verdict == "failed":
            if kept := keep_draft(session):
                result.warnings.append(f"Its best draft is in {kept}.")
            return save_job(job.with_step(step)), result
        assert job.path
        notes = session.notes().model_copy(update={"options": {}})
        written = save_step(job.path, step.with_code(session.draft.code), notes)
        # its notes hold the request from now on
        return save_job(job.with_step(replace(written, target=""))), result

    def _with_repaired(self, job: SavedJob, step: JobStep) -> SavedJob:
        assert job.path
        notes = notes_of(step.saved).model_copy(update={"target": step.description})
        old = Path(step.use)
        job = save_job(job.with_step(replace(save_step(job.path, step, notes), target="")))
        is_ours = old.parent == self._steps_folder and old not in self._there_already
        if is_ours and all(other.use != old for other in job.steps):
            delete_step_file(old)
        return job

    def _tables(self) -> list[Table]:
        setup, given = self._setup, self._inspection.required_data()
        records = given.rows if given.can_be_reread else None
        tables = [Table(DATA, load_sample(given.data, []), records, path_of(given.data))]
        for name, path in setup.files.items():
            table = side_table(name, Path(path), setup.options)
            tables.append(Table(name, choose_sample(table.records()), table.records, Path(path)))
        return tables

    def _with_arguments(self, step: JobStep) -> JobStep:
        """Options that say how a side table is read go to each step that has the table."""
        options = dict(step.options)
        for name, path in self._setup.files.items():
            for option in reading_options_of([name]) & self._setup.options.keys():
                for own in (key for key, file in step.files.items() if file.samefile(path)):
                    options[own + option.removeprefix(name)] = self._setup.options[option]
                if isinstance(step.reads, Path) and step.reads.samefile(path):
                    raise InputError(
                        f"The plan starts a step from {path}, which cannot take --set {option}. "
                        "Save that table as a plain CSV file, and give that."
                    )
        return replace(step, options=options)


def _new_job(wishes: Wishes, setup: Setup) -> SavedJob:
    target = encodable(wishes.target).strip()
    if len(target) > MAX_REQUEST_CHARACTERS:
        raise InputError(
            f"The request is over {MAX_REQUEST_CHARACTERS:,} characters. Shorten it, or make "
            "several jobs of it."
        )
    require_target(target)
    if setup.data is None:
        raise InputError("A job is planned on real rows. Give them with --data.")
    for name, path in setup.files.items():
        if name == DATA or not is_table(Path(path)):
            raise InputError(f"--file {name} must be a data file, under a name other than {DATA}.")
        require_nameable(wishes.out, Path(path))
    if unknown := sorted(setup.options.keys() - reading_options_of(setup.files)):
        raise InputError(
            f"A plan has no options yet, so --set {unknown[0]} means nothing. Put the value in "
            "the request. --set only says how a side table is read, as in --set NAME_sheet=Q1."
        )
    require_distinct(replace(setup, examples=wishes.expect), [wishes.out, draft_of(wishes.out)])
    job = on_data(SavedJob([], target=target), setup.data)
    expect = path_of(wishes.expect) if job.data else None
    given = given_for(job, setup, None, False).wanted.examples
    examples = [example.model_dump() for example in given]
    return replace(job, expect=expect, ordered=bool(expect) and wishes.ordered, examples=examples)
