"""The prompt at which the person decides. Keys call no controller; other words go to it."""

import re
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from opwright.checking.changes import runs_of
from opwright.checking.evidence import produced
from opwright.code.injection import inject_serving
from opwright.errors import InputError
from opwright.text import cut, show
from opwright.workflows.interactive.controller import Turn
from opwright.workflows.interactive.corrections import as_example, correct, with_example
from opwright.workflows.interactive.session import Session, evidence_of
from opwright.workflows.run import Run

# each gets what followed its key, and says what it did, or nothing if it only showed something
Action = Callable[[Session, Run, str], Awaitable[str]]


async def ask(session: Session, run: Run) -> str:
    while True:
        session.screen.keys([(key, KEYS[key].name) for key in _offered(run)])
        line = await session.terminal.ask("> ")
        key, argument = read_key(line)
        if line and not key:
            session.words, session.next = line, "controller"
            return f"said {show(line, 1000)}"
        try:
            if key and key not in "fneq?x":
                require_draft(run)
            if key and (done := await KEYS[key].action(session, run, argument)):
                session.turns.append(Turn(KEYS[key].name, done))
                return done
        except InputError as error:
            session.screen.say(str(error))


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
    # a stray letter is a slip, and not worth a model call
    return ("?", "") if len(word) == 1 and len(found[1]) == 1 else ("", "")


def require_draft(run: Run) -> None:
    if not run.state.operator_code:
        raise InputError("There is no draft yet. n asks for one, and e lets you write it.")


def _offered(run: Run) -> str:
    if not run.state.operator_code:
        return "nfeq?"
    return "rfenq?" if run.state.verdict == "untested" else "ap"[not run.state.success] + "cfenq?"


async def _run(session: Session, run: Run, _: str) -> str:
    session.ask_for_run(run)
    return "asked for a run"


async def _accept(session: Session, run: Run, _: str) -> str:
    if run.state.success:
        session.next = "finish"
        return "accepted it"
    question = "It has not passed, so it can only be kept as a draft. Keep it and leave?"
    if not await session.terminal.confirm(question):
        return ""
    session.next = "leave"
    return "accepted it as a draft"


async def _feedback(session: Session, run: Run, words: str) -> str:
    if not (words := words or await session.terminal.ask("What should change? ")):
        return ""
    session.ask_for_change(run, words)
    return f"gave feedback: {words}"


async def _repair(session: Session, run: Run, _: str) -> str:
    if run.state.verdict not in ("failed", "inconclusive"):
        raise InputError("No fault is known. r runs it, and f says what to change.")
    session.words, session.next = "", "rewrite"
    return "asked for a repair"


async def _edit(session: Session, run: Run, _: str) -> str:
    before = run.state.operator_code
    code = await session.terminal.edit(before, "operator.py")
    if not code.strip() or code.strip() == before.strip():
        raise InputError("Nothing was changed.")
    session.take(run, inject_serving(code), before)
    return "edited the code"


async def _correct(session: Session, run: Run, number: str) -> str:
    if not (evidence := evidence_of(run)) or not evidence.sample:
        raise InputError("It has given no rows to correct. r runs it.")
    chosen = evidence.sample[0]
    if evidence.base != "StreamOperator":
        rows = {str(case.line): case for case in reversed(evidence.sample)}
        if not (number := number or await session.terminal.ask("Which row? Its number: ")):
            return ""
        if number not in rows:
            known = cut(", ".join(reversed(rows)), 300)
            raise InputError(f"The sample has no row {show(number, 40)}. It has {known}.")
        chosen = rows[number]
        session.screen.say(show(chosen.before[0], 1500), f"{chosen.label}  ")
    examples = run.state.examples
    asked = [name for e in examples if isinstance(e.output, dict) for name in e.output]
    fields = list(dict.fromkeys([*asked, *produced(evidence.finished)]))
    if not (example := await correct(session.terminal, as_example(chosen, evidence.base, fields))):
        return ""
    session.set_examples(run, with_example(examples, example))
    session.ask_for_run(run)
    return f"added an example: {chosen.label} should give {show(example.output, 300)}"


async def _new(session: Session, run: Run, _: str) -> str:
    session.ask_for_drafts()
    return "asked for another draft"


async def _back(session: Session, run: Run, number: str) -> str:
    wanted = int(number) if number else session.number(run.state.operator_code) - 1
    if not 1 <= wanted <= len(session.drafts):
        raise InputError(f"There is no such draft. The last is number {len(session.drafts)}.")
    session.take(run, session.drafts[wanted - 1])
    return f"went to draft {wanted}"


async def _view(session: Session, run: Run, _: str) -> str:
    state, number = run.state, session.number(run.state.operator_code)
    session.screen.draft(number, state.operator_code)
    if (evidence := evidence_of(run)) and state.verdict != "untested":
        session.screen.outcome(number, state, runs_of(evidence), most=100)
    return ""


async def _drop(session: Session, run: Run, number: str) -> str:
    examples, feedback = list(run.state.examples), list(session.feedback)
    items = [f"example {show(e.input, 200)} -> {show(e.output, 200)}" for e in examples]
    items += [f"feedback {show(wish)}" for wish in feedback]
    if not items:
        raise InputError("There are no examples, and there is no feedback.")
    if not 1 <= (at := int(number or 0)) <= len(items):
        session.screen.listing([(f"x {n}", item) for n, item in enumerate(items, 1)])
        return ""
    if at <= len(examples):
        session.set_examples(run, examples[: at - 1] + examples[at:])
    else:
        del feedback[at - 1 - len(examples)]
        session.set_feedback(run, feedback)
    return f"dropped the {items[at - 1]}"


async def _quit(session: Session, run: Run, _: str) -> str:
    session.next = "leave"
    return "quit"


async def _help(session: Session, run: Run, _: str) -> str:
    lines = [(letter + key.argument, key.summary) for letter, key in KEYS.items()]
    session.screen.listing([*lines, ("words", "say anything else, and the model picks the step")])
    return ""


class Key(NamedTuple):
    name: str
    action: Action
    summary: str
    argument: str = ""


KEYS = {
    "r": Key("run", _run, "run it in the sandbox, on the sample and the examples"),
    "a": Key("accept", _accept, "save it and finish; code that has not passed stays a draft"),
    "f": Key("feedback", _feedback, "say what to change; every later draft is told", " [TEXT]"),
    "p": Key("repair", _repair, "have the model repair the fault that the run found"),
    "e": Key("edit", _edit, "edit it in $EDITOR"),
    "c": Key("correct", _correct, "correct a row's output, which becomes an example", " [ROW]"),
    "n": Key("new", _new, "have the model write another draft, from scratch"),
    "b": Key("back", _back, "go to the draft before, or to any by its number", " [N]"),
    "v": Key("view", _view, "show the code again, and all the sample's rows"),
    "x": Key("drop", _drop, "list the examples and the feedback, or drop one", " [N]"),
    "q": Key("quit", _quit, "leave; the draft is kept, marked as unfinished"),
    "?": Key("help", _help, "show this"),
}
