"""Refuses a run in which no row holds what an operator reads.

Rows are looked at as they reach each operator, and only until all that it needs has been seen.
"""

import pickle
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, suppress

from opwright.code.inputs import inputs_of
from opwright.data.readers import Notice, Record, ignore, parse_line
from opwright.errors import InputError, OpwrightError
from opwright.models.activity import listener
from opwright.operators.inputs import InputWatch
from opwright.runner.chunks import Chunk
from opwright.runner.job import Job
from opwright.runner.pipeline import run_chain
from opwright.runner.plan import Step, no_model
from opwright.runner.rejects import operators_named
from opwright.runner.sources import read_chunks
from opwright.runner.summary import ApplyError
from opwright.runner.supervisor import WorkerFactory


class MissingFieldError(InputError):
    def __init__(self, problem: str) -> None:
        super().__init__(f"{problem}\nIf that is as it should be, pass --allow-missing-fields.")


class InputChecks:
    """One watch for each operator of a chain."""

    def __init__(self, watches: list[InputWatch]) -> None:
        self.watches = watches
        self._lock, self._has_warned = threading.Lock(), False

    @classmethod
    def of(cls, job: Job) -> "InputChecks":
        # an operator's own rejects may be just those rows that lack its field
        excused = operators_named(job.files)
        watches = []
        for step in job.steps:
            # an argument that is a file holds a path, which names no field
            options = step.program.options | dict.fromkeys(step.program.files)
            is_checked = job.settings.require_fields and step.name not in excused
            needs = inputs_of(step.program.source).needs(options) if is_checked else []
            watches.append(InputWatch(step.name, needs))
        return cls(watches)

    def see(self, step: Step, chunk: Chunk) -> None:
        """The chunk is about to go through the step."""
        watch = self.watches[step.position]
        if step.position < 0 or not watch.unmet:
            return
        with self._lock:
            for line in filter(bytes.strip, chunk.body.split(b"\n")):
                if not watch.unmet:
                    break
                if isinstance(item := parse_line(0, line), Record):
                    watch.see(item.row)

    def add(self, others: list[InputWatch]) -> None:
        """Take in what was seen in another part of the input."""
        for position, (ours, theirs) in enumerate(zip(self.watches, others, strict=True)):
            if not ours.rows:
                self.watches[position] = theirs
            else:
                ours.unmet = [need for need in ours.unmet if need in theirs.unmet]
                ours.paths |= theirs.paths

    def all_met(self) -> bool:
        return not any(watch.unmet for watch in self.watches)

    def take_as_met(self) -> None:
        """For a run that goes on from saved progress: none is saved until all needs are met."""
        for watch in self.watches:
            watch.unmet = []

    def warn_early(self) -> None:
        """The end of a long run is late to hear of a misspelt field."""
        if not self._has_warned and (problem := self._problem(len(self.watches))):
            self._has_warned = True
            listener.get().notice(f"The run will be refused unless later rows differ: {problem}")

    def after_run(self, steps: int | None = None) -> None:
        """Judge the first `steps`, or all, which have seen every row that they will get."""
        if problem := self._problem(steps or len(self.watches)):
            raise MissingFieldError(problem)

    def read(self, job: Job, start: tuple[int, int], notice: Notice = ignore) -> Iterator[Chunk]:
        """The rows to run. Those that can be read only once wait until the first step suits."""
        chunks = read_chunks(job.files, job.data, job.settings.limit, start, notice)

        def is_ready(chunk: Chunk) -> bool:
            self.see(job.steps[0], chunk)
            return not self.watches[0].unmet

        if job.repeatable():
            return chunks
        return held_back(chunks, is_ready, lambda: self.after_run(1))

    def look_ahead(self, job: Job, steps: int | None = None) -> None:
        """Judge the first `steps` on all the input, as far as that takes no model call."""
        free = next((step.position for step in job.steps if step.uses_model), len(job.steps))
        watches = self.watches[: free + 1][:steps]
        waiting = [position for position, watch in enumerate(watches) if watch.unmet]
        if not (waiting and job.repeatable()):
            return
        last = job.steps[waiting[-1]]
        factory = WorkerFactory(job, lambda step, _: no_model(step.name), self.see)
        # whatever stops these steps will stop the run itself, which says why
        with suppress(ApplyError), ExitStack() as cleanup:
            rows = cleanup.enter_context(closing(read_chunks(job.files, job.data, None, (0, 0))))
            before = job.steps[: last.position]
            for chunk in run_chain(rows, before, factory, 1, lambda chunk: None, cleanup):
                if job.cancel.is_set():
                    raise OpwrightError("The run was cancelled.")
                self.see(last, chunk)
                if not any(watch.unmet for watch in watches):
                    return
            self.after_run(len(watches))

    def _problem(self, steps: int) -> str:
        with self._lock:
            return next(filter(None, (watch.problem() for watch in self.watches[:steps])), "")


def held_back(
    chunks: Iterable[Chunk], is_ready: Callable[[Chunk], bool], at_end: Callable[[], None]
) -> Iterator[Chunk]:
    """The same chunks, which wait on disk until one is ready. If none is, `at_end` may refuse."""
    rest, held = iter(chunks), 0
    with tempfile.SpooledTemporaryFile(4 << 20) as file:
        for chunk in rest:
            pickle.dump(chunk, file)
            held += 1
            if is_ready(chunk):
                break
        else:
            at_end()
        file.seek(0)
        for _ in range(held):
            yield pickle.load(file)
    yield from rest
