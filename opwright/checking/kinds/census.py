"""Counts rows by their traits in bounded memory, and then decides which traits tell kinds apart."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from opwright.checking.kinds.describer import Describer
from opwright.checking.kinds.running import Batch, Outcome
from opwright.checking.kinds.traits import MEASURED, NAMED, OTHER, OVERFLOW, Facet, Traits, label_of
from opwright.data.records import Record
from opwright.text import show

MAX_KINDS, MAX_LINES = 2000, 300
# of the kinds, this many are saved for rows with a trait that no row had before
_RESERVE = 500
_MOST_VALUES, _FEW_VALUES = 64, 12
_SOFT = NAMED | MEASURED
_MORE_AND_LESS = {
    "size": ("is {}larger than most", "is {}smaller than most"),
    "digits": ("has {}more digits than most", "has {}fewer digits than most"),
    "words": ("has {}more words than most", "has {}fewer words than most"),
    "items": ("has {}more items than most", "has {}fewer items than most"),
    "length": ("is {}longer than most", "is {}shorter than most"),
}


@dataclass
class Kind:
    rows: int
    # its first row, and what came of it
    record: Record
    outcome: Outcome
    # the row among those that it needs around it, in a stream
    context: Batch
    # in a diff, what came of it before
    former: Outcome | None = None
    # of its first rows
    lines: list[int] = field(default_factory=list)

    def include(self, rows: int, lines: list[int]) -> None:
        self.rows += rows
        if len(self.lines) < MAX_LINES or lines[0] < self.lines[-1]:
            self.lines = sorted(self.lines + lines)[:MAX_LINES]


class Census:
    def __init__(self, describer: Describer) -> None:
        self.rows = 0
        self._describer, self._blurred = describer, describer.blurred
        self._groups: dict[Traits, Kind] = {}
        self._values: dict[Facet, Counter[Any]] = defaultdict(Counter)
        self._verdicts: dict[Facet, Callable[[Any], Any]] = {}

    def add(self, batch: Batch, traits: list[Traits], first_of: Callable[[Traits], Kind]) -> None:
        """`first_of` is asked for a row that has these traits, where they are new."""
        self.rows += len(traits)
        alike = defaultdict(list)
        for record, exact in zip(batch, traits, strict=True):
            alike[exact].append(record.number)
        for exact, lines in alike.items():
            group, rows = self._bounded(exact), len(lines)
            if group not in self._groups and len(self._groups) >= MAX_KINDS - _RESERVE:
                self._make_room()
                group = self._bounded(exact)
            if group not in self._groups and len(self._groups) >= MAX_KINDS - _RESERVE:
                is_new = any(t.value not in self._values.get(t.facet, ()) for t in group)
                if not is_new or len(self._groups) >= MAX_KINDS - 1:
                    group = frozenset([OVERFLOW])
            if group not in self._groups:
                self._groups[group] = first_of(exact)
            self._groups[group].include(rows, lines)
            for trait in group:
                self._values[trait[:3]][trait.value] += rows
        if self.rows >= 100:
            self._blur_free_text()

    def kinds(self) -> dict[Traits, Kind]:
        """Once every row is in."""
        self._blur_free_text()
        self._groups = self._merged(self._judged)
        return self._groups

    def kind_of(self, traits: Traits) -> Traits:
        return self._judged(self._bounded(traits))

    def _bounded(self, traits: Traits) -> Traits:
        kept = []
        for trait in traits:
            if trait[:3] in self._blurred:
                continue
            if trait.aspect in NAMED:
                values = self._values[trait[:3]]
                if len(values) >= _MOST_VALUES and trait.value not in values:
                    trait = trait._replace(value=OTHER)
            kept.append(trait)
        return frozenset(kept)

    def _blur_free_text(self) -> None:
        for facet, values in list(self._values.items()):
            if values[OTHER] > 0.3 * values.total() and values.total() >= self.rows / 10:
                self._blur(facet)

    def _make_room(self) -> None:
        soft = sorted(facet for facet in self._values if facet[2] in _SOFT)
        soft.sort(key=lambda facet: _spread(self._values[facet]))
        while soft and len(self._groups) > MAX_KINDS // 2:
            self._blur(soft.pop())

    def _blur(self, facet: Facet) -> None:
        if facet[2] == "layout":
            # free text is no longer sketched in the detail that these need
            others = ("label", "unit", "punctuation", "case", "digits", "words")
            self._blurred.update((*facet[:2], aspect) for aspect in others)
        self._blurred.add(facet)
        for gone in self._blurred:
            self._values.pop(gone, None)
        self._groups = self._merged(self._bounded)

    def _merged(self, coarser: Callable[[Traits], Traits]) -> dict[Traits, Kind]:
        merged: dict[Traits, Kind] = {}
        for traits, kind in self._groups.items():
            if (first := merged.setdefault(coarser(traits), kind)) is not kind:
                first.include(kind.rows, kind.lines)
        return merged

    def _judged(self, traits: Traits) -> Traits:
        kept = []
        for trait in traits:
            if trait.aspect not in _SOFT:
                kept.append(trait)
                continue
            if trait.facet not in self._verdicts:
                self._verdicts[trait.facet] = self._judge(trait.facet)
            value = self._verdicts[trait.facet](trait.value)
            if trait.aspect == "punctuation" and value != OTHER:
                kept += [trait._replace(value=f"has {show(sign)}") for sign in value]
            elif value:
                kept.append(trait._replace(value=value))
        return frozenset(kept)

    def _judge(self, facet: Facet) -> Callable[[Any], Any]:
        """What is left of each of its values, once all of them are known."""
        place, field, aspect = facet
        values = self._values[facet]
        if aspect in ("case", "words") and not self._tells((place, field, "layout")):
            return lambda value: ""
        if aspect in MEASURED:
            return _outliers(aspect, values)
        if not self._tells(facet):
            return lambda value: ""
        # common labels that the code never names, such as the keys of a grouping, are all alike
        if aspect == "label" and not values.keys() & map(label_of, self._describer.texts):
            total = values.total()
            common = {value for value, rows in values.items() if rows >= max(total / 20, 4)}
            if sum(values[value] for value in common) < 0.7 * total:
                return lambda value: ""
            return lambda value: "" if value in common else value
        return lambda value: value

    def _tells(self, facet: Facet) -> bool:
        """A facet tells kinds apart when its values repeat. Otherwise the text is free."""
        (place, _, aspect), values = facet, self._values[facet]
        total = values.total()
        singles = sum(rows == 1 for rows in values.values())
        if values[OTHER] > 0.3 * total:
            return False
        if (place, aspect) == ("written", "layout"):
            # varied patterns in what it writes only echo those that it read
            return max(values.values(), default=0) >= 0.6 * total
        if sum(rows for rows in values.values() if rows >= max(total / 10, 2)) >= 0.8 * total:
            return True
        if aspect == "answer":
            return singles <= total / 2
        if aspect in ("label", "unit"):
            return len(values) <= _FEW_VALUES and singles <= total / 4
        return len(values) <= _FEW_VALUES and singles <= max(total / 4, 4)


def _spread(values: Counter[Any]) -> float:
    """The chance that two rows differ in it."""
    return 1 - sum(rows * rows for rows in values.values()) / max(values.total(), 1) ** 2


def _outliers(aspect: str, values: Counter[int]) -> Callable[[int], str]:
    """A measure stands out beyond a gap, or beside one value that nearly all rows have."""
    if not values:
        return lambda value: ""
    # the median, so that whatever lies to one side of it is more or less than most
    usual, below = 0, 0
    for usual in sorted(values):
        if (below := below + values[usual]) >= values.total() / 2:
            break
    low = high = usual
    while low - 1 in values:
        low -= 1
    while high + 1 in values:
        high += 1
    rigid = aspect != "length" and values[usual] >= 0.87 * values.total()
    more, less = _MORE_AND_LESS[aspect]

    def verdict(value: int) -> str:
        words = more if value > usual else less
        if not low <= value <= high:
            return words.format("far " if abs(value - usual) > 1 else "")
        return words.format("") if rigid and value != usual else ""

    return verdict
