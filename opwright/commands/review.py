"""`review` and `diff`: what an operator does to all the rows of the data."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from opwright.authoring.answering import add_to_saved
from opwright.authoring.answers import answers_in, joined
from opwright.authoring.draft import Draft
from opwright.authoring.keeping import keep_after, keep_draft
from opwright.authoring.result import Result, result_of
from opwright.authoring.session import Session
from opwright.authoring.steps.questions import require_number_of_questions, suiting
from opwright.checking.kinds.diff import Diff, diff
from opwright.checking.kinds.review import Review
from opwright.code.arguments import takes_argument
from opwright.commands.setup import Setup, require_distinct, restore_answers, running, saved_session
from opwright.data.examples import read_answers
from opwright.data.readers import Record, read_rows
from opwright.errors import InputError
from opwright.models.remembering import RememberingChat
from opwright.sandbox.preflight import require_sandbox
from opwright.storage import StrPath
from opwright.store.notes import back_up, save_operator
from opwright.store.saved import SavedOperator, open_operator


async def review(operator: StrPath, setup: Setup, most: int) -> Review:
    """Changes nothing."""
    require_number_of_questions(most)
    session, setup = _opened(open_operator(operator), setup, may_download=False)
    session.change(**joined(answers_in(session.request), read_answers(setup.examples)))
    # it reads the data once, so a pipe will do
    session.context = replace(session.context, records=partial(_rows, setup))
    await require_sandbox()
    async with running(session, setup):
        return await session.questions(most)


async def review_with_a_person(operator: StrPath, setup: Setup, most: int) -> Result:
    require_number_of_questions(most)
    saved = open_operator(operator)
    if not saved.path:
        raise InputError(
            f"{operator} is a library operator, which cannot keep your answers. Add --json to "
            f"list the questions, or make it yours first: opwright fix {operator} --out FILE.py"
        )
    session, setup = _opened(saved, setup, may_download=True)
    session.change(output_path=str(saved.path))
    await restore_answers(session, saved)
    await add_to_saved(session, read_answers(setup.examples))
    keeper = Keeper(session, session.draft)
    if setup.options != saved.options:
        session.warn("Your answers hold for the values of --set, which are saved with them.")
    await require_sandbox()
    try:
        async with running(session, setup):
            await session.match()
            await ask_a_person(session, keeper, most)
    except BaseException as error:
        if keeper.is_behind:
            keep_after(error, session)
        raise
    result = result_of(session)
    result.draft_path = keep_draft(session) if keeper.is_behind else None
    return result


async def ask_a_person(session: Session, keeper: "Keeper", most: int) -> None:
    """It ends with a verdict on all the answers, and that verdict's reach."""
    # prompt_toolkit is loaded only for a person
    from opwright.interactive.questioning import Questioner
    from opwright.interactive.screen import Screen
    from opwright.interactive.terminal import Terminal

    await Questioner(session, Terminal(), Screen(), keeper.keep).ask(most)
    await session.check()
    if session.passed:
        await session.questions()


class Keeper:
    """Saves each answer as it is given, and each repair once it has passed."""

    def __init__(self, session: Session, saved: Draft | None) -> None:
        """`saved` is the draft that the output path holds. Until there is one, nothing is saved."""
        self._session, self.saved, self._target = session, saved, session.request.target

    @property
    def is_behind(self) -> bool:
        if not self.saved:
            return True
        session = self._session
        return (session.draft.code, session.request.target) != (self.saved.code, self._target)

    def keep(self) -> None:
        session = self._session
        if not (out := session.request.output_path):
            return
        if session.passed and self.is_behind:
            back_up(Path(out))
            self.saved, self._target = session.draft, session.request.target
        if self.saved:
            # a sentence that no repair has followed is not true of the saved code
            notes = session.notes(self.saved).model_copy(update={"target": self._target})
            save_operator(Path(out), self.saved.code, notes)


async def compare(old: StrPath, new: StrPath, setup: Setup) -> Diff:
    """`--set` and `--file` go to whichever of the two takes them, over what it was saved with."""
    earlier = open_operator(old)
    known = replace(
        setup,
        options={k: v for k, v in setup.options.items() if takes_argument(earlier.source, k)},
        files={k: v for k, v in setup.files.items() if takes_argument(earlier.source, k)},
    )
    after, setup = _opened(open_operator(new), setup.with_privacy_of(earlier), may_download=False)
    before, _ = _opened(earlier, replace(known, data=setup.data), may_download=False)
    programs = [session.request.program(session.draft.code) for session in (before, after)]
    # where both send the same prompt, a difference would be the model's and not theirs
    model, records = RememberingChat({}, after.context.chat), _rows(setup)
    for program, name in zip(programs, (old, new), strict=True):
        records = suiting(program, records, Path(name).stem)
    await require_sandbox()
    async with running(after, setup):
        return await diff(programs[0], programs[1], after.request.limits, records, model)


def _rows(setup: Setup) -> Iterator[Record]:
    assert setup.data is not None
    return read_rows(setup.data)


def _opened(saved: SavedOperator, setup: Setup, may_download: bool) -> tuple[Session, Setup]:
    setup = setup.with_arguments_of(saved)
    if setup.data is None:
        if not saved.data():
            raise InputError("There are no rows to look through. Give them with --data.")
        setup = replace(setup, data=saved.data())
    require_distinct(setup, [], saved.path)
    session = saved_session(saved, setup, may_download)
    # next month's file does not replace the one that it was written on
    if saved.data_path:
        session.context = replace(session.context, data_path=saved.data_path)
    return session, setup
