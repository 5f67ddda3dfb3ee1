"""What comes of words that are no key. The controller proposes, and ordinary code decides."""

from functools import partial
from pathlib import Path

from opwright.interactive.controller import Command, Turn, interpret
from opwright.interactive.dialogue import Action, Dialogue
from opwright.text import cut

MAX_QUESTIONS = 2


async def follow(dialogue: Dialogue, words: str) -> Action | None:
    then: Action | None = None

    async def decide() -> str:
        nonlocal then
        message = wish = words
        for asked in range(MAX_QUESTIONS + 1):
            with dialogue.screen.waiting("the model is reading your words"):
                command = await interpret(
                    dialogue.session, dialogue.goal, dialogue.feedback, dialogue.turns, message
                )
            if not command or command.command != "ask_user" or asked == MAX_QUESTIONS:
                break
            question = " ".join(cut(command.question or "", 300).split())
            dialogue.turns.append(Turn(message, f"ask_user: {question}"))
            dialogue.screen.say(question, "The model asks: ")
            if not (message := await dialogue.terminal.ask("Your answer: ")):
                return "ask_user: no answer, so nothing was done"
            # an answer like "the second" means nothing without its question
            wish = f"{wish} ({question} {message})"
        done, then = await _obey(dialogue, command, wish)
        dialogue.turns.append(Turn(message, done))
        return done

    await dialogue.session.timeline.step("controller", decide)
    return then


async def _obey(
    dialogue: Dialogue, command: Command | None, wish: str
) -> tuple[str, Action | None]:
    name = command.command if command else ""
    session, confirm = dialogue.session, dialogue.terminal.confirm
    if name == "test":
        dialogue.require_draft()
        return name, dialogue.run
    if name == "finish":
        if not session.passed:
            hint = "p repairs it" if session.has_draft and session.draft.check else "r runs it"
            refusal = f"this code has not passed. {hint}, and q keeps it as a draft."
            return f"finish refused: {refusal}", None
        # a model can misread the person, and that must not cost them a file
        out = session.request.output_path
        if out and Path(out).exists() and not await confirm(f"Replace {out}?"):
            return "finish: not confirmed", None
        return name, dialogue.finish
    if name == "manual_finish":
        save = session.passed and await confirm("It has passed. Save it?")
        return name, dialogue.finish if save else dialogue.leave
    done = name if name == "write_code" else "no clear command, so it is taken as feedback"
    # the person's own words, since a model's summary may lose what they meant
    return done, partial(dialogue.revise, wish)
