"""Chooses the rows to check on, by shape, in one pass and the same way every time."""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from typing import TypeVar

from opwright.data.records import Record
from opwright.data.survey import Field as Field
from opwright.data.survey import Survey
from opwright.operators.contract import Row
from opwright.text import canonical

SAMPLE_ROWS = 20
MAX_SAMPLE_ROWS = 100
_MAX_WHOLE_CHARACTERS = 2 << 20
_BATCH_ROWS, _BATCH_CHARACTERS = 500, 4 << 20

T = TypeVar("T")


@dataclass(frozen=True)
class Sample:
    # in the order of the file
    records: list[Record]
    # the same rows, those that show the most shapes first
    telling: list[Row]
    fields: list[Field]
    total: int
    # says so when the rows are not the user's data, cannot cover it, or leave some of it out
    note: str = ""
    # all the rows, when they are more than the sample and still few
    whole: list[Row] = field(default_factory=list)
    # no data was given, and these are the examples' inputs or built-in rows
    stands_in: bool = False

    @property
    def rows(self) -> list[Row]:
        return [record.row for record in self.records]

    @property
    def keys(self) -> list[str]:
        return [field.path for field in self.fields if field.depth == 1]


def reservoir(items: Iterable[T], size: int) -> tuple[int, list[T]]:
    """How many items there are, and `size` of them at random: the same ones every time."""
    chance, total = random.Random(0), 0
    kept: list[T] = []
    for total, item in enumerate(items, 1):
        if total <= size:
            kept.append(item)
        elif (place := int(chance.random() * total)) < size:
            kept[place] = item
    return total, kept


def _batches(records: Iterator[Record]) -> Iterator[list[Record]]:
    """They grow slowly, so that the first rows name the fields, and large rows stay few."""
    rows = 1
    while batch := list(islice(records, rows)):
        yield batch
        fitting = _BATCH_CHARACTERS // len(repr(batch[-1].row))
        rows = max(1, min(2 * rows, _BATCH_ROWS, fitting))


def choose_sample(records: Iterable[Record], note: str = "") -> Sample:
    survey, size = Survey(), 0
    whole: list[Row] = []

    def surveyed(batch: list[Record]) -> list[Record]:
        nonlocal size
        survey.add(batch)
        if size <= _MAX_WHOLE_CHARACTERS:
            whole.extend(record.row for record in batch)
            size += sum(len(repr(record.row)) for record in batch)
        return batch

    all_records = chain.from_iterable(map(surveyed, _batches(iter(records))))
    total, ordinary = reservoir(enumerate(all_records, 1), SAMPLE_ROWS)
    chosen = dict(survey.witnesses())
    if len(chosen) > MAX_SAMPLE_ROWS:
        note = f"The data has more shapes than {MAX_SAMPLE_ROWS} rows show; some went unchecked."
        chosen = dict(list(chosen.items())[:MAX_SAMPLE_ROWS])
    for record in ordinary:
        if len(chosen) < SAMPLE_ROWS:
            chosen.setdefault(*record)
    in_order = [chosen[position] for position in sorted(chosen)]
    telling = [record.row for record in chosen.values()]
    whole = whole if len(in_order) < total and size <= _MAX_WHOLE_CHARACTERS else []
    return Sample(in_order, telling, list(survey.fields.values()), total, note, whole)


def with_regressions(sample: Sample, regressions: Sequence[Row]) -> Sample:
    """Add rows that an operator once failed on. They have no line, so their number is 0."""
    known = set(map(canonical, sample.rows))
    new = [row for row in regressions if canonical(row) not in known]
    return replace(
        sample,
        records=sample.records + [Record(0, row) for row in new],
        telling=new[:2] + sample.telling,
        total=max(sample.total, len(sample.records) + len(new)),
        whole=sample.whole and sample.whole + [row for row in new if row not in sample.whole],
    )
