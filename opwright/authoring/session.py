"""A request and its drafts, with a verb for each thing that can be done to them.

No verb decides what comes next. `loop` does, or a graph, a pipeline of blocks or a person.
"""

import functools
import json
import os
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from opwright.authoring.answers import as_fields, contradiction, key_of, mark_of, with_answers
from opwright.authoring.context import Context
from opwright.authoring.draft import Check, Draft, Origin
from opwright.authoring.events import Step, Timeline
from opwright.authoring.history import History, Matches, Repairs
from opwright.authoring.request import Request, make_request, with_feedback
from opwright.authoring.steps import check, compare, match, questions, repair, review, write
from opwright.authoring.steps.questions import QUESTIONS
from opwright.authoring.steps.repair import Round
from opwright.checking.kinds.diff import Diff, diff
from opwright.checking.kinds.review import Review
from opwright.code.injection import inject_serving
from opwright.code.syntax import calls_model
from opwright.data.examples import Answer
from opwright.data.sampling import Sample
from opwright.errors import InputError
from opwright.operators.contract import Row
from opwright.store.notes import Notes, save_operator
from opwright.store.write_cache import Entry
from opwright.text import count, digest, encodable

Verb = TypeVar("Verb", bound=Callable[..., Awaitable[str | None]])


def _step(stage: str) -> Callable[[Verb], Verb]:
    """Makes a verb a step of the timeline. It says what came of it, or None if it was not due."""

    def decorate(verb: Any) -> Any:
        @functools.wraps(verb)
        async def timed(session: "Session", *arguments: Any) -> str | None:
            return await session.timeline.step(stage, lambda: verb(session, *arguments))

        return timed

    return decorate


