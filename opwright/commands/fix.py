"""`fix`: the loop of `write`, begun from a saved operator and the rows that it fails."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from opwright.authoring import loop
from opwright.authoring.keeping import draft_path, keep_after, keep_draft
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
from opwright.store.notes import back_up, notes_of, save_operator
from opwright.store.saved import SavedOperator, notes_path, open_operator
from opwright.target import bounded_target
from opwright.text import show


@dataclass(frozen=True)
class Fixed:
    result: Result
    before: str
    # None when nothing was written, and when nothing was replaced
    saved_as: Path | None = None
    backup: Path | None = None


async def fix(
    operator: StrPath,
    setup: Setup,
    feedback: str,
    out: StrPath | None,
    max_debug_rounds: int,
    set_aside: Sequence[Row] = (),
) -> Fixed:
    saved, feedback = open_operator(operator), feedback.strip()
    if not (destination := Path(out) if out else saved.path):
        raise InputError(f"{operator} is a library operator. Give --out FILE.py for the new one.")
    setup = setup.with_arguments_of(saved)
    session = _session_for(saved, setup, destination, max_debug_rounds)
    await restore_answers(session, saved)
    session.take_answers([*read_answers(setup.examples), *map(SetAside, set_aside)])
    if feedback and not session.request.target:
        session.change(target=_own_account(saved.source, setup))
    bounded_target(with_feedback(session.request.target, feedback))
    failing = FailingRows(operator, saved, setup)

    def changed() -> bool:
        return session.draft.code != saved.source

    try:
        async with running(session, setup):
            await repair_on(session, failing, feedback)
            diff = await session.diff(saved.source) if session.passed else None
        if session.passed:
            cases = await failing.cases_to_save(session)
    except BaseException as error:
        if changed():
            keep_after(error, session)
        raise
    result, earlier = result_of(session), notes_of(saved)
    result.diff = diff
    if not result.success:
        result.draft_path = keep_draft(session) if changed() else None
        return Fixed(result, saved.source)
    notes = session.notes().model_copy(update={"regressions": cases})
    answered = (notes.examples, notes.set_aside) != (earlier.examples, earlier.set_aside)
    if not (changed() or out or answered):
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


def _own_account(source: str, setup: Setup) -> str:
    """Feedback needs a request to join, and one that allows what the code already does."""
    names = fields_read(source, setup.options).names
    return described_in(source) + (f" It works on {show(names, 1000)}." if names else "")
