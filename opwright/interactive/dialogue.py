"""What the person has seen and said so far, and the session's verbs with what each one shows."""

from collections.abc import Awaitable, Callable

from opwright.authoring.draft import Draft
from opwright.authoring.request import with_feedback
from opwright.authoring.result import outcome_of, result_of
from opwright.authoring.session import Session
from opwright.authoring.steps.compare import Disagreement
from opwright.authoring.steps.questions import QUESTIONS
from opwright.checking.changes import changes_of
from opwright.checking.evidence import Evidence
from opwright.errors import InputError
from opwright.interactive.checkpoint import Checkpoint
from opwright.interactive.controller import Turn
from opwright.interactive.corrections import settle_difference
from opwright.interactive.questioning import Questioner
from opwright.interactive.saving import save_result
from opwright.interactive.screen import ROWS_SHOWN, Screen
from opwright.interactive.terminal import Terminal
from opwright.target import bounded_target
from opwright.text import show

# something to do; it may give what is to follow before the person is asked again
Action = Callable[[], Awaitable["Action | None"]]


class Dialogue:
    def __init__(self, session: Session) -> None:
        self.session, self.terminal, self.screen = session, Terminal(), Screen()
        # the request as it was given, and what has been asked for since
        self.goal = session.request.target
        self.feedback: list[str] = []
        self.turns: list[Turn] = []
        self.over = False
        self._checkpoint = Checkpoint()
        # the numbers of the drafts that were written together, and are to be run together
        self._batch: list[int] = []

    @property
    def drafts(self) -> list[Draft]:
        """Those that the person knows of. They go by their place here, from 1."""
        return [draft for draft in self.session.drafts if not draft.incomplete]

    @property
    def place(self) -> int:
        return [draft.number for draft in self.drafts].index(self.session.draft.number) + 1

    @property
    def evidence(self) -> Evidence | None:
        check = self.session.draft.check
        return check.evidence if check else None

    def require_draft(self) -> None:
        if not self.session.has_draft:
            raise InputError("There is no draft yet. n asks for one, and e lets you write it.")

    async def write(self) -> None:
        written = []
        for _ in range(self.session.request.candidates):
            if await self._made_a_draft(self.session.write):
                await self.session.inject()
                self.show_draft()
                written.append(self.session.draft.number)
                self._batch = written
        if len(written) > 1:
            self.screen.say(
                f"\nr runs these {len(written)} drafts. Other keys act on {self.place}."
            )

    async def repair(self) -> None:
        await self._rewrite(self.session.repair)

    async def revise(self, wish: str) -> None:
        wish = " ".join(wish.split())
        self.set_feedback([old for old in self.feedback if old != wish])
        if not self.session.has_draft:
            self.set_feedback([*self.feedback, wish])
            await self.write()
            return
        # it must fit the request before it is counted as part of it
        bounded_target(with_feedback(self.session.request.target, wish))
        self.feedback.append(wish)
        await self._rewrite(lambda: self.session.revise(wish))

    async def run(self) -> None:
        session, batch = self.session, self._batch or [self.session.draft.number]
        self._batch = []
        while batch:
            for draft in self._numbered(batch):
                session.choose(draft)
                await session.check()
            if len(batch) == 1:
                break
            await session.compare(self._numbered(batch))
            passing = [draft.number for draft in self._numbered(batch) if draft.passed]
            found = result_of(session).disagreement
            batch = passing if found and await self._settled(found) else []
        await session.measure_reach()
        self.show_outcome()

    async def ask_questions(self) -> None:
        target = self.session.request.target
        questioner = Questioner(self.session, self.terminal, self.screen, self.keep_on_disk)
        try:
            await questioner.ask(QUESTIONS)
        finally:
            # an answer in words has joined the request for good
            if self.session.request.target != target:
                self.goal, self.feedback = self.session.request.target, []
        await self.run()

    async def finish(self) -> None:
        async def save() -> str:
            return await save_result(self.session, self.terminal, self.screen)

        await self.session.timeline.step("finish", save)
        self._checkpoint.undo()
        self.over = True

    async def leave(self) -> None:
        self.session.history.unfinished = self.over = True
        self.session.warn("It was left unfinished, so it was not saved as the result.")

    def take(self, draft: Draft) -> None:
        self.session.choose(draft)
        self.show_draft()

    def set_feedback(self, feedback: list[str]) -> None:
        self.session.change(target=with_feedback(self.goal, *feedback))
        self.feedback = feedback

    def keep_on_disk(self) -> None:
        if not self.over:
            self._checkpoint.keep(self.session)

    def show_draft(self, earlier: str = "") -> None:
        self._batch = []
        self.screen.draft(self.place, self.session.draft.code, earlier)

    def show_outcome(self, most: int = ROWS_SHOWN) -> None:
        if self.evidence:
            self.screen.outcome(
                self.place, outcome_of(self.session), changes_of(self.evidence, most)
            )

    async def _rewrite(self, verb: Callable[[], Awaitable[object]]) -> None:
        earlier = self.session.draft.code
        if await self._made_a_draft(verb):
            self.show_draft(earlier)
        else:
            self.screen.say("The draft is as it was. Say more with f, or start afresh with n.")

    async def _made_a_draft(self, verb: Callable[[], Awaitable[object]]) -> bool:
        """A reply with no operator in it costs the person no draft."""
        history = self.session.history
        before = history.current
        await verb()
        if self.session.draft.incomplete:
            history.replaced.add(history.current)
            history.current = before
        return history.current != before

    async def _settled(self, found: Disagreement) -> bool:
        """Asks which of two drafts is right, and makes the answer an example."""
        examples = self.session.request.examples

        async def ask() -> str:
            self.screen.disagreement(found)
            if not (example := await settle_difference(self.terminal, found)):
                return "left open"
            self.session.answer(example)
            return f"added an example: {show(example.input, 200)} -> {show(example.output, 200)}"

        await self.session.timeline.step("person", ask)
        return self.session.request.examples != examples

    def _numbered(self, numbers: list[int]) -> list[Draft]:
        return [draft for draft in self.session.drafts if draft.number in numbers]
