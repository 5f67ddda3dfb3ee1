"""A run's model calls. The journal and the model's code wait for the first, if one comes."""

import contextvars
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from opwright.runner.job import Job
from opwright.runner.plan import Step
from opwright.runner.summary import USAGE, LimitError, Summary
from opwright.runner.supervisor import Serve
from opwright.sandbox.calls import Question, Server

if TYPE_CHECKING:
    from opwright.runner.answers import Answers


@contextmanager
def serving_calls(job: Job, journal: Path, summary: Summary) -> Iterator[Serve]:
    """Puts the usage in the summary, however the run ends."""
    answers: Answers | None = None
    lock, context, interrupted = threading.Lock(), contextvars.copy_context(), False

    def ask(step: Step, row: str, question: Question) -> Future[str]:
        nonlocal answers
        with lock:
            if answers is None:
                from opwright.runner.answers import Answers

                answers = Answers(job, journal)
        # the context carries the progress display and the log into the call
        return context.copy().run(answers.ask, step.position, row, question)

    def serve(step: Step, identity: Callable[[int], str]) -> Server:
        return lambda question: ask(step, identity(question.row), question)

    try:
        yield serve
        if answers:
            answers.require_service()
    except KeyboardInterrupt:
        interrupted = True
        raise
    finally:
        if answers:
            answers.close(wait=not interrupted and not job.cancel.is_set())
        for position, totals in enumerate(summary.operators):
            for name in USAGE:
                setattr(totals, name, getattr(answers.usage(position), name) if answers else 0)
            totals.cost = answers.usage(position).cost if answers else 0.0
        summary.add_up()


@contextmanager
def forgetting_waste(
    journals: Callable[[], Iterable[Path]], cancel: threading.Event
) -> Iterator[None]:
    """Around all of a command's calls. Billed replies of no use are asked for again by the next,
    unless a limit or the user cut this one short: each new allowance would go to those first."""

    def forget() -> None:
        for path in filter(Path.is_file, journals()):
            from opwright.runner.journal import Journal

            with suppress(OSError), closing(Journal(path)) as journal:
                journal.forget_wasted()

    try:
        yield
    except Exception as error:
        if not (isinstance(error, LimitError) or cancel.is_set()):
            forget()
        raise
    forget()
