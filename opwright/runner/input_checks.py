"""Refuses a run in which no row holds what an operator reads.

Rows are looked at as they reach each operator, and only until all that it needs has been seen.
"""

import os
import re
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from io import BytesIO
from pathlib import Path

import msgspec

from opwright.code.inputs import inputs_of
from opwright.code.outputs import fields_changed
from opwright.data.readers import Record, parse_line
from opwright.errors import InputError
from opwright.operators.contract import Row
from opwright.operators.inputs import InputWatch, Need
from opwright.runner.chunks import Chunk
from opwright.runner.job import Job
from opwright.runner.pipeline import run_chain
from opwright.runner.plan import Step, no_model
from opwright.runner.preview import PreviewedInput
from opwright.runner.recorder import RowRecorder
from opwright.runner.rejects import operators_named
from opwright.runner.summary import ApplyError, OperatorSummary, Summary
from opwright.runner.supervisor import WorkerFactory

_decode = msgspec.json.Decoder(dict).decode


class MissingFieldError(InputError):
    def __init__(self, problem: str) -> None:
        super().__init__(f"{problem}\nIf that is as it should be, pass --allow-missing-fields.")


class InputChecks:
    """One watch for each operator of a chain."""

    def __init__(self, watches: list[InputWatch]) -> None:
        self.watches = watches
        self._lock = threading.Lock()
        # needs that the rows met before the operators in between had run
        self._met_earlier: set[tuple[int, Need]] = set()

    @classmethod
    def of(cls, job: Job) -> "InputChecks":
        if not job.settings.require_fields:
            return cls([InputWatch(step.name, []) for step in job.steps])
        # an operator's own rejects may be just those rows that lack its field
        excused = operators_named(job.files)
        return cls([InputWatch(s.name, [] if s.name in excused else _needs(s)) for s in job.steps])

    def all_met(self) -> bool:
        with self._lock:
            return not any(watch.unmet for watch in self.watches)

    def see(self, step: Step, chunk: Chunk) -> None:
        """The chunk is about to go through the step."""
        if step.position >= 0:
            with self._lock:
                _show(chunk, [self.watches[step.position]])

    def add(self, others: list[InputWatch]) -> None:
        """Take in what was seen in another part of the input."""
        for ours, theirs in zip(self.watches, others, strict=True):
            needs = list(dict.fromkeys(ours.needs + theirs.needs))
            met = [need for w in (ours, theirs) for need in w.needs if need not in w.unmet]
            ours.needs, ours.unmet = needs, [need for need in needs if need not in met]
            ours.rows += theirs.rows
            for described in ("found", "fields", "paths", "characters"):
                setattr(ours, described, getattr(theirs, described) | getattr(ours, described))

    def take_as_met(self) -> None:
        """For a run that goes on from saved progress: none is saved until all needs are met."""
        for watch in self.watches:
            watch.unmet = []

    def before_run(self, job: Job, data: PreviewedInput, on_this_machine: bool = True) -> None:
        """Refuse now if the input already tells, and before a model is paid where that can be."""
        self._look_ahead(job, data, 0)
        first_paid = _first_with_model(job.steps)
        if on_this_machine and job.uses_model() and first_paid and not job.settings.limit:
            self._look_ahead(job, data, first_paid)

    def before_sampling(self, job: Job, data: PreviewedInput) -> None:
        """A sample may lack a field that the data has, so it is the data that is judged."""
        self._look_ahead(job, data, 0)
        self._look_ahead(job, data, min(len(job.steps) - 1, _first_with_model(job.steps)))

    def after_failure(self, job: Job, data: PreviewedInput) -> None:
        """A missing field may be why the rows failed, and is then the better thing to report."""
        reached = [i for i, watch in enumerate(self.watches) if watch.problem()]
        if reached and data.repeatable and reached[0] <= _first_with_model(job.steps):
            self._look_ahead(job, data, reached[0])

    def after_trial(self, job: Job, data: PreviewedInput) -> None:
        """Only some of the rows were run, and the others may have the field."""
        reached = [i for i, watch in enumerate(self.watches) if watch.problem()]
        if reached and data.repeatable:
            self._look_ahead(job, data, min(reached[-1], _first_with_model(job.steps)))
        for position, watch in enumerate(self.watches):
            watch.unmet = [n for n in watch.unmet if (position, n) not in self._met_earlier]
        _require_met(self.watches, " Only some of the rows were tried.")

    def after_run(self) -> None:
        _require_met(self.watches)

    def _look_ahead(self, job: Job, data: PreviewedInput, start: int) -> None:
        """Run the steps before `start`, none of which calls a model, and look at their output.

        That also judges each later step, on the fields that no step in between can change.
        """
        own = self.watches[: start + 1]
        later = {
            step.position: InputWatch(step.name, needs)
            for step in job.steps[start + 1 :]
            if (
                needs := _unchanged(
                    self.watches[step.position].unmet, job.steps[start : step.position]
                )
            )
        }
        looking = [own[start], *later.values()]
        if not any(watch.unmet for watch in (*own, *looking)):
            return
        # whatever stops these steps will stop the run itself, which says why
        with suppress(ApplyError), ExitStack() as cleanup:
            for chunk in self._output_of(job, data, job.steps[:start], cleanup):
                _show(chunk, looking)
                if not any(watch.unmet for watch in (*own, *looking)):
                    break
            first_rows = job.settings.limit and not data.repeatable
            note = " Only the rows within --limit were read." if first_rows else ""
            _require_met([*own, *later.values()], note)
            for position, watch in later.items():
                self._met_earlier.update((position, need) for need in watch.needs)

    def _output_of(
        self, job: Job, data: PreviewedInput, steps: list[Step], cleanup: ExitStack
    ) -> Iterable[Chunk]:
        chunks = cleanup.enter_context(closing(data.preview()))
        if not steps:
            return chunks
        keep_going = job.settings.keep_going
        factory = WorkerFactory(
            job.limits,
            lambda step, _: no_model(step.name),
            1,
            False,
            keep_going,
            job.cancel.is_set,
            self.see,
        )
        summary = Summary(operators=[OperatorSummary(step.name) for step in steps])
        nowhere = cleanup.enter_context(Path(os.devnull).open("wb"))  # noqa: SIM115
        recorder = RowRecorder(steps, summary, {"rejects": nowhere}, keep_going)
        return run_chain(chunks, steps, factory, 1, recorder.record, cleanup)


