"""The prompt at which the person decides. Keys call no controller; other words go to it."""

import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from opwright.checking.evidence import produced
from opwright.code.injection import inject_serving
from opwright.errors import InputError
from opwright.interactive.controller import Turn
from opwright.interactive.corrections import as_example, correct, take_answer
from opwright.interactive.dialogue import Action, Dialogue
from opwright.interactive.words import follow
from opwright.text import cut, show


class Choice(NamedTuple):
    # what the person did, in a few words
    done: str
    then: Action | None = None


async def ask(dialogue: Dialogue) -> Action | None:
    """One step, which lasts until the person does more than look."""
    choice = Choice("quit", dialogue.leave)

    async def prompt() -> str:
        nonlocal choice
        with suppress(EOFError):
            choice = await _choice(dialogue)
        return choice.done

    await dialogue.session.timeline.step("person", prompt)
    dialogue.keep_on_disk()
    return choice.then


async def _choice(dialogue: Dialogue) -> Choice:
    while True:
        dialogue.screen.keys([(letter, KEYS[letter].name) for letter in _offered(dialogue)])
        line = await dialogue.terminal.ask("> ")
        letter, argument = read_key(line)
        if not line:
            continue
        if not letter:
            return Choice(f"said {show(line, 1000)}", partial(follow, dialogue, line))
        key = KEYS[letter]
        try:
            if key.needs_draft:
                dialogue.require_draft()
            if choice := await key.action(dialogue, argument):
                dialogue.turns.append(Turn(key.name, choice.done))
                return choice
        except InputError as error:
            dialogue.screen.say(str(error))


def read_key(line: str) -> tuple[str, str]:
    """A key or its name, and what follows it. A sentence that starts with one is no key."""
    if found := re.fullmatch(r"f\s+(.+)", line, re.I | re.S):
        return "f", found[1]
    names = {key.name: letter for letter, key in KEYS.items()} | {"exit": "q"}
    if not (found := re.fullmatch(r"([a-z?]+)\s*([0-9]{0,12})", line.lower())):
        return "", ""
    word, number = names.get(found[1], found[1]), found[2]
    if word in KEYS and (not number or word in "cbx"):
        return word, number
    # a stray letter is a typing mistake, and not worth a model call
    return ("?", "") if len(word) == 1 and len(found[1]) == 1 else ("", "")


def _offered(dialogue: Dialogue) -> str:
    session = dialogue.session
    if not session.has_draft:
        return "nfeq?"
    if not session.draft.check:
        return "rfenq?"
    return "akcfenq?" if session.passed else "pcfenq?"


async def _run(dialogue: Dialogue, _: str) -> Choice:
    return Choice("asked for a run", dialogue.run)


async def _accept(dialogue: Dialogue, _: str) -> Choice | None:
    if dialogue.session.passed:
        return Choice("accepted it", dialogue.finish)
    question = "It has not passed, so it can only be kept as a draft. Keep it and leave?"
    if not await dialogue.terminal.confirm(question):
        return None
    return Choice("accepted it as a draft", dialogue.leave)


async def _feedback(dialogue: Dialogue, words: str) -> Choice | None:
    if not (words := words or await dialogue.terminal.ask("What should change? ")):
        return None
    return Choice(f"gave feedback: {words}", partial(dialogue.revise, words))


async def _repair(dialogue: Dialogue, _: str) -> Choice:
    if dialogue.session.draft.verdict not in ("failed", "inconclusive"):
        raise InputError("No fault is known. r runs it, and f says what to change.")
    return Choice("asked for a repair", dialogue.repair)


async def _edit(dialogue: Dialogue, _: str) -> Choice:
    before = dialogue.session.draft.code if dialogue.session.has_draft else ""
    code = await dialogue.terminal.edit(before, "operator.py")
    if not code.strip() or code.strip() == before.strip():
        raise InputError("Nothing was changed.")
    dialogue.session.edit(inject_serving(code))
    dialogue.show_draft(before)
    return Choice("edited the code")


