"""Refuses a run in which no row holds what an operator reads.

Rows are looked at as they reach each operator, and only until all that it needs has been seen.
"""

import pickle
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from io import BytesIO
from pathlib import Path

from opwright.code.inputs import inputs_of
from opwright.data.json_text import plain_rows
from opwright.data.readers import Notice, Record, ignore, parse_line
from opwright.errors import InputError, OpwrightError
from opwright.models.activity import listener
from opwright.operators.inputs import InputWatch, Row
from opwright.runner.chunks import Chunk
from opwright.runner.job import Job
from opwright.runner.narrowing import narrowed
from opwright.runner.pipeline import run_chain
from opwright.runner.plan import Step, no_model
from opwright.runner.rejects import operators_named
from opwright.runner.sources import read_chunks
from opwright.runner.summary import ApplyError
from opwright.runner.supervisor import WorkerFactory

_HELD_IN_MEMORY_BYTES = 4 << 20
_CHUNKS_BEFORE_WARNING = 200
_FIRST_ROWS = 500


class MissingFieldError(InputError):
    def __init__(self, problem: str) -> None:
        super().__init__(f"{problem}\nIf that is as it should be, pass --allow-missing-fields.")


class InputChecks:
    """One watch for each operator of a chain."""

    def __init__(self, job: Job, watches: list[InputWatch] | None = None) -> None:
        self._job, self.watches = job, watches or _watches_for(job)
        self._lock, self._has_warned = threading.Lock(), False

    def see(self, step: Step, chunk: Chunk) -> None:
        """The chunk is about to go through the step."""
        watch = self.watches[step.position]
        if step.position < 0 or not watch.unmet:
            return
        with self._lock:
            for row in plain_rows(chunk.body, chunk.body.splitlines()) or _readable_rows(chunk):
                watch.see(row)
                if not watch.unmet:
                    break

    def all_met(self) -> bool:
        return not any(watch.unmet for watch in self.watches)

    def take_as_met(self) -> None:
        """For a run that goes on from saved progress: none is saved until all needs are met."""
        for watch in self.watches:
            watch.unmet = []

    def problem(self, steps: int | None = None) -> str:
        with self._lock:
            return next(filter(None, (watch.problem() for watch in self.watches[:steps])), "")

    def warn_early(self) -> None:
        """The end of a long run is late to hear of a misspelt field."""
        if not self._has_warned and (problem := self.problem()):
            self._has_warned = True
            listener.get().notice(f"The run will be refused unless later rows differ: {problem}")

    def require_met(self, steps: int | None = None) -> None:
        """Judge the first `steps`, or all, once the run's rows have gone by."""
        limit = self._job.settings.limit
        # with a limit, or a stream that ends early, those were not all the rows
        if self.problem(steps) and (limit or any(step.is_stream for step in self._job.steps)):
            self.look_ahead(steps)
        if problem := self.problem(steps):
            note = " Only the rows within --limit were tried." if limit else ""
            raise MissingFieldError(problem + note)

    def read(self, start: tuple[int, int] = (0, 0), notice: Notice = ignore) -> Iterator[Chunk]:
        """The rows to run, once they are seen to suit the first step."""
        job = self._job

        def is_ready(chunk: Chunk) -> bool:
            self.see(job.steps[0], chunk)
            self.look_ahead(1)
            return not self.watches[0].unmet

        chunks = read_chunks(job.files, job.data, job.settings.limit, start, notice)
        return held_back(chunks, is_ready, lambda: self.require_met(1))

    def are_met_at_once(self) -> bool:
        """By the first rows of files, and with no model in the chain."""
        job = self._job
        waiting = [step for step in job.steps if self.watches[step.position].unmet]
        if waiting:
            with suppress(ApplyError), self._reaching(waiting[-1], _FIRST_ROWS) as chunks:
                for chunk in chunks:
                    self.see(waiting[-1], chunk)
        return self.all_met()

    @contextmanager
    def _reaching(self, step: Step, limit: int | None) -> Iterator[Iterable[Chunk]]:
        job = self._job
        factory = WorkerFactory(replace(job, workers=1), lambda s, _: no_model(s.name), self.see)
        with (
            closing(read_chunks(job.files, job.data, limit, (0, 0))) as rows,
            run_chain(rows, job.steps[: step.position], factory, lambda chunk: None) as output,
        ):
            yield output

    def look_ahead(self, steps: int | None = None) -> None:
        """Judge the first `steps`, or all, on the whole input, if it can be read again.

        It runs the steps before them to do so, and stops short of calling a model.
        """
        job = self._job
        free = next((step.position for step in job.steps if step.uses_model), len(job.steps))
        watches = self.watches[: free + 1][:steps]
        waiting = [step for step, watch in zip(job.steps, watches, strict=False) if watch.unmet]
        if not (waiting and job.repeatable()):
            return
        # whatever stops the steps before it will stop the run itself, which says why
        with suppress(ApplyError), self._reaching(waiting[-1], None) as output:
            for number, chunk in enumerate(output):
                if job.cancel.is_set():
                    raise OpwrightError("The run was cancelled.")
                if number == _CHUNKS_BEFORE_WARNING:
                    self.warn_early()
                self.see(waiting[-1], chunk)
                if not any(watch.unmet for watch in watches):
                    return
            if problem := self.problem(len(watches)):
                raise MissingFieldError(problem)
            # no row reaches them
            for watch in watches:
                watch.unmet = []


def narrowed_if_sound(job: Job, out: Path | None) -> Job:
    """To say which field is missing, and what there is instead, takes whole rows."""
    narrow = narrowed(job, out)
    return narrow if narrow.files != job.files and InputChecks(job).are_met_at_once() else job


def held_back(
    chunks: Iterable[Chunk], is_ready: Callable[[Chunk], bool], at_end: Callable[[], None]
) -> Iterator[Chunk]:
    """The same chunks, which wait on disk until one is ready. If none is, `at_end` may refuse."""
    rest, held, ready = iter(chunks), 0, []
    with tempfile.SpooledTemporaryFile(_HELD_IN_MEMORY_BYTES) as file:
        for chunk in rest:
            if is_ready(chunk):
                ready.append(chunk)
                break
            try:
                pickle.dump(chunk, file)
                file.flush()
            except OSError as error:
                raise OpwrightError(
                    f"Cannot hold the rows in {tempfile.gettempdir()}: {error.strerror}. "
                    "Give files as --data and --out."
                ) from None
            held += 1
        else:
            at_end()
        file.seek(0)
        for _ in range(held):
            yield pickle.load(file)
    yield from ready
    yield from rest


def _readable_rows(chunk: Chunk) -> Iterator[Row]:
    items = (parse_line(0, line) for line in BytesIO(chunk.body) if line.strip())
    return (item.row for item in items if isinstance(item, Record))


def _watches_for(job: Job) -> list[InputWatch]:
    if not job.settings.require_fields:
        return [InputWatch(step.name, []) for step in job.steps]
    # an operator's own rejects may be just those rows that lack its field
    excused, watches = operators_named(job.files), []
    for step in job.steps:
        # an argument that is a file holds a path, which names no field
        options = step.program.options | dict.fromkeys(step.program.files)
        needs = [] if step.name in excused else inputs_of(step.program.source).needs(options)
        watches.append(InputWatch(step.name, needs))
    return watches