class Session:
    def __init__(self, request: Request, context: Context, history: History | None = None) -> None:
        self.context, self.history = context, history or History()
        self.timeline = Timeline(lambda: self.context.usage)
        self._request, self._request_key = request, check.request_key(request)

    # what there is

    @property
    def request(self) -> Request:
        return self._request

    @property
    def drafts(self) -> list[Draft]:
        return [self._with_valid_check(draft) for draft in self.history.drafts.values()]

    @property
    def has_draft(self) -> bool:
        return self.history.current in self.history.drafts

    @property
    def draft(self) -> Draft:
        """The one that the verbs act on."""
        return self._with_valid_check(self.history.drafts[self.history.current])

    @property
    def passed(self) -> bool:
        return self.has_draft and self.draft.passed

    @property
    def repairs(self) -> Repairs:
        """Those of the current draft's candidate."""
        candidate = self.draft.candidate if self.has_draft else 0
        return self.history.repairs.setdefault(candidate, Repairs())

    @property
    def contenders(self) -> list[Draft]:
        """The drafts that may yet be the result. Of untested ones, only the current one may."""
        return [
            draft
            for draft in self.drafts
            if draft.number not in self.history.replaced
            and (draft.check or draft.number == self.history.current)
        ]

    def best(self, candidate: int | None = None) -> Draft:
        """Of all the candidates, or of one."""
        return max(draft for draft in self.contenders if candidate in (None, draft.candidate))

    async def sample(self) -> Sample:
        sample = await self.context.sample(self.request)
        self.history.keys = match.listed_keys(sample)
        return sample

    def check_key(self, draft: Draft) -> str:
        files = check.file_stamps(self.request)
        return digest(draft.code, draft.incomplete, self._request_key, files, self.context.data_key)

    # the steps

    @_step("match")
    async def match(self) -> str:
        """Finds the reference operators closest to the request."""
        code = self.draft.code if self.has_draft else ""
        self.history.matches, warnings = await match.match(self.request, self.context, code)
        await self.sample()
        for warning in warnings:
            self.warn(warning)
        return ", ".join(self.history.matches.names)

    @_step("write")
    async def write(self) -> str:
        """Has the model write a new candidate, which gets repair rounds of its own."""
        candidate = self.history.candidates + 1
        draft = await write.write(self.request, self.context, self._matches, candidate)
        self.history.candidates = candidate
        self._add(draft.but(candidate=candidate))
        return draft.incomplete or count(len(draft.code.splitlines()), "line")

    @_step("cache")
    async def recall(self, entry: Entry) -> str:
        """Takes up the code that once passed for this request."""
        self.edit(entry.operator_code, "cache")
        self.history.recalled = entry.attempts
        return count(len(entry.operator_code.splitlines()), "line")

    @_step("inject")
    async def inject(self) -> str | None:
        """Declares `llm_serving` in a draft that calls a model."""
        code = self.draft.code

        async def injected() -> str:
            return inject_serving(code)

        if (edited := await self.context.memo(digest(code), injected)) == code:
            return None
        self._update(self.draft.but(code=edited))
        return "llm_serving declared"

    @_step("execute")
    async def check(self) -> str | None:
        """Runs the draft in the sandbox, unless its verdict is known."""
        if self.draft.check:
            return None
        await self.sample()
        if self.request.answered and not self.draft.incomplete:
            studied = await self.history.answers.study(self.request, self.context, self.draft.code)
            self.change(**as_fields(studied))
        checked, fixed = await check.check(self.request, self.context, self.draft, self.check_key)
        self._update(checked)
        if fixed:
            self._add(fixed)
        return check.summary(self.draft)

    @_step("rewrite")
    async def repair(self) -> str:
        """One round: has the model cure what the check found, or start afresh if it is stuck."""
        latest, best = self.draft, self.best(self.draft.candidate)
        new = await repair.repair(
            self.request, self.context, self._matches, latest, best, self.repairs
        )
        return self._after_round(new)

    @_step("rewrite")
    async def revise(self, wish: str, rows: Sequence[Row] = ()) -> str:
        """One round: has the model make a change, which also joins the request.

        `rows` are those that the wish was said of. Only this round is shown them.
        """
        draft = self.draft
        self.change(target=with_feedback(self.request.target, wish))
        new = await repair.revise(
            self.request, self.context, self._matches, draft, wish, rows, self.repairs
        )
        return self._after_round(new)

    @_step("review")
    async def review(self) -> str | None:
        """Has the editor read a draft that passed, once."""
        draft = self.draft
        if not draft.passed or (draft.check and draft.check.review):
            return None
        opinion = await review.review(self.request, self.context, draft)
        self._update(draft.with_check(review=opinion))
        if opinion.decision == "sent back":
            self.history.sent_back += 1
            self.reject(f"The editor sent it back: {opinion.reason}")
        return str(opinion)

    @_step("compare")
    async def compare(self, drafts: list[Draft]) -> str:
        """Goes on with the best of these, which is the one that agrees most with the others."""
        drafts = compare.with_agreement(drafts, self.request.examples)
        for draft in drafts:
            self._update(draft)
        self.history.compared = [draft.number for draft in drafts]
        self.choose(max(drafts))
        return compare.summary(drafts, self.request.examples)

    # what it does to all the data

    async def questions(self, most: int = QUESTIONS) -> Review:
        """One real row of each kind that no example speaks for, the likeliest to be wrong first."""
        found = await questions.questions(self.request, self.context, self.draft, self.drafts, most)
        if self.draft.check:
            self._update(self.draft.with_check(reach=found))
        return found

    async def measure_reach(self) -> None:
        """Gives a verdict that has none yet a quick review. Code that failed has no reach."""
        if not self.has_draft or not self.draft.check or self.draft.check.reach:
            return
        if self.draft.verdict == "failed":
            return
        try:
            found = await questions.reach(self.request, self.context, self.draft, self.drafts)
        except InputError as error:
            # raising would lose an operator that passed
            self.warn(f"Its reach is not known. {error}")
        else:
            self._update(self.draft.with_check(reach=found))

    async def diff(self, earlier: str) -> Diff | None:
        """The rows on which the draft differs from this code. None unless that is free to learn."""
        code, context = self.draft.code, self.context
        if code == earlier or not context.records or calls_model(code) or calls_model(earlier):
            return None
        programs = self.request.program(earlier), self.request.program(code)
        try:
            return await diff(*programs, self.request.limits, context.records(), context.chat)
        except InputError as error:
            self.warn(f"The old and the new code were not compared on the data. {error}")
            return None

    # what needs no model and no sandbox

    def answer(self, *answers: Answer) -> None:
        """Every later draft is held to them, and the repair rounds begin again."""
        self.change(**with_answers(self.request, answers))
        if self.has_draft:
            self.history.answers.new += map(key_of, answers)
        self.repairs.rounds = 0

    def take_answers(self, answers: Sequence[Answer], typed: bool = True) -> None:
        """Those of someone who cannot be asked which of two that contradict is right."""
        if not answers:
            return
        if typed:
            marks = self.context.typed.union(map(mark_of, answers))
            self.context = replace(self.context, typed=marks)
        found = contradiction(self.request, self.draft.code if self.has_draft else "", answers)
        if found and found.same_row:
            raise InputError(
                f"{found} No operator can meet both, so take out the wrong one. A saved "
                "operator's examples are in its .opwright.json file."
            )
        if found:
            self.warn(f"{found} They differ only in fields that the operator did not read.")
        self.answer(*answers)

    def change(self, **fields: Any) -> None:
        """Goes on with a new request. Any verdict that depended on the old one is gone."""
        request = make_request(**dict(self.request) | fields)
        key = check.request_key(request)
        changes_verdicts = key != self._request_key
        self._request, self._request_key = request, key
        if changes_verdicts and self.has_draft:
            # what failed before may be right now
            self.history.repairs[self.draft.candidate] = Repairs(
                rounds=self.repairs.rounds,
                reason=self.repairs.reason,
                tried=[self.draft.fingerprint],
            )

    def edit(self, code: str, origin: Origin = "user") -> None:
        """Replaces every draft so far with this code, untested."""
        draft = Draft(code=encodable(code), origin=origin)
        if self.has_draft:
            draft = draft.but(parent=self.draft.number, candidate=self.draft.candidate)
        self.history.replaced.update(self.history.drafts)
        self._add(draft)
        self.repairs.repeated, self.repairs.symptom = False, ""

    def choose(self, draft: Draft, only: bool = False) -> None:
        """Makes it the current draft. With `only`, no other can be the best any more."""
        self.history.current = draft.number
        if only:
            self.history.replaced.update(self.history.drafts)
        self.history.replaced.discard(draft.number)

    def reject(self, reason: str, proved: bool = False) -> None:
        """Fails the draft, and a repair is told why. Unless `proved`, it is only an opinion."""
        draft = self.draft
        if not draft.check:
            draft = draft.but(check=Check(key=self.check_key(draft), verdict="failed", proof=""))
        self._update(check.rejected(draft, encodable(reason), proved))

    def settle(self, among_all: bool = False) -> None:
        """No repair follows, so it ends on the best draft: of this candidate, or among all."""
        if not self.has_draft:
            return
        if among_all or (self.draft.check and not self.passed):
            self.choose(self.best(None if among_all else self.draft.candidate))
        self._update(check.concluded(self.draft))

    def warn(self, text: str) -> None:
        if (text := encodable(text)) not in self.history.warnings:
            self.history.warnings.append(text)

    def notes(self, draft: Draft | None = None) -> Notes:
        """What is saved beside the current draft, or another."""
        saved = {name: value for name, value in self.request if name in Notes.model_fields}
        code = (draft or self.draft).code if self.has_draft else ""
        saved |= self.history.answers.to_save(self.request, code)
        return Notes(**saved, data=self.context.data_path, private=self.context.chat.private)

    def save(self, path: Path | None = None) -> None:
        """Writes a draft that passed: to the request's output path, unless another is given."""
        out = path or self.request.output_path
        if out and self.passed and not self.history.unfinished:
            save_operator(Path(out), self.draft.code, self.notes())

    def to_json(self) -> str:
        stored = {
            "request": self.request.model_dump(),
            "history": self.history.model_dump(mode="json"),
            "steps": [step.model_dump() for step in self.timeline.steps],
        }
        # pydantic's own JSON has no NaN, which an example may hold
        return json.dumps(stored, default=os.fspath)

    @classmethod
    def from_json(cls, text: str, context: Context) -> "Session":
        """Its verdicts hold only if `context` has the same data."""
        stored = json.loads(text)
        history = History.model_validate(stored["history"])
        session = cls(make_request(**stored["request"]), context, history)
        session.timeline.steps = [Step(**step) for step in stored["steps"]]
        return session

    @property
    def _matches(self) -> Matches:
        return self.history.matches or Matches(names=[])

    def _with_valid_check(self, draft: Draft) -> Draft:
        if draft.check and draft.check.key != self.check_key(draft):
            return draft.but(check=None)
        return draft

    def _add(self, draft: Draft) -> None:
        self.history.current = max(self.history.drafts, default=0) + 1
        self._update(draft.but(number=self.history.current))
        self.repairs.tried.append(draft.fingerprint)

    def _update(self, draft: Draft) -> None:
        self.history.drafts[draft.number] = draft

    def _after_round(self, new: Round) -> str:
        self.history.repairs[self.draft.candidate] = new.repairs
        if new.repairs.repeated:
            return f"{new.repairs.reason} (the same code came back)"
        self._add(new.draft.but(candidate=self.draft.candidate))
        return new.repairs.reason
