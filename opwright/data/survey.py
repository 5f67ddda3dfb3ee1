"""What each field of the data holds, and the first row to show each of its shapes."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from opwright.data import shapes
from opwright.data.records import Record
from opwright.operators.contract import Row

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


class Placed(NamedTuple):
    position: int
    record: Record


class Survey:
    """Remembers the first row to show each shape, and the row with each field's longest value."""

    def __init__(self) -> None:
        self.fields: dict[tuple[str, int], Field] = {}
        self._root = Field("", 0)
        self._nested = 0
        self._first: dict[tuple[str, int, str], Placed] = {}
        self._longest: dict[tuple[str, int], Placed] = {}

    def add(self, record: Placed) -> None:
        self._record = record
        self._object(self._root, record.record.row)

    def witnesses(self) -> list[Placed]:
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
