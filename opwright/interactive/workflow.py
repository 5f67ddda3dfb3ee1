"""The workflow in which a person decides what comes next."""

import sys

from opwright.errors import InputError, OpwrightError
from opwright.interactive import keys
from opwright.interactive.dialogue import Action, Dialogue
from opwright.workflows.graph import BaseWorkflow
from opwright.workflows.run import Run, session_of
from opwright.workflows.walking import DrivingNode

MAX_TURNS = 500


class InteractiveWorkflow(BaseWorkflow):
    """A person sees each draft before it runs and its rows after, and says what comes next."""

    def define_graph(self) -> None:
        if not all(stream and stream.isatty() for stream in (sys.stdin, sys.stderr)):
            raise InputError(
                "The interactive workflow needs a terminal on stdin and stderr. "
                "Run it at one, or use --workflow auto."
            )
        self.start_node = _Conversation(self.config.candidates)


class _Conversation(DrivingNode):
    name = "interactive"

    def __init__(self, candidates: int) -> None:
        self._candidates = candidates

    async def execute(self, run: Run) -> None:
        session = session_of(run)
        # the person orders each repair, so none is to be made without them
        session.change(candidates=self._candidates, need_debug=False)
        dialogue = Dialogue(session)
        try:
            await session.match()
            await _converse(dialogue)
        finally:
            # what is kept is the draft that they were looking at, not the best
            if session.has_draft:
                session.choose(session.draft, only=True)


async def _converse(dialogue: Dialogue) -> None:
    action: Action | None = dialogue.write
    for turn in range(MAX_TURNS):
        try:
            while action:
                action = await action()
                dialogue.keep_on_disk()
            if dialogue.over:
                return
            action = await keys.ask(dialogue)
        except EOFError:
            break
        except OpwrightError as error:
            # a model that cannot be reached at all is for the command line to put right
            if turn == 0 and not dialogue.session.has_draft:
                raise
            dialogue.screen.say(str(error), "That did not work. ", "bold red")
            action = None
    await dialogue.leave()
