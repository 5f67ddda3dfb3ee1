"""Plays a user who answers questions about the sample's rows, from a task's hidden cases."""

import random
from dataclasses import replace

from pydantic import BaseModel

from opwright.authoring import loop
from opwright.authoring.session import Session
from opwright.authoring.steps.questions import MAX_QUESTIONS
from opwright.data.examples import Example
from opwright.errors import InputError, UnusableReplyError
from opwright.evaluation.scoring import score, streamed
from opwright.evaluation.tasks import Task
from opwright.operators.contract import Row
from opwright.text import canonical

_REPORTED = (0, 1, 3, 5)
# as many as a question about a stream may show
_STREAM_ROWS = 5


class Standing(BaseModel):
    """How the operator stands, on the hidden cases that were not asked about."""

    # how many answers were allowed so far, and how many were given
    allowed: int
    answered: int
    solved: bool
    overclaimed: bool


class User:
    def __init__(self, session: Session, task: Task, at_random: bool = False) -> None:
        """`at_random` is what questions must beat: the user picks sample rows by lot."""
        self._session, self._task, self._at_random = session, task, at_random
        self._cases = {canonical(case.input): case for case in task.hidden}
        self._answers: list[Example] = []

    @property
    def rest(self) -> Task:
        """The task, with only the hidden cases that hold no row that was asked about."""
        return replace(self._task, hidden=self._not_among(self._answers))

    async def play(self, most: int) -> list[Standing]:
        standings = []
        for allowed in sorted({most, *(number for number in _REPORTED if number < most)}):
            while len(self._answers) < allowed and (case := await self._next()):
                await self._answer(case)
            standings.append(await self._standing(allowed))
        return standings

    async def _next(self) -> Example | None:
        # nobody is asked about an operator that did not pass
        if not self._session.passed or not self._task.samples:
            return None
        for given in self._drawn() if self._at_random else await self._questions():
            case = await self._truth(given)
            # some case must be left to score
            if case and case not in self._answers and self._not_among([*self._answers, case]):
                return case
        return None

    async def _questions(self) -> list[Row | list[Row]]:
        try:
            review = await self._session.questions(MAX_QUESTIONS)
        except InputError:
            # `review` would have refused, and so asked nothing
            return []
        return [question.input for question in review.questions]

    def _drawn(self) -> list[Row | list[Row]]:
        samples = self._task.samples
        places = random.Random(self._task.id).sample(range(len(samples)), len(samples))
        if self._task.hidden[0].base != "StreamOperator":
            return [samples[place] for place in places]
        groups = (places[at : at + _STREAM_ROWS] for at in range(0, len(places), _STREAM_ROWS))
        return [[samples[place] for place in sorted(group)] for group in groups]

    async def _truth(self, given: Row | list[Row]) -> Example | None:
        """No hidden case is likely to hold just these rows of a stream, so the solution says."""
        case, session = self._cases.get(canonical(given)), self._session
        if case or not isinstance(given, list) or not self._task.solution:
            return case
        limits, chat = session.request.limits, session.context.chat
        output = await streamed(self._task.solution, given, limits, chat)
        return None if output is None else Example(input=given, output=output)

    def _not_among(self, answers: list[Example]) -> list[Example]:
        asked = {canonical(row) for answer in answers for row in answer.rows}
        return [case for case in self._task.hidden if asked.isdisjoint(map(canonical, case.rows))]

    async def _answer(self, case: Example) -> None:
        self._answers.append(case)
        self._session.answer(case)
        try:
            await loop.repair_until_it_passes(self._session)
        except UnusableReplyError:
            self._session.settle()

    async def _standing(self, allowed: int) -> Standing:
        session = self._session
        code = session.draft.code if session.has_draft else ""
        # a wrong row that was asked about, and never repaired, has not been solved
        cases = replace(self._task, hidden=self.rest.hidden + self._answers)
        solved = (await score(code, cases, session.request.limits, session.context.chat)).solved
        return Standing(
            allowed=allowed,
            answered=len(self._answers),
            solved=solved,
            overclaimed=session.passed and not solved,
        )
