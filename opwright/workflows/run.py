"""What users' nodes, hooks and conditions get of a session."""

import copy

from pydantic import ConfigDict

from opwright.authoring.events import Step
from opwright.authoring.loop import repair_is_due
from opwright.authoring.result import Outcome, outcome_of
from opwright.authoring.session import Session
from opwright.data.examples import Example
from opwright.errors import InputError
from opwright.models.chat import messages_of
from opwright.operators.contract import Row


class State(Outcome):
    model_config = ConfigDict(frozen=True)

    target: str
    examples: list[Example]


class Run:
    """All that it hands out is a copy, and none of its methods can raise a verdict."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._error: Exception | None = None

    @property
    def state(self) -> State:
        """The request and the result fields as they stand. Read only."""
        request, outcome = self._session.request, outcome_of(self._session)
        return State(
            **dict(outcome), target=request.target, examples=copy.deepcopy(request.examples)
        )

    @property
    def steps(self) -> list[Step]:
        return list(self._session.timeline.steps)

    @property
    def error(self) -> Exception | None:
        """In a fallback node, the exception that led there."""
        return self._error

    @property
    def needs_repair(self) -> bool:
        """The draft did not pass, and a repair round is left for it."""
        return repair_is_due(self._session)

    async def rows(self) -> list[Row]:
        """A copy of the sample that drafts are checked on."""
        return copy.deepcopy((await self._session.sample()).rows)

    async def ask(self, prompt: str, system_prompt: str = "") -> str:
        """One call to the run's model, counted and logged like any other."""
        return await self._session.context.chat.reply(messages_of(prompt, system_prompt))

    def set_code(self, code: str) -> None:
        """Replace the draft with an operator's whole source. The verdict becomes `untested`."""
        self._session.edit(code)

    def reject(self, reason: str) -> None:
        """Send the draft back. The next repair is told the reason."""
        session_with_draft(self, "reject").reject(reason)

    def warn(self, text: str) -> None:
        """Add a warning to the result."""
        self._session.warn(text)


def session_of(run: Run) -> Session:
    """Not public: it is how the built-in nodes reach the verbs."""
    return run._session


def session_with_draft(run: Run, verb: str) -> Session:
    if not run._session.has_draft:
        raise InputError(f"There is no draft to {verb}. Put a WriteNode before this node.")
    return run._session
