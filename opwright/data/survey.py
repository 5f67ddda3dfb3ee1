"""What each field of the data holds, and the first row to show each of its shapes."""

from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from operator import itemgetter
from typing import Any, NamedTuple

from opwright.data import shapes
from opwright.data.records import Record

# objects keyed by ids have no end of paths, and must not crowd out the fields
_MAX_FIELDS, _MAX_NESTED_PATHS = 1000, 300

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


class _Values(NamedTuple):
    """What a batch of rows holds at one path."""

    values: list[Any]
    # the row that the value at an index came from; slow, so only asked for a new shape
    row_at: Callable[[int], Placed]

    def row_of(self, wanted: Any) -> Placed:
        return self.row_at(next(at for at, value in enumerate(self.values) if value is wanted))

    def row_of_field(self, key: str, index: int) -> Placed:
        holders = enumerate(self.values)
        return self.row_at([at for at, v in holders if isinstance(v, dict) and key in v][index])

    def row_of_item(self, index: int) -> Placed:
        holders = enumerate(self.values)
        return self.row_at([at for at, v in holders if isinstance(v, list) for _ in v][index])


class Survey:
    """Remembers the first row to show each shape, and the row with each field's longest value."""

    def __init__(self) -> None:
        self.fields: dict[tuple[str, int], Field] = {}
        self._root = Field("", 0)
        self._nested = 0
        self._columns: dict[tuple[str, int], shapes.Column] = defaultdict(shapes.Column)
        self._first: dict[tuple[str, int, str], Placed] = {}
        self._longest: dict[tuple[str, int], Placed] = {}

    def add(self, batch: list[Record]) -> None:
        rows, first = [record.row for record in batch], self._root.objects + 1
        self._objects(self._root, rows, _Values(rows, lambda at: Placed(first + at, batch[at])))

    def witnesses(self) -> list[Placed]:
        """Most important first: the fields' own kinds, then nested kinds, then finer traits."""

        def rank(shape: tuple[str, int, str]) -> int:
            path, depth, name = shape
            if name == MISSING or name in self.fields[path, depth].kinds:
                return 0 if depth == 1 else 2
            return 4 if name.startswith(shapes.LAYOUT) else 3

        ranked = [(rank(shape), record) for shape, record in self._first.items() if shape[1]]
        ranked.sort(key=lambda pair: pair[1].position)
        ranked += [(1 if depth == 1 else 3, record) for (_, depth), record in self._longest.items()]
        return [record for _, record in sorted(ranked, key=lambda pair: pair[0])]

    def _objects(self, holder: Field, objects: list[dict[str, Any]], held: _Values) -> None:
        columns = _columns(objects)
        if not holder.objects:
            self._first[holder.path, holder.depth, "object"] = held.row_of(objects[0])
        prefix, depth = f"{holder.path}." if holder.depth else "", holder.depth + 1
        for key, values in columns.items():
            known = self.fields.get((prefix + key, depth))
            if known is None and (known := self._new_field(prefix + key, holder)):
                known.parent = holder
                holder.keys.add(key)
                if holder.objects:
                    earlier = self._first[holder.path, holder.depth, "object"]
                    self._first[known.path, depth, MISSING] = earlier
            if known:
                self._values(known, _Values(values, partial(held.row_of_field, key)))
        holder.objects += len(objects)
        for key in holder.keys:
            shape = (prefix + key, depth, MISSING)
            if len(columns.get(key, ())) < len(objects) and shape not in self._first:
                self._first[shape] = held.row_of(next(row for row in objects if key not in row))

    def _new_field(self, path: str, holder: Field) -> Field | None:
        if holder.depth:
            if self._nested == _MAX_NESTED_PATHS or holder.depth == shapes.MAX_DEPTH:
                return None
            self._nested += 1
        elif len(holder.keys) == _MAX_FIELDS:
            return None
        created = self.fields[path, holder.depth + 1] = Field(path, holder.depth + 1)
        return created

    def _values(self, known: Field, held: _Values) -> None:
        types = dict.fromkeys(map(type, held.values))
        for kind in types:
            values = held.values
            if len(types) > 1:
                values = [value for value in values if type(value) is kind]
            self._note_shapes(known, values, held)
            if isinstance(values[0], str | list) and max(map(len, values)) > known.longest:
                longest = max(values, key=len)
                known.longest = len(longest)
                self._longest[known.path, known.depth] = held.row_of(longest)
            if isinstance(values[0], dict):
                self._objects(known, values, held)
            elif isinstance(values[0], list) and (items := list(chain.from_iterable(values))):
                path = f"{known.path}[]"
                if inner := self.fields.get((path, known.depth + 1)) or self._new_field(
                    path, known
                ):
                    self._values(inner, _Values(items, held.row_of_item))

    def _note_shapes(self, known: Field, values: list[Any], held: _Values) -> None:
        kinds, traits = self._columns[known.path, known.depth].examine(values)
        for kind in kinds:
            if kind not in known.kinds:
                first = known.first_values[kind] = next(
                    value for value in values if shapes.kind_of(value) == kind
                )
                self._first[known.path, known.depth, kind] = held.row_of(first)
        known.kinds.update(kinds)
        for trait, value in traits:
            if (known.path, known.depth, trait) in self._first:
                continue
            if trait.startswith(shapes.LAYOUT):
                if known.layouts == shapes.MAX_LAYOUTS:
                    continue
                known.layouts += 1
            elif trait.startswith(shapes.SCRIPT):
                known.scripts.add(trait.removeprefix(shapes.SCRIPT).title())
            self._first[known.path, known.depth, trait] = held.row_of(value)


def _columns(objects: list[dict[str, Any]]) -> dict[str, list[Any]]:
    # it is twice as quick when all have the same keys, as they mostly do
    if len(set(map(len, objects))) == 1:
        with suppress(KeyError):
            return {key: list(map(itemgetter(key), objects)) for key in objects[0]}
    columns = defaultdict(list)
    for fields in objects:
        for key, value in fields.items():
            columns[key].append(value)
    return columns
