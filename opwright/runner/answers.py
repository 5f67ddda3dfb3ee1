"""Serves a run's model calls: from the journal, else from the model, so many at a time."""

import asyncio
import contextvars
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from opwright.blocking import background_loop, wait_for
from opwright.errors import ModelError, RefusedError, UnusableReplyError
from opwright.models.activity import Usage
from opwright.models.chat import Chat
from opwright.runner.job import Job
from opwright.runner.journal import Journal
from opwright.runner.plan import Link
from opwright.runner.station import Serve
from opwright.runner.summary import ApplyError, Summary
from opwright.sandbox.calls import DeclinedError, Question, Server
from opwright.text import digest

_FAILURES_IN_A_ROW = 20


@contextmanager
def serving_calls(job: Job, journal: Path, summary: Summary) -> Iterator[Serve]:
    """Puts the usage in the summary, however the run ends."""
    answers, interrupted = _Answers(job, journal), False
    try:
        yield answers.server
        answers.require_service()
    except KeyboardInterrupt:
        interrupted = True
        raise
    finally:
        answers.close(wait=not interrupted and not job.cancel.is_set())
        for position, tally in enumerate(summary.operators):
            vars(tally).update(answers.usage(position).model_dump())
        summary.usage = sum(map(answers.usage, range(len(summary.operators))), Usage()).model_dump()


class _Answers:
    """Opens no journal and no model until the first call, which most runs never make."""

    def __init__(self, job: Job, journal: Path) -> None:
        self._job, self._journal_path = job, journal
        self._context = contextvars.copy_context()
        self._chats: dict[int, Chat] = {}
        self._asking: dict[str, asyncio.Task[str]] = {}
        # rows that are run again after a worker's death must fail as they did, and not pay again
        self._failed: dict[str, str] = {}
        self._stop: BaseException | None = None
        self._outage: ModelError | None = None
        self._started = self._failures = 0
        self._any_question = self._any_answer = False

    @cached_property
    def _journal(self) -> Journal:
        return Journal(self._journal_path)

    @cached_property
    def _turns(self) -> asyncio.Semaphore:
        return asyncio.Semaphore(self._job.concurrency())

    def usage(self, position: int) -> Usage:
        return self._chats[position].usage if position in self._chats else Usage()

    def server(self, link: Link, identity: Callable[[int], str]) -> Server:
        def serve(question: Question) -> Future[str]:
            self._any_question = True
            asked = (question.prompt, question.system_prompt, question.repeat)
            key = digest(link.position, identity(question.row), *asked)
            answer = self._answer(link.position, key, question)
            return self._context.copy().run(
                asyncio.run_coroutine_threadsafe, answer, background_loop()
            )

        return serve

    def require_service(self) -> None:
        """A short run ends before many calls have failed, though its model was never reached."""
        if self._outage and not self._any_answer:
            raise self._outage

    def close(self, wait: bool) -> None:
        """Calls in flight are paid for, so unless the user is waiting they are kept."""

        async def end() -> None:
            self._stop = self._stop or asyncio.CancelledError()
            for task in () if wait else self._asking.values():
                task.cancel()
            try:
                await asyncio.gather(*self._asking.values(), return_exceptions=True)
            finally:
                if "_journal" in vars(self):
                    self._journal.close()

        if self._any_question:
            wait_for(end())

    async def _answer(self, position: int, key: str, question: Question) -> str:
        if key in self._failed:
            raise DeclinedError(self._failed[key])
        if key not in self._asking:
            if self._stop:
                raise self._stop
            if (known := self._journal.get(key)) is not None:
                self._any_answer = True
                return known
            self._asking[key] = task = asyncio.ensure_future(self._call(position, key, question))
            task.add_done_callback(lambda _: self._asking.pop(key))
        return await asyncio.shield(self._asking[key])

    async def _call(self, position: int, key: str, question: Question) -> str:
        async with self._turns:
            if self._started == self._job.settings.max_calls:
                self._stop = self._stop or ApplyError(
                    f"Stopped at the limit of {self._started} model calls."
                )
            if self._stop:
                raise self._stop
            self._started += 1
            try:
                answer = await self._chat(position).answer(question.prompt, question.system_prompt)
            except ModelError as error:
                raise self._fail(key, error) from None
            self._journal.put(key, answer)
            self._failures, self._any_answer = 0, True
            return answer

    def _fail(self, key: str, error: ModelError) -> Exception:
        """One row's fault, unless the service refuses everything or stays down."""
        if not isinstance(error, UnusableReplyError):
            self._failures, self._outage = self._failures + 1, error
            if isinstance(error, RefusedError) or self._failures >= _FAILURES_IN_A_ROW:
                self._stop = error
                return error
        if len(self._failed) > 100_000:
            self._failed.clear()
        self._failed[key] = str(error).partition("\n")[0]
        return DeclinedError(self._failed[key])

    def _chat(self, position: int) -> Chat:
        async def parameters() -> dict[str, object]:
            return self._job.model().parameters()

        if position not in self._chats:
            self._chats[position] = Chat(parameters, announce=not self._chats)
        return self._chats[position]
