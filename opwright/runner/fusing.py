"""Runs maps that follow one another in one worker. A row that fails goes through them singly."""

from dataclasses import replace
from itertools import groupby
from typing import Any

from opwright.code import syntax
from opwright.code.fields import row_uses
from opwright.code.in_place import may_store_inside, setting_in_place
from opwright.runner.chunks import Chunk, RowCounts
from opwright.runner.plan import Step
from opwright.runner.supervisor import WorkerFactory, WorkerSupervisor
from opwright.sandbox.worker import Program

_SOURCE = """from opwright import MapOperator
from opwright.operators.fusing import fused
class Fused(MapOperator):
    def __init__(self, steps):
        self.map = fused(steps)
    def map(self, row):
        pass
"""


class FusedMaps:
    def __init__(self, steps: list[Step], factory: WorkerFactory) -> None:
        self._steps = steps
        self._singly = [WorkerSupervisor(step, factory) for step in steps]
        parts = [_part(step.program) for step in steps]
        step = replace(steps[0], program=Program(_SOURCE, {"steps": parts}))
        self._together, self._is_sound = WorkerSupervisor(step, factory), True

    def close(self) -> None:
        for supervisor in (self._together, *self._singly):
            supervisor.close()

    def process(self, chunk: Chunk, track_lines: bool) -> Chunk:
        if not self._is_sound or not chunk.lines:
            return self._one_by_one(chunk)
        done = self._together.process(replace(chunk, rejects=[], counts=[]), track_lines)
        failed = [removed for removed in done.rejects if removed.kind != "unreadable"]
        # to learn which step it was, and how the row then stood
        body = b"".join(removed.content + b"\n" for removed in failed)
        again = self._one_by_one(Chunk(chunk.source, body, [r.line for r in failed], chunk.reaches))
        if again.body:
            self._is_sound = False
            return self._one_by_one(chunk)
        (whole,) = done.counts
        rows, seconds = whole.rows_out, whole.seconds / len(self._steps)
        counts = [RowCounts(step.position, rows, rows, 0, seconds) for step in self._steps]
        unreadable = [removed for removed in done.rejects if removed.kind == "unreadable"]
        return replace(
            done,
            rejects=[*chunk.rejects, *unreadable, *again.rejects],
            counts=[*chunk.counts, *counts, *again.counts],
        )

    def _one_by_one(self, chunk: Chunk) -> Chunk:
        for supervisor in self._singly:
            chunk = supervisor.process(chunk, track_lines=True)
        return chunk


def supervisors_for(
    steps: list[Step], factory: WorkerFactory
) -> list[WorkerSupervisor | FusedMaps]:
    supervisors: list[WorkerSupervisor | FusedMaps] = []
    for can_fuse, group in groupby(steps, lambda step: factory.job.fuses and _can_fuse(step)):
        run = list(group)
        if can_fuse and len(run) > 1:
            supervisors.append(FusedMaps(run, factory))
        else:
            supervisors += [WorkerSupervisor(step, factory) for step in run]
    return supervisors


def _part(program: Program) -> tuple[str, dict[str, Any], bool, str]:
    """One of the steps that `fused` takes."""
    uses = row_uses(program.source)
    # false only where the code does nothing with the row but look fields up
    may_edit_row = not uses or bool(uses.others) or may_store_inside(program.source)
    quicker = "" if may_edit_row else setting_in_place(program.source)
    return program.source, program.options, may_edit_row, quicker


def _can_fuse(step: Step) -> bool:
    """A file is for its own step alone to read, and one step's seed must not steer another."""
    source = step.program.source
    is_alone = step.uses_model or step.program.files or "random" in source
    return syntax.base_of(source) == "MapOperator" and not is_alone
