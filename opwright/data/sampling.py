"""Chooses the rows to check on, by shape, in one pass and the same way every time."""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from opwright.data import shapes
from opwright.data.readers import Record
from opwright.operators.contract import Row
from opwright.text import canonical

SAMPLE_ROWS = 20
MAX_SAMPLE_ROWS = 100
_MAX_WHOLE_CHARACTERS = 2 << 20
# objects keyed by ids have no end of paths, and must not crowd out the fields
_MAX_FIELDS, _MAX_NESTED_PATHS, _MAX_LAYOUTS = 1000, 300, 4

MISSING = "missing"


@dataclass
class Field:
    """What was seen at one path, such as `text` or `messages[].role`."""

    path: str
    depth: int
    kinds: Counter[str] = field(default_factory=Counter)
    first_values: dict[str, Any] = field(default_factory=dict)
    scripts: set[str] = field(default_factory=set)
    layouts: int = 0
    longest: int = 0
    # for an object: its keys so far, and how many objects there were
    keys: set[str] = field(default_factory=set)
    objects: int = 0
    parent: "Field | None" = None

    @property
    def missing(self) -> int:
        return self.parent.objects - self.kinds.total() if self.parent else 0


@dataclass(frozen=True)
class Sample:
    # in the order of the file
    records: list[Record]
    # the same rows, those that show the most shapes first
    telling: list[Row]
    fields: list[Field]
    total: int
    # says so when the rows are not the user's data, or cannot cover it
    note: str = ""
    # all the rows, when they are more than the sample and still few
    whole: list[Row] = field(default_factory=list)

    @property
    def rows(self) -> list[Row]:
        return [record.row for record in self.records]

    @property
    def keys(self) -> list[str]:
        return [field.path for field in self.fields if field.depth == 1]


class _Placed(NamedTuple):
    position: int
    record: Record


def choose_sample(records: Iterable[Record], note: str = "") -> Sample:
    survey = _Survey()
    chance = random.Random(0)
    ordinary: list[_Placed] = []
    whole: list[Row] = []
    total = size = 0
    for total, (number, row) in enumerate(records, 1):
        record = _Placed(total, Record(number, row))
        survey.add(record)
        if size <= _MAX_WHOLE_CHARACTERS:
            whole.append(row)
            size += len(repr(row))
        if total <= SAMPLE_ROWS:
            ordinary.append(record)
        elif (place := int(chance.random() * total)) < SAMPLE_ROWS:
            ordinary[place] = record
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


class _Survey:
    """Remembers the first row to show each shape, and the row with each field's longest value."""

    def __init__(self) -> None:
        self.fields: dict[tuple[str, int], Field] = {}
        self._root = Field("", 0)
        self._nested = 0
        self._first: dict[tuple[str, int, str], _Placed] = {}
        self._longest: dict[tuple[str, int], _Placed] = {}

    def add(self, record: _Placed) -> None:
        self._record = record
        self._object(self._root, record.record.row)

    def witnesses(self) -> list[_Placed]:
        """Most important first: the fields' own kinds, then nested kinds, then finer traits."""

        def rank(shape: tuple[str, int, str]) -> int:
            path, depth, name = shape
            if name == MISSING or name in self.fields[path, depth].kinds:
                return 0 if depth == 1 else 2
            return 4 if name.startswith("~") else 3

        ranked = [(rank(shape), record) for shape, record in self._first.items() if shape[1]]
        ranked += [(1 if depth == 1 else 3, record) for (_, depth), record in self._longest.items()]
        return [record for _, record in sorted(ranked, key=lambda pair: pair[0])]

    def _object(self, holder: Field, value: Row) -> None:
        holder.objects += 1
        prefix = f"{holder.path}." if holder.depth else ""
        for key, item in value.items():
            known = self.fields.get((prefix + key, holder.depth + 1))
            if known is None and (known := self._new_field(prefix + key, holder)):
                known.parent = holder
                holder.keys.add(key)
                if holder.objects > 1:
                    earlier = self._first[holder.path, holder.depth, "object"]
                    self._first[known.path, known.depth, MISSING] = earlier
            if known:
                self._value(known, item)
        self._first.setdefault((holder.path, holder.depth, "object"), self._record)
        for key in sorted(holder.keys.difference(value)):
            self._first.setdefault((prefix + key, holder.depth + 1, MISSING), self._record)

    def _new_field(self, path: str, holder: Field) -> Field | None:
        if holder.depth:
            if self._nested == _MAX_NESTED_PATHS or holder.depth == shapes.MAX_DEPTH:
                return None
            self._nested += 1
        elif len(holder.keys) == _MAX_FIELDS:
            return None
        created = self.fields[path, holder.depth + 1] = Field(path, holder.depth + 1)
        return created

    def _value(self, known: Field, value: Any) -> None:
        kind = shapes.kind_of(value)
        known.kinds[kind] += 1
        if kind not in known.first_values:
            known.first_values[kind] = value
            self._first[known.path, known.depth, kind] = self._record
        for trait in shapes.traits_of(value):
            if trait and (known.path, known.depth, trait) not in self._first:
                known.layouts += trait.startswith("~")
                if not trait.startswith("~") or known.layouts <= _MAX_LAYOUTS:
                    self._first[known.path, known.depth, trait] = self._record
                if trait.startswith("script "):
                    known.scripts.add(trait.removeprefix("script ").title())
        if isinstance(value, str | list) and len(value) > known.longest:
            known.longest = len(value)
            self._longest[known.path, known.depth] = self._record
        if isinstance(value, dict):
            self._object(known, value)
        elif isinstance(value, list) and value:
            path = f"{known.path}[]"
            if items := self.fields.get((path, known.depth + 1)) or self._new_field(path, known):
                for item in value:
                    self._value(items, item)