async def _correct(dialogue: Dialogue, number: str) -> Choice | None:
    if not (evidence := dialogue.evidence) or not evidence.sample:
        raise InputError("It has given no rows to correct. r runs it.")
    chosen = evidence.sample[0]
    if evidence.base != "StreamOperator":
        rows = {str(case.line): case for case in reversed(evidence.sample)}
        if not (number := number or await dialogue.terminal.ask("Which row? Its number: ")):
            return None
        if number not in rows:
            known = cut(", ".join(reversed(rows)), 300)
            raise InputError(f"The sample has no row {show(number, 40)}. It has {known}.")
        chosen = rows[number]
        dialogue.screen.say(show(chosen.before[0], 1500), f"{chosen.label}  ")
    examples = dialogue.session.request.examples
    asked = [name for e in examples if isinstance(e.output, dict) for name in e.output]
    fields = list(dict.fromkeys([*asked, *produced(evidence.finished)]))
    if not (example := await correct(dialogue.terminal, as_example(chosen, evidence.base, fields))):
        return None
    await take_answer(dialogue.session, example, dialogue.terminal, dialogue.screen)
    done = f"added an example: {chosen.label} should give {show(example.output, 300)}"
    return Choice(done, dialogue.run)


async def _kinds(dialogue: Dialogue, _: str) -> Choice:
    return Choice("asked for questions", dialogue.ask_questions)


async def _new(dialogue: Dialogue, _: str) -> Choice:
    return Choice("asked for another draft", dialogue.write)


async def _back(dialogue: Dialogue, number: str) -> Choice:
    wanted, drafts = int(number) if number else dialogue.place - 1, dialogue.drafts
    if not 1 <= wanted <= len(drafts):
        raise InputError(f"There is no such draft. The last is number {len(drafts)}.")
    dialogue.take(drafts[wanted - 1])
    return Choice(f"went to draft {wanted}")


async def _view(dialogue: Dialogue, _: str) -> None:
    dialogue.screen.draft(dialogue.place, dialogue.session.draft.code)
    dialogue.show_outcome(most=100)


async def _drop(dialogue: Dialogue, number: str) -> Choice | None:
    examples, feedback = list(dialogue.session.request.examples), list(dialogue.feedback)
    items = [f"example {show(e.input, 200)} -> {show(e.output, 200)}" for e in examples]
    items += [f"feedback {show(wish)}" for wish in feedback]
    if not items:
        raise InputError("There are no examples, and there is no feedback.")
    if not 1 <= (at := int(number or 0)) <= len(items):
        dialogue.screen.listing([(f"x {n}", item) for n, item in enumerate(items, 1)])
        return None
    if at <= len(examples):
        del examples[at - 1]
        dialogue.session.change(examples=examples)
    else:
        del feedback[at - 1 - len(examples)]
        dialogue.set_feedback(feedback)
    return Choice(f"dropped the {items[at - 1]}")


async def _quit(dialogue: Dialogue, _: str) -> Choice:
    return Choice("quit", dialogue.leave)


async def _help(dialogue: Dialogue, _: str) -> None:
    lines = [(letter + key.argument, key.summary) for letter, key in KEYS.items()]
    dialogue.screen.listing([*lines, ("words", "say anything else, and the model picks the step")])


class Key(NamedTuple):
    name: str
    # it gets what followed the key, and gives None if it only showed something
    action: Callable[[Dialogue, str], Awaitable[Choice | None]]
    summary: str
    argument: str = ""
    needs_draft: bool = True


KEYS = {
    "r": Key("run", _run, "run it in the sandbox, on the sample and the examples"),
    "a": Key("accept", _accept, "save it and finish; code that has not passed stays a draft"),
    "f": Key("feedback", _feedback, "say what to change, for every later draft", " [TEXT]", False),
    "p": Key("repair", _repair, "have the model repair the fault that the run found"),
    "e": Key("edit", _edit, "edit it in $EDITOR", needs_draft=False),
    "c": Key("correct", _correct, "correct a row's output, which becomes an example", " [ROW]"),
    "k": Key("kinds", _kinds, "be asked about the kinds of row that no example speaks for"),
    "n": Key("new", _new, "have the model write another draft, from scratch", needs_draft=False),
    "b": Key("back", _back, "go to the draft before, or to any by its number", " [N]"),
    "v": Key("view", _view, "show the code again, and all the sample's rows"),
    "x": Key("drop", _drop, "list the examples and the feedback, or drop one", " [N]", False),
    "q": Key("quit", _quit, "leave; the draft is kept, marked as unfinished", needs_draft=False),
    "?": Key("help", _help, "show this", needs_draft=False),
}
