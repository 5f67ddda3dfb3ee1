"""Asks a model which command a person's words mean. It proposes; ordinary code decides."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from pydantic import BaseModel

from opwright.authoring.private.screens import screen_for
from opwright.authoring.result import Outcome, outcome_of
from opwright.authoring.session import Session
from opwright.code.replies import without_reasoning
from opwright.errors import UnusableReplyError
from opwright.models.chat import messages_of
from opwright.text import cut, first_line, show

TURNS_SHOWN = 3
_jinja = Environment(
    loader=FileSystemLoader(Path(__file__).parent), undefined=StrictUndefined, trim_blocks=True
)


class Command(BaseModel):
    command: Literal["write_code", "test", "ask_user", "finish", "manual_finish"]
    question: str | None = None


class Turn(NamedTuple):
    said: str
    done: str


async def interpret(
    session: Session, goal: str, feedback: list[str], turns: Sequence[Turn], message: str
) -> Command | None:
    state, chat = outcome_of(session), session.context.chat
    if chat.private:
        # an error, and so also the account of a turn, may quote a row
        state.error, turns = "(private)", [Turn(said, "done") for said, _ in turns]
    prompt = _jinja.get_template("controller.j2").render(
        language=session.request.language,
        goal=show(goal, 1000),
        feedback=[show(wish, 300) for wish in feedback],
        code=cut(state.operator_code.strip(), 2000),
        standing=_standing(state),
        turns=[Turn(show(said, 200), cut(done, 200)) for said, done in turns[-TURNS_SHOWN:]],
        message=show(message, 1000),
    )
    try:
        reply = await chat.complete(screen_for(chat).clear(messages_of(prompt)))
    except UnusableReplyError:
        return None
    return read_command(reply.text)


def read_command(reply: str) -> Command | None:
    """None unless the reply names exactly one command: a model may recite the whole list."""
    text = (without_reasoning(reply) or "")[:4000]
    found = []
    for start in re.finditer("{", text):
        with suppress(ValueError, RecursionError):
            value, _ = json.JSONDecoder().raw_decode(text, start.start())
            found.append(Command.model_validate(value))
    if len({command.command for command in found}) != 1:
        return None
    unasked = found[0].command == "ask_user" and not (found[0].question or "").strip()
    return None if unasked else found[0]


def _standing(state: Outcome) -> str:
    if state.verdict == "untested":
        return "This code has not been tested."
    if state.success:
        return "This code passed its test."
    return f"This code did not pass its test: {show(first_line(state.error), 300)}"