def _needs(step: Step) -> list[Need]:
    # an argument that is a file holds a path, which names no field
    options = step.program.options | dict.fromkeys(step.program.files)
    return inputs_of(step.program.source).needs(options)


def _first_with_model(steps: list[Step]) -> int:
    return next((step.position for step in steps if step.uses_model), len(steps))


def _unchanged(needs: list[Need], steps: list[Step]) -> list[Need]:
    """The needs whose fields these steps leave as they find them."""
    for step in steps if needs else ():
        changed = fields_changed(step.program.source, step.program.options)
        if changed is None:
            return []
        # a step that reads a whole list or object may change what is inside it
        opened = inputs_of(step.program.source).names(step.program.options)
        needs = [
            need
            for need in needs
            if not any(
                _top(field.name) in map(_top, changed)
                or (field.name != _top(field.name) and _top(field.name) in opened)
                for field in need
            )
        ]
    return needs


def _top(path: str) -> str:
    return re.split(r"\.|\[\]", path)[0]


def _show(chunk: Chunk, watches: list[InputWatch]) -> None:
    watches = [watch for watch in watches if watch.unmet]
    for row in _rows(chunk) if watches else ():
        for watch in watches:
            watch.see(row)
        if not (watches := [watch for watch in watches if watch.unmet]):
            return


def _rows(chunk: Chunk) -> Iterator[Row]:
    for line in BytesIO(chunk.body):
        try:
            yield _decode(line)
        except (ValueError, RecursionError):
            if line.strip() and isinstance(item := parse_line(0, line), Record):
                yield item.row


def _require_met(watches: list[InputWatch], note: str = "") -> None:
    for watch in watches:
        if problem := watch.problem():
            raise MissingFieldError(problem + note)
