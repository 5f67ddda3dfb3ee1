"""Saves what the person finishes with, and says how to use it."""

import os
import re
import shlex
from pathlib import Path

from opwright.authoring.result import outcome_of
from opwright.authoring.session import Session
from opwright.code.naming import name_of
from opwright.errors import InputError
from opwright.interactive.screen import Screen
from opwright.interactive.terminal import Terminal
from opwright.storage import require_operator_path
from opwright.store.saved import notes_path
from opwright.text import count


async def save_result(session: Session, terminal: Terminal, screen: Screen) -> str:
    given = session.request.output_path
    if not (out := given or await _ask_for_name(session.draft.code, terminal, screen)):
        return "no file was written"
    session.save(Path(out))
    session.change(output_path=out)
    outcome, examples, say = outcome_of(session), session.request.examples, screen.say
    saved = f"the request and {count(len(examples), 'example')}" if examples else "the request"
    say(f"{out}, and {saved} to {notes_path(Path(out))}.", "\nWrote ", "bold green")
    say(outcome.proof, f"Verdict: {outcome.verdict}. ")
    file, data = shlex.quote(out), shlex.quote(str(session.context.data_path or "DATA.jsonl"))
    say(f"opwright apply {file} --data {data} --out result.jsonl", "On all the rows:  ")
    say(f"opwright check {file} --data {data}", "To check again:   ")
    say(f"opwright.apply({out!r}, rows)\n", "In Python:        ")
    return out


async def _ask_for_name(code: str, terminal: Terminal, screen: Screen) -> str:
    name = re.sub(r"(?<=.)(?=[A-Z])", "_", name_of(code)).lower() + ".py"
    while name := await terminal.ask("Save it as (empty for no file): ", name):
        path = Path(os.path.expanduser(name))  # noqa: PTH111 (Path's raises for an unknown ~user)
        try:
            require_operator_path(path)
            if taken := [file for file in (path, notes_path(path)) if file.exists()]:
                raise InputError(f"{taken[0]} exists. Choose another name.")
        except (InputError, OSError) as error:
            screen.say(str(error))
        else:
            return str(path)
    return ""
