"""Serves a run's model calls: from the journal, else from the model, so many at a time."""

import asyncio
from concurrent.futures import Future
from pathlib import Path

from opwright.blocking import background_loop, wait_for
from opwright.errors import CostLimitError, ModelError, RefusedError, UnusableReplyError
from opwright.models.activity import listener
from opwright.models.chat import REMEDY, ROW_REMEDY, Chat
from opwright.models.faults import WastedReplyError
from opwright.models.slots import Slots
from opwright.models.usage import Usage
from opwright.open_files import allow_many_open_files
from opwright.runner.job import DEFAULT_CONCURRENCY, Job
from opwright.runner.journal import Journal
from opwright.runner.lanes import MORE_LANES
from opwright.runner.summary import LimitError
from opwright.sandbox.calls import DeclinedError, Question
from opwright.text import digest

_FAILURES_IN_A_ROW = 20
# beside its connections, a run has its workers' pipes and its own files open
_OTHER_FILES, _FILES_A_WORKER = 64, 8


class Answers:
    def __init__(self, job: Job, journal: Path) -> None:
        self._job, self._journal = job, Journal(journal)
        self._slots = Slots(_calls_at_a_time(job))
        self._parameters = job.model().parameters()
        # whoever asks for chance wants each row to have an answer of its own
        self._shares_answers = not self._parameters.get("temperature")
        # with others, a reply that was of no use is asked for again. A cost limit bounds replies
        self._conditions = job.model_digest(), bool(job.settings.meter().spending)
        self._chats: dict[int, Chat] = {}
        self._asking: dict[str, asyncio.Task[str]] = {}
        # rows that are run again after a worker's death must fail as they did, and not pay again
        self._failed: dict[str, str] = {}
        self._stop: BaseException | None = None
        self._outage: ModelError | None = None
        self._started = self._failures = 0
        self._any_answer = False

    def usage(self, position: int) -> Usage:
        return self._chats[position].usage if position in self._chats else Usage()

    def ask(self, position: int, row: str, question: Question) -> Future[str]:
        asked = question.prompt, question.system_prompt
        key = own = digest(position, row, *asked, question.repeat)
        if self._shares_answers and not question.wants_another:
            key = digest(*asked)
        answer = self._answer(position, key, own, question)
        return asyncio.run_coroutine_threadsafe(answer, background_loop())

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
                self._journal.close()

        wait_for(end())

    async def _answer(self, position: int, key: str, own: str, question: Question) -> str:
        """`key` is shared by the rows that ask the same. Version 0.1 kept every answer by `own`."""
        if key != own and (known := self._journal.get(own)) is not None:
            self._any_answer = True
            return known
        if key in self._failed:
            raise DeclinedError(self._failed[key])
        if key not in self._asking:
            if self._stop:
                raise self._stop
            if (known := self._journal.get(key)) is not None:
                self._any_answer = True
                return known
            if reason := self._journal.wasted(digest(key, self._conditions)):
                raise DeclinedError(reason)
            self._asking[key] = task = asyncio.ensure_future(self._call(position, key, question))
            task.add_done_callback(lambda _: self._asking.pop(key))
        return await asyncio.shield(self._asking[key])

    async def _call(self, position: int, key: str, question: Question) -> str:
        async with self._slots.call():
            if self._started == self._job.settings.max_calls:
                self._stop = self._stop or LimitError(
                    f"Stopped at the limit of {self._started} model calls."
                )
            if self._stop:
                raise self._stop
            self._started += 1
            try:
                answer = await self._chat(position).answer(question.prompt, question.system_prompt)
            except CostLimitError as error:
                self._stop = self._stop or LimitError(str(error))
                raise self._stop from None
            except ModelError as error:
                raise self._fail(key, error) from None
            self._journal.put(key, answer)
            self._failures, self._any_answer = 0, True
            return answer

    def _fail(self, key: str, error: ModelError) -> Exception:
        """One row's fault, unless the service refuses everything or stays down."""
        if not isinstance(error, UnusableReplyError):
            # a resumed run asks only what failed before, which says little about the service
            if not self._journal.has(key) or not self._any_answer:
                self._failures += 1
            self._outage = error
            self._journal.put(key, None)
            if isinstance(error, RefusedError) or self._failures >= _FAILURES_IN_A_ROW:
                self._stop = error
                return error
        if len(self._failed) > 100_000:
            self._failed.clear()
        self._failed[key] = str(error).partition("\n")[0]
        if isinstance(error, WastedReplyError):
            self._journal.put_wasted(digest(key, self._conditions), self._failed[key])
        return DeclinedError(self._failed[key])

    def _chat(self, position: int) -> Chat:
        async def parameters() -> dict[str, object]:
            return self._parameters

        if position not in self._chats:
            settings = self._job.settings
            remedy = ROW_REMEDY if settings.names_a_row_model() else REMEDY
            self._chats[position] = Chat(
                parameters, remedy, announce=not self._chats, meter=settings.meter()
            )
        return self._chats[position]


def _calls_at_a_time(job: Job) -> int:
    wanted, files = job.concurrency(), allow_many_open_files()
    spare = files - _OTHER_FILES - _FILES_A_WORKER * (job.workers + MORE_LANES)
    possible = min(wanted, max(spare, DEFAULT_CONCURRENCY))
    if possible < wanted:
        listener.get().notice(
            f"Only {files} files may be open (ulimit -n), so {possible} calls run at a time."
        )
    return possible
