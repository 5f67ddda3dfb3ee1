"""`check`: the verdict on an operator that exists."""

from dataclasses import replace
from pathlib import Path

from opwright.authoring.answers import answers_in, joined
from opwright.authoring.result import Result, result_of
from opwright.code.fields import fields_read
from opwright.commands.reporting import next_step, reporting
from opwright.commands.setup import Setup, require_distinct, running, saved_session
from opwright.data.examples import SetAside, read_answers
from opwright.data.sources import load_sample
from opwright.errors import InputError
from opwright.storage import StrPath
from opwright.store.notes import notes_of
from opwright.store.saved import SavedOperator, open_operator


async def check(operator: StrPath, setup: Setup, strict: bool = False) -> Result:
    """With `strict` it reviews the data, and is no success while a kind is unconfirmed."""
    saved = open_operator(operator)
    notes, setup = notes_of(saved), setup.with_arguments_of(saved)
    # examples that are given take the place of the saved ones
    kept = answers_in(notes) if setup.examples is None else [*map(SetAside, notes.set_aside)]
    answers = joined(kept, read_answers(setup.examples))
    has_no_rows = setup.data is None and (strict or not answers["examples"])
    if recalled := _data_it_was_written_on(saved, setup) if has_no_rows else None:
        setup = replace(setup, data=recalled)
    require_distinct(setup, [], saved.path)
    session = saved_session(saved, setup, may_download=False, need_debug=False, **answers)
    with reporting("check", session, setup) as about:
        about.operator = str(operator)
        async with running(session, setup):
            await session.check()
            if strict and session.passed:
                await session.questions()
        if saved.path:
            about.next_step = next_step(session, setup, str(operator))
    result = result_of(session)
    result.next_step = about.next_step
    if strict:
        result.require_all_kinds_confirmed()
    if recalled:
        result.warnings.insert(0, f"No data was given, so it ran on {recalled}, as when written.")
    elif has_no_rows and saved.stored and not result.success:
        raise _needs_data("The built-in rows cannot stand in for those that it was written on")
    return result


def _data_it_was_written_on(saved: SavedOperator, setup: Setup) -> Path | None:
    """None where the built-in rows can stand in."""
    if data := saved.data():
        return data
    if saved.data_path:
        raise _needs_data(
            f"It was written on {saved.data_path}, which is missing, hidden or outside this project"
        )
    built_in = load_sample(None, []).keys
    if any(name not in built_in for name in fields_read(saved.source, setup.options).names):
        raise _needs_data("It has no examples and no data file saved with it")
    return None


def _needs_data(cause: str) -> InputError:
    return InputError(f"{cause}. Give rows to check it on, with --data or --examples.")
