"""`fix`: the loop of `write`, begun from a saved operator and the rows that it fails."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from opwright.authoring import loop
from opwright.authoring.answering import add_to_saved
from opwright.authoring.answers import answers_in
from opwright.authoring.draft import Draft
from opwright.authoring.keeping import draft_path, keep_after, keep_draft, tell_after
from opwright.authoring.request import with_feedback
from opwright.authoring.result import Result, result_of
from opwright.authoring.session import Session
from opwright.code.fields import fields_read
from opwright.code.wrapping import described_in
from opwright.commands.failing_rows import FailingRows
from opwright.commands.setup import (
    Setup,
    can_be_reread,
    require_distinct,
    restore_answers,
    running,
    saved_session,
)
from opwright.data.examples import SetAside, read_answers
from opwright.data.files import DataFile
from opwright.errors import InputError
from opwright.operators.contract import Row
from opwright.runner.rejects import is_rejects_file
from opwright.storage import StrPath, require_operator_path
from opwright.store.notes import back_up, notes_of, save_notes, save_operator
from opwright.store.saved import SavedOperator, notes_path, open_operator
from opwright.target import bounded_target
from opwright.text import show

_ANSWER_FIELDS = ("examples", "set_aside", "lines", "data", "private")


@dataclass(frozen=True)
class Fixed:
    result: Result
    before: str
    # None when nothing was written, and when nothing was replaced
    saved_as: Path | None = None
    backup: Path | None = None


@dataclass(frozen=True)
class _Leftovers:
    """What must outlast a repair that fails: its best draft, and the answers that it was given."""

    session: Session
    # the draft that holds the saved code
    original: Draft
    saved: SavedOperator
    was_answered: bool
    # otherwise the answers go with the draft
    about_saved: bool

    @property
    def has_answers(self) -> bool:
        # until a check has seen them, the command may yet be refused
        if not self.was_answered or self.session.history.answers.new:
            return False
        return answers_in(self.session.notes(self.original)) != answers_in(notes_of(self.saved))

    @property
    def need_a_draft(self) -> bool:
        is_changed = self.session.draft.code != self.saved.source
        return is_changed or (self.has_answers and not self.about_saved)

    def keep_answers(self) -> str:
        """Says where they are."""
        if not self.about_saved or not (path := self.saved.path):
            return "The new examples are kept only with the draft. Give that to `fix` to go on."
        new = self.session.notes(self.original)
        answers = {name: getattr(new, name) for name in _ANSWER_FIELDS}
        save_notes(path, self.saved.source, notes_of(self.saved).model_copy(update=answers))
        return (
            f"The code is as it was, but the new examples are saved in {notes_path(path)}. "
            "Every later `check` and `fix` holds it to them."
        )


async def fix(
    operator: StrPath,
    setup: Setup,
    feedback: str,
    out: StrPath | None,
    max_debug_rounds: int,
    set_aside: Sequence[Row] = (),
    is_step: bool = False,
) -> Fixed:
    """With `is_step`, the setup's arguments are those that the operator's job always gives it."""
    saved, feedback = open_operator(operator), feedback.strip()
    if not (destination := Path(out) if out else saved.path):
        raise InputError(f"{operator} is a library operator. Give --out FILE.py for the new one.")
    setup = setup.with_arguments_of(saved)
    session = _session_for(saved, setup, destination, max_debug_rounds)
    await restore_answers(session, saved)
    answers = [*read_answers(setup.examples), *map(SetAside, set_aside)]
    await add_to_saved(session, answers)
    if feedback and not session.request.target:
        session.change(target=_own_account(saved.source, setup))
    bounded_target(with_feedback(session.request.target, feedback))
    failing = FailingRows(operator, saved, setup)

    # answers that are meant for a copy, or for other arguments, say nothing of the saved operator
    about_saved = not out and (is_step or _has_saved_arguments(session, saved))
    leftovers = _Leftovers(session, session.draft, saved, bool(answers), about_saved)
    try:
        async with running(session, setup):
            await repair_on(session, failing, feedback)
            diff = await session.diff(saved.source) if session.passed else None
        if session.passed:
            cases = await failing.cases_to_save(session)
    except BaseException as error:
        if leftovers.need_a_draft:
            keep_after(error, session)
        if leftovers.has_answers:
            tell_after(error, leftovers.keep_answers())
        raise
    result = result_of(session)
    result.diff = diff
    if not result.success:
        result.draft_path = keep_draft(session) if leftovers.need_a_draft else None
        if leftovers.has_answers:
            result.warnings.append(leftovers.keep_answers())
        return Fixed(result, saved.source)
    notes = session.notes().model_copy(update={"regressions": cases})
    answered = answers_in(notes) != answers_in(notes_of(saved))
    if not (session.draft.code != saved.source or out or answered):
        return Fixed(result, saved.source)
    if feedback:
        result.warnings.append(
            "Only an example can prove that the change is the one you asked for."
        )
    backup = back_up(destination)
    save_operator(destination, result.operator_code, notes)
    return Fixed(result, saved.source, destination, backup)


async def repair_on(session: Session, failing: FailingRows, feedback: str) -> None:
    """A check only samples the data, so a draft that passes must then get through all of it."""
    await failing.begin(session)
    await session.match()
    await session.check()
    if feedback:
        await loop.revise_until_it_passes(session, feedback)
    else:
        await loop.repair_until_it_passes(session)
    while session.passed and (fault := await failing.fault_in_data(session)):
        session.reject(fault, proved=True)
        await loop.repair_until_it_passes(session)


def _session_for(saved: SavedOperator, setup: Setup, destination: Path, rounds: int) -> Session:
    require_operator_path(destination)
    if rounds < 1:
        raise InputError("A fix needs at least one round. Raise --max-debug-rounds.")
    draft = draft_path(destination)
    require_distinct(setup, [destination, notes_path(destination), draft, notes_path(draft)])
    # only the new operator may replace the old one
    require_distinct(setup, [], saved.path)
    if setup.data is not None and not can_be_reread(setup.data):
        raise InputError("fix reads its data twice, so give a file, not standard input.")
    session = saved_session(
        saved, setup, may_download=True, max_debug_rounds=rounds, output_path=str(destination)
    )
    # --data may be a rejects file, which is not what it was written on
    given = session.context.data_path
    if saved.data_path or (given and is_rejects_file(DataFile(given))):
        session.context = replace(session.context, data_path=saved.data_path)
    return session


def _has_saved_arguments(session: Session, saved: SavedOperator) -> bool:
    files = {name: path.resolve() for name, path in session.request.files.items()}
    return (session.request.options, files) == (saved.options, saved.file_paths)


def _own_account(source: str, setup: Setup) -> str:
    """Feedback needs a request to join, and one that allows what the code already does."""
    names = fields_read(source, setup.options).names
    return described_in(source) + (f" It works on {show(names, 1000)}." if names else "")
