"""Saves what the person finishes with, and says how to use it."""

import os
import re
import shlex
from pathlib import Path

from opwright.code.wrapping import class_name
from opwright.errors import InputError
from opwright.stages.execute import save
from opwright.storage import require_operator_path
from opwright.store.saved import notes_path
from opwright.text import count
from opwright.workflows.interactive.session import Session, amend
from opwright.workflows.run import Run, work_of


async def may_replace(session: Session, run: Run) -> bool:
    """A model can misread the person, and that must not cost them a file."""
    out = run.state.output_path
    return not (out and Path(out).exists()) or await session.terminal.confirm(f"Replace {out}?")


async def finish(session: Session, run: Run) -> str:
    context = work_of(run).context
    if not (out := run.state.output_path or await _ask_for_name(session)):
        return "no file was written"
    save(run.state.model_copy(update={"output_path": out}), context)
    amend(run, output_path=out)
    state, say = run.state, session.screen.say
    examples = f" and {count(len(state.examples), 'example')}" * bool(state.examples)
    say(f"{out}, and the request{examples} to {notes_path(Path(out))}.", "\nWrote ", "bold green")
    say(state.proof, f"Verdict: {state.verdict}. ")
    file, data = shlex.quote(out), shlex.quote(str(context.data_path or "DATA.jsonl"))
    say(f"opwright apply {file} --data {data} --out result.jsonl", "On all the rows:  ")
    say(f"opwright check {file} --data {data}", "To check again:   ")
    say(f"opwright.apply({out!r}, rows)\n", "In Python:        ")
    return out


async def _ask_for_name(session: Session) -> str:
    name = re.sub(r"(?<=.)(?=[A-Z])", "_", class_name(session.goal)).lower() + ".py"
    while name := await session.terminal.ask("Save it as (empty for no file): ", name):
        path = Path(os.path.expanduser(name))  # noqa: PTH111 (Path's raises for an unknown ~user)
        try:
            require_operator_path(path)
            if taken := [file for file in (path, notes_path(path)) if file.exists()]:
                raise InputError(f"{taken[0]} exists. Choose another name.")
        except (InputError, OSError) as error:
            session.screen.say(str(error))
        else:
            return str(path)
    return ""
