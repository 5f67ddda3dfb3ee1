"""`fix`: the loop of `write`, begun from a saved operator and the rows that it fails."""

import os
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
from opwright.commands.setup import Setup, new_session, require_distinct, running
from opwright.data.examples import read_examples
from opwright.errors import InputError
from opwright.storage import StrPath, home, require_operator_path, write_atomically
from opwright.store.notes import notes_of, save_operator
from opwright.store.saved import SavedOperator, notes_path, open_operator
from opwright.target import bounded_target
from opwright.text import digest, show


@dataclass(frozen=True)
class Fixed:
    result: Result
    before: str
    # None when nothing was written, and when nothing was replaced
    saved_as: Path | None = None
    backup: Path | None = None


async def fix(
    operator: StrPath, setup: Setup, feedback: str, out: StrPath | None, max_debug_rounds: int
) -> Fixed:
    saved, feedback = open_operator(operator), feedback.strip()
    if not (destination := Path(out) if out else saved.path):
        raise InputError(f"{operator} is a library operator. Give --out FILE.py for the new one.")
    setup = setup.with_arguments_of(saved)
    session = _session_for(saved, setup, destination, max_debug_rounds)
    if feedback and not session.request.target:
        session.change(target=_own_account(saved.source, setup))
    bounded_target(with_feedback(session.request.target, feedback))
    failing = FailingRows(operator, saved, setup)

    def changed() -> bool:
        return session.draft.code != saved.source

    try:
        async with running(session, setup):
            await _repair(session, failing, feedback)
        if session.passed:
            cases = await failing.cases_to_save(session)
    except BaseException as error:
        if changed():
            keep_after(error, session)
        raise
    result, earlier = result_of(session), notes_of(saved)
    if not result.success:
        result.draft_path = keep_draft(session) if changed() else None
        return Fixed(result, saved.source)
    notes = session.notes().model_copy(update={"regressions": cases})
    if not (changed() or out or notes.examples != earlier.examples):
        return Fixed(result, saved.source)
    if feedback:
        result.warnings.append(
            "Only an example can prove that the change is the one you asked for."
        )
    backup = _back_up(destination)
    save_operator(destination, result.operator_code, notes)
    return Fixed(result, saved.source, destination, backup)


async def _repair(session: Session, failing: FailingRows, feedback: str) -> None:
    """A check only samples the data, so a draft that passes must then get through all of it."""
    await failing.begin(session)
    await session.match()
    await session.check()
    if feedback:
        await session.revise(feedback)
        if session.repairs.repeated:
            session.reject(f"This change is still to be made: {feedback}", proved=True)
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
    if isinstance(setup.data, os.PathLike) and os.fspath(setup.data) == "-":
        raise InputError("fix reads its data twice, so give a file, not standard input.")
    notes = notes_of(saved)
    added = [example for example in read_examples(setup.examples) if example not in notes.examples]
    session = new_session(
        setup,
        may_download=True,
        target=notes.target,
        examples=notes.examples + added,
        regressions=notes.regressions,
        language=notes.language,
        category=notes.category,
        max_debug_rounds=rounds,
        output_path=str(destination),
    )
    # --data may be a rejects file, which is not what it was written on
    session.context = replace(session.context, data_path=notes.data)
    session.edit(saved.source)
    return session


def _own_account(source: str, setup: Setup) -> str:
    """Feedback needs a request to join, and one that allows what the code already does."""
    names = fields_read(source, setup.options).names
    return described_in(source) + (f" It works on {show(names, 1000)}." if names else "")


def _back_up(path: Path) -> Path | None:
    if not path.exists():
        return None
    content = path.read_bytes()
    backup = home() / "drafts" / f"{path.stem}-{digest(content)[:8]}.before.py"
    write_atomically(backup, content)
    return backup
