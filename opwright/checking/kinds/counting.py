"""Chooses the rows to run, and the row that stands for each kind."""

import random
from collections import defaultdict, deque
from collections.abc import Iterable
from functools import cached_property
from itertools import chain, compress
from typing import Any

from opwright.checking.kinds.census import Census, Kind
from opwright.checking.kinds.describer import Describer
from opwright.checking.kinds.running import Batch, Outcome, Runner, rows_of
from opwright.checking.kinds.traits import Traits
from opwright.data.records import Record

SAMPLED_ROWS = 50
_CANDIDATES, _BATCHES_KEPT = 20, 8


class Counting:
    def __init__(self, runner: Runner, target: str = "") -> None:
        self.runner, self.describer = runner, Describer(runner, target)
        self.census = Census(self.describer)
        self._recent: deque[Batch] = deque(maxlen=_BATCHES_KEPT)

    def add(
        self,
        batch: Batch,
        outcomes: list[Outcome],
        more: Iterable[list[Traits]] = (),
        former: list[Outcome] | None = None,
    ) -> None:
        traits = self.describer.describe(rows_of(batch), outcomes, more)
        earlier = list(chain.from_iterable(self._recent))
        neighbours = _Neighbours(earlier + batch, self.describer.fields)
        if self.runner.is_stream:
            self._recent.append(batch)

        def first_of(wanted: Traits) -> Kind:
            at = traits.index(wanted)
            if not self.runner.is_stream:
                return Kind(0, batch[at], outcomes[at], [batch[at]], former[at] if former else None)
            places = [n for n in range(at, len(batch)) if traits[n] == wanted][:_CANDIDATES]
            contexts = {n: neighbours.around(len(earlier) + n) for n in places}
            at = max(places, key=lambda n: len(contexts[n]))
            return Kind(0, batch[at], outcomes[at], contexts[at])

        if self.runner.calls_model:
            # a row that the model did not answer shows nothing
            answered = [not fault or fault.kind != "model" for *_, fault in outcomes]
            self.census.add([*compress(batch, answered)], [*compress(traits, answered)], first_of)
        else:
            self.census.add(batch, traits, first_of)


def sampled(batches: Iterable[Batch], runner: Runner) -> Batch:
    """For an operator that calls a model: the rarest kinds of input, and as many rows by lot."""
    size = max(min(SAMPLED_ROWS, runner.harness.limits.max_calls // 2), 1)
    inputs, chance = Counting(runner), random.Random(0)
    drawn: list[tuple[float, Record]] = []
    for batch in batches:
        inputs.add(batch, [((), [], None)] * len(batch))
        drawn += [(chance.random(), record) for record in batch]
        drawn = sorted(drawn, key=lambda pair: pair[0])[:size]
    rarest = sorted(inputs.census.kinds().values(), key=lambda kind: kind.rows)[: size // 2]
    chosen = [kind.record for kind in rarest] + [record for _, record in drawn]
    once = list({id(record): record for record in chosen}.values())
    return sorted(once[:size], key=lambda record: record.number)


class _Neighbours:
    """What a stream makes of a row depends on the rows that share a value with it."""

    def __init__(self, records: Batch, fields: list[str]) -> None:
        self._records, self._fields = records, fields

    @cached_property
    def _places(self) -> dict[tuple[str, str], list[int]]:
        places = defaultdict(list)
        for at, (_, row) in enumerate(self._records):
            for field in self._fields:
                places[field, _loosely(row.get(field))].append(at)
        return places

    def around(self, at: int) -> Batch:
        row, chosen = self._records[at].row, [at]
        shared = [self._places[field, _loosely(row.get(field))] for field in self._fields]
        for places in sorted(shared, key=len):
            here = places.index(at)
            chosen += places[max(here - 2, 0) : here + 2]
        chosen = list(dict.fromkeys(chosen))[:5]
        if len(chosen) == 1:
            chosen.append(at - 1 if at else min(1, len(self._records) - 1))
        return [self._records[place] for place in sorted(set(chosen))]


def _loosely(value: Any) -> str:
    return "" if value is None else str(value).strip().lower()
