"""What a session knows of its answers, beyond what they say."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel

from opwright.authoring import real_rows
from opwright.authoring.answers import answers_in, as_fields, fields_in, key_of, mark_of, needed_of
from opwright.authoring.context import Context
from opwright.authoring.narrowing import narrowed
from opwright.authoring.request import Request
from opwright.authoring.study import study
from opwright.blocking import in_daemon_thread
from opwright.data.examples import Answer, Example


class AnswerBook(BaseModel):
    """An answer stays a whole row in the request, for repairs to draw on, and is saved narrow."""

    # by `key_of`: the lines of their rows in the data, and those that no check has seen yet
    lines: dict[str, int] = {}
    new: list[str] = []
    # the data's fields, and those that a run has shown some answer to need
    fields: set[str] = set()
    needed: set[str] = set()

    async def study(self, request: Request, context: Context, code: str) -> list[Answer]:
        """Gives the answers again. A new one now also rules out what `code` left out of its row."""
        answers, new, self.new = answers_in(request), set(self.new), []
        unseen = [answer for answer in answers if key_of(answer) in new]
        if context.data_path:
            records = real_rows.records_in(context.data_path)
            self.lines |= await in_daemon_thread(real_rows.lines_of, unseen, records)
        self.fields = set((await context.sample(request)).keys)
        guessed = self._needed(request, code)
        found = await study(request, context, code, guessed)
        self.needed |= found.needed - guessed
        # someone who typed an example was not shown what it would rule out
        real = await self._real([a for a in unseen if found.absent.get(key_of(a))], context)
        for place, answer in enumerate(answers):
            if key_of(answer) in real and isinstance(answer, Example) and not answer.absent:
                absent = found.absent[key_of(answer)]
                answers[place] = answer.model_copy(update={"absent": absent})
        return answers

    def restore(self, request: Request, data: Path) -> dict[str, Any]:
        """The request's fields, with whole rows in place of the saved ones."""
        saved = answers_in(request)
        whole = real_rows.restored(saved, self.lines, data)
        answered = list(request.answered)
        for old, new in zip(saved, whole, strict=True):
            if new is not old:
                self.lines[key_of(new)] = self.lines[key_of(old)]
                self.needed |= fields_in([old]) - set(getattr(old, "absent", ()))
                answered.append(mark_of(new))
        return as_fields(whole) | {"answered": answered}

    def to_save(self, request: Request, code: str) -> dict[str, Any]:
        """The fields of the notes that hold answers."""
        needed = self._needed(request, code) if request.answered else set()
        saved: dict[str, Answer] = {}
        lines = {}
        for answer in answers_in(request):
            small = narrowed(answer, needed) if mark_of(answer) in request.answered else answer
            saved.setdefault(key_of(small), small)
            if line := self.lines.get(key_of(answer)):
                lines[key_of(small)] = line
        return as_fields(list(saved.values())) | {"lines": lines}

    async def _real(self, answers: list[Answer], context: Context) -> set[str]:
        """The keys of those about a row of the data at hand, or of that which it was written on."""
        real = self.lines.keys() & map(key_of, answers)
        if context.records and (rest := [a for a in answers if key_of(a) not in real]):
            real.update(await in_daemon_thread(real_rows.lines_of, rest, context.records()))
        return real

    def _needed(self, request: Request, code: str) -> set[str]:
        return self.needed | needed_of(request, code, self.fields | fields_in(answers_in(request)))
