"""Asks a person about the rows that no example speaks for."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from opwright.authoring import loop
from opwright.authoring.answering import as_example
from opwright.authoring.session import Session
from opwright.checking.kinds.review import Question
from opwright.checking.kinds.wording import describe_diff, describe_question, describe_reach
from opwright.code.fields import fields_read
from opwright.data.examples import Answer, SetAside
from opwright.errors import InputError
from opwright.interactive.corrections import correct, take_answer
from opwright.interactive.screen import Screen
from opwright.interactive.terminal import Terminal

Outcome = Literal["right", "wrong", "skipped", "stop"]
_KEYS = {
    "y": "right",
    "n": "wrong: give the value",
    "w": "wrong: say why",
    "a": "set such rows aside",
    "s": "skip",
    "q": "stop",
}


@dataclass
class Questioner:
    session: Session
    terminal: Terminal
    screen: Screen
    # called once an answer is in the request, and again once a repair has passed
    keep: Callable[[], None]

    async def ask(self, most: int) -> None:
        """Ends early when no kind is left, the person stops, or a wrong row stays wrong."""
        # even where the person orders each repair, an answer of "wrong" is such an order
        need_debug = self.session.request.need_debug
        self.session.change(need_debug=True)
        try:
            await self._ask(most)
        finally:
            self.session.change(need_debug=need_debug)

    async def _ask(self, most: int) -> None:
        session = self.session
        await session.check()
        # an earlier review may have been stopped between an answer and its repair
        check, request = session.draft.check, session.request
        in_doubt = request.set_aside or (check and check.examples_met < len(request.examples))
        if in_doubt and not session.passed and not await self._repaired(session.draft.code):
            return
        skipped: list[Question] = []
        pending: list[Question] = []
        for number in range(1, most + 1):
            if not pending:
                with self.screen.waiting("looking through the data"):
                    review = await self.session.questions(most + len(skipped))
                self.screen.say(describe_reach(review), "\nReach: ")
                pending = [q for q in review.questions if not any(map(q.repeats, skipped))]
            if not pending:
                return
            question, code = pending.pop(0), self.session.draft.code
            outcome = await self._answered(number, question)
            if outcome == "stop":
                return
            if outcome == "skipped":
                skipped.append(question)
            elif outcome == "wrong" and not await self._repaired(code):
                return
            # new code has other kinds, and a stream's rows may speak for several
            if outcome == "wrong" or isinstance(question.input, list):
                pending = []

    async def _answered(self, number: int, question: Question) -> Outcome:
        self.screen.rule(f"Question {number}")
        self.screen.say("\n".join(describe_question(question, self._reads())))
        keys = dict(_KEYS)
        if isinstance(question.input, list):
            # a stream sets no row aside
            del keys["a"]
        if question.error:
            del keys["y"]
        while True:
            self.screen.keys(list(keys.items()))
            try:
                key = (await self.terminal.ask("> ")).lower()
                if key in keys and (outcome := await self._follow(key, question)):
                    return outcome
            except EOFError:
                return "stop"
            except InputError as error:
                self.screen.say(str(error))

    async def _follow(self, key: str, question: Question) -> Outcome | None:
        """None if the person has thought better of it."""
        if key in ("s", "q"):
            return "skipped" if key == "s" else "stop"
        if key == "w":
            return await self._say_why(question)
        answer: Answer | None
        if key == "n":
            answer = await correct(self.terminal, as_example(question, self.session))
        elif key == "a" or question.rejected:
            assert isinstance(question.input, dict)
            answer = SetAside(question.input)
        else:
            answer = as_example(question, self.session)
        if not answer:
            return None
        await take_answer(self.session, answer, self.terminal, self.screen)
        self.keep()
        # only a run tells which of the row's fields have to be saved
        await self.session.check()
        self.keep()
        return "right" if key == "y" else "wrong"

    async def _say_why(self, question: Question) -> Outcome | None:
        if not (sentence := await self.terminal.ask("What should happen to such a row? ")):
            return None
        rows = question.input if isinstance(question.input, list) else [question.input]
        await loop.revise_until_it_passes(self.session, sentence, rows)
        return "wrong"

    async def _repaired(self, earlier: str) -> bool:
        session = self.session
        await loop.repair_until_it_passes(session)
        if not session.passed:
            return False
        self.keep()
        if session.draft.code != earlier:
            self.screen.draft(session.draft.number, session.draft.code, earlier)
        if diff := await session.diff(earlier):
            self.screen.say("\n".join(describe_diff(diff, self._reads())))
        return True

    def _reads(self) -> list[str]:
        return fields_read(self.session.draft.code, self.session.request.options).names
