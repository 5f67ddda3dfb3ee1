"""From a person's word on what a row should have become, to an example."""

import json
from typing import Any

from opwright.authoring.answers import contradiction, without_answer
from opwright.authoring.session import Session
from opwright.authoring.steps.compare import Disagreement
from opwright.checking.evidence import Run
from opwright.data.examples import Answer, Example, checked_example
from opwright.data.typed import typed_value
from opwright.errors import InputError
from opwright.interactive.screen import Screen
from opwright.interactive.terminal import Terminal
from opwright.text import printable, show

_ONE_LINE = 300


def as_example(run: Run, base: str, fields: list[str]) -> Example:
    """What came out, as what is expected. Of a map's row only `fields` are."""
    if base == "StreamOperator":
        return Example(input=run.before, output=run.after)
    row = run.before[0]
    if base == "FilterOperator" or (base == "MapOperator" and not run.after and not run.fault):
        return Example(input=row, output=bool(run.after))
    if base == "ExpandOperator":
        return Example(input=row, output=run.after)
    made = run.after[0] if run.after else {}
    return Example(input=row, output={name: made.get(name) for name in fields} or made or row)


async def correct(terminal: Terminal, current: Example) -> Example | None:
    """The person edits what came out. None when they leave it empty."""
    output = current.output
    if isinstance(output, bool):
        answer = (await terminal.ask("Should this row be kept? [y/n] ")).lower()
        if answer and answer not in ("y", "yes", "n", "no"):
            raise InputError("Answer y or n. No example was added.")
        return checked_example(current.input, answer.startswith("y")) if answer else None
    if isinstance(output, dict) and len(output) == 1 and len(_json(output)) <= _ONE_LINE:
        [(name, value)] = output.items()
        text = await terminal.ask(f"{show(name, 80)} should be: ", _json(value))
        return checked_example(current.input, {name: typed_value(text)}) if text else None
    return await _correct_json(terminal, current)


async def take_answer(session: Session, answer: Answer, terminal: Terminal, screen: Screen) -> None:
    """Points out an example or an earlier answer that it contradicts."""
    found = contradiction(session.request, session.draft.code, [answer])
    if found and found.same_row:
        screen.say(f"{found} The earlier one is withdrawn.")
    elif found:
        screen.say(f"{found} They differ only in fields that the code does not read.")
        if await terminal.confirm("Withdraw the earlier one?"):
            session.change(**without_answer(session.request, found.old))
    session.answer(answer)


async def settle_difference(terminal: Terminal, found: Disagreement) -> Example | None:
    """Asks which of two outputs is right. None when the person leaves it open."""
    # a row set aside, or no field at all, is nothing that an example can expect
    sides = {"1": found.chosen, "2": found.other}
    usable = {key: value for key, value in sides.items() if value is not None and value != {}}
    question = f"Which is right? {' or '.join(usable)}, c for your own value, Enter to skip: "
    while answer := (await terminal.ask(question)).lower():
        if answer in usable:
            return Example(input=found.input, output=usable[answer])
        if answer == "c":
            start = next(iter(usable.values()), {})
            return await correct(terminal, Example(input=found.input, output=start))
    return None


async def _correct_json(terminal: Terminal, current: Example) -> Example | None:
    output = current.output
    in_editor = len(text := _json(output)) > _ONE_LINE
    if in_editor and isinstance(output, list):
        text = "[\n" + ",\n".join(map(_json, output)) + "\n]\n"
    while True:
        if in_editor:
            text = await terminal.edit(text, "expected.json")
        else:
            text = await terminal.ask("It should be: ", printable(text))
        try:
            return checked_example(current.input, json.loads(text)) if text.strip() else None
        except (ValueError, RecursionError) as error:
            problem = f"That is not JSON: {error}."
        except InputError as error:
            problem = str(error)
        # their text is offered again, so that a missing comma does not cost all of it
        if not await terminal.confirm(f"{problem} Edit it again?"):
            return None


def _json(value: Any) -> str:
    return printable(json.dumps(value, ensure_ascii=False))
