"""All the traits of a row: of the fields that the operator reads, its path, and what it writes."""

import ast
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from itertools import pairwise, repeat
from operator import is_, is_not
from typing import Any

from opwright.checking.kinds.overlooked import Overlooked
from opwright.checking.kinds.running import Outcome, Runner
from opwright.checking.kinds.traits import (
    ABSENT,
    DROPPED,
    KEPT,
    NO_ROW,
    NOTHING,
    Facet,
    Trait,
    Traits,
    label_of,
)
from opwright.checking.kinds.values import Values, column, remembered, union
from opwright.checking.partners import Link, links_of
from opwright.code import syntax
from opwright.code.fields import fields_read
from opwright.code.needs import reads_whole_row, texts_in
from opwright.operators.contract import Row
from opwright.operators.paths import path_steps, value_at
from opwright.sandbox.child.joins.keys import is_named
from opwright.text import show

_CONSTANT = re.compile(r"(?<![\w.-])(\d{4}-\d\d-\d\d)|(?<![\w.-])(-?\d+(?:,\d{3})*(?:\.\d+)?)\b")
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d|\d\d:\d\d")
_MOST_CONSTANTS, _MOST_FIELDS, _MOST_WRITTEN = 6, 40, 200


class Describer:
    def __init__(self, runner: Runner, target: str = "", blurred: set[Facet] | None = None) -> None:
        self._runner = runner
        source, options = runner.program.source, runner.program.options
        tree = syntax.parse(source) or ast.Module([], [])
        cls = syntax.operator_class(tree)
        defaults = syntax.defaults(cls) if cls else {}
        replaced = [defaults[name] for name in options if name in defaults]
        given = [value for value in syntax.literals(source) if value not in replaced]
        # every text in the code and the options
        self.texts = set(texts_in([given, options]))
        self._keys = {step for text in self.texts for step in path_steps(text)}
        self._reads, self._copied = fields_read(source, options), _only_copied(tree)
        self._reads_all = reads_whole_row(source)
        found = list(dict.fromkeys(_CONSTANT.findall(target)))[:_MOST_CONSTANTS]
        self._dates = [day for day, _ in found if day]
        self._numbers = [float(number.replace(",", "")) for _, number in found if number]
        # the fields that make kinds, and those that it was seen to write
        self.fields: list[str] = []
        self.written: set[str] = set()
        # facets that have proved to be free text, and need not be worked out
        self.blurred = set() if blurred is None else blurred
        self._values = Values(self._keys, self.blurred)
        self._sql = "\n".join(self.texts) if syntax.is_table_operator(source) else ""
        # found in the first rows
        self._links: list[Link] | None = None
        self._overlooked: Overlooked | None = None

    def describe(
        self, rows: list[Row], outcomes: list[Outcome], more: Iterable[list[Traits]] = ()
    ) -> list[Traits]:
        """`more` holds further traits, a column of them at a time."""
        self._notice_fields(rows)
        reads = {field: _at_path(rows, field) for field in self.fields}
        columns: list[Iterable[Traits]] = [*more, self._results(outcomes)]
        columns += self._writes(rows, outcomes)
        if self._overlooked is None:
            # a stream's rows may come out long after they went in
            fields = [] if self._runner.is_stream else self.fields
            self._overlooked = Overlooked(rows, outcomes, fields)
        for field, values in reads.items():
            if self._overlooked:
                columns.append(self._overlooked.traits(field, values, outcomes))
            columns.append(self._values.traits(("read", field), values))
            if self._numbers or self._dates:
                columns.append(map(_sides, repeat(field), map(self._compared, values)))
        if self._links is None:
            program, harness = self._runner.program, self._runner.harness
            self._links = links_of(program, rows, harness.limits, harness.cancel.is_set)
        for link in self._links:
            columns.append([_partner(link.field, link.words(link.fit(row))) for row in rows])
        for first, second in pairwise(self.fields[:3]):
            orders = map(_before, reads[first], reads[second])
            columns.append(map(_order, repeat(first), repeat(second), orders))
        return list(map(union, *columns))

    def example_form(self, outcome: Outcome) -> bool | Row | list[Row] | None:
        _, after, fault = outcome
        if fault:
            return None
        if self._runner.base == "FilterOperator":
            return bool(after)
        if self._runner.base != "MapOperator":
            return after
        # an example must expect something, even of a row that is left as it was
        for names in (self.written, self._keys, after[0]):
            if fields := {name: value for name, value in after[0].items() if name in names}:
                return fields
        return {}

    def absent(self, row: Row, outcome: Outcome) -> list[str]:
        """The fields that a map removed from this row, or wrote only in others."""
        after = outcome[1] if self._runner.base == "MapOperator" else []
        return sorted({*self.written, *row} - after[0].keys()) if after else []

    def _notice_fields(self, rows: list[Row]) -> None:
        names = self._reads.names
        if not self._reads.complete:
            present = set[str]().union(*rows)
            named = [text for text in self.texts if path_steps(text)[0] in present]
            names = [*names, *sorted(named), *sorted(self.texts & present)]
            names += [name for name in sorted(present) if self._sql and is_named(name, self._sql)]
            if self._reads_all or not (names or self.fields):
                names += sorted(present)
        names = [name for name in names if name not in self._copied]
        self.fields = list(dict.fromkeys(self.fields + names))[:_MOST_FIELDS]

    def _results(self, outcomes: list[Outcome]) -> list[Traits]:
        base = self._runner.base
        return [
            _result(base, marks, bool(after), f and (f.kind, f.exception, f.timed_out))
            for marks, after, f in outcomes
        ]

    def _writes(self, rows: list[Row], outcomes: list[Outcome]) -> Iterable[list[Traits]]:
        if self._runner.base == "FilterOperator":
            return []
        if self._runner.base == "MapOperator":
            return self._changes(rows, [after[0] if after else {} for _, after, _ in outcomes])
        origins = [at for at, (_, after, _) in enumerate(outcomes) for _ in after]
        made = [row for _, after, _ in outcomes for row in after]
        merged = [NOTHING] * len(rows)
        for changes in self._changes([rows[at] for at in origins], made):
            for at, traits in zip(origins, changes, strict=True):
                merged[at] = union(merged[at], traits)
        return [merged]

    def _changes(self, rows: list[Row], made: list[Row]) -> Iterable[list[Traits]]:
        """A column for each field that was written. A value left as it was has no traits."""
        # what a map has never set is as it was; of other operators, any field may differ
        for field in sorted(self._runner.fields_set or set[str]().union(*made)):
            old, new = column(rows, field), column(made, field)
            if _are_same(old, new):
                continue
            # a stream may hand on an earlier row, whose other fields are none of its work
            is_known = field in self._keys or field in self.fields
            is_new = old.count(ABSENT) == len(old)
            if self._runner.is_stream and not is_known and not is_new:
                continue
            is_changed = list(map(is_not if is_new else _is_changed, old, new))
            if any(is_changed) and len(self.written) < _MOST_WRITTEN:
                self.written.add(field)
            if field not in self.written:
                continue
            traits = self._values.traits(("written", field), new)
            if not all(is_changed):
                traits = [t if yes else NOTHING for t, yes in zip(traits, is_changed, strict=True)]
            yield traits
            if self._runner.calls_model or str in set(map(type, new)):
                yield self._choices(field, new)

    def _choices(self, field: str, values: list[Any]) -> list[Traits]:
        """A model's answers, or else the texts that were picked from those in the code."""
        if self._runner.calls_model:
            said = ["" if value is ABSENT else f"is {show(value, 60)}" for value in values]
            return [frozenset([Trait("written", field, "answer", s)] if s else []) for s in said]
        return [
            _choice(field, v) if type(v) is str and v in self.texts else NOTHING for v in values
        ]

    def _compared(self, value: Any) -> tuple[tuple[Any, int], ...]:
        """Each constant of the request that the value can be held against, with its side."""
        constants: list[Any] = self._numbers
        if type(value) is str:
            if value[4:5] == value[7:8] == "-":
                constants, value = self._dates, value[:10]
            elif len(value) <= 30 and value[-1:].isdigit():
                with suppress(ValueError):
                    value = float(value.replace(",", "").lstrip("$€£"))
        if constants is self._numbers and type(value) not in (int, float):
            return ()
        return tuple(
            [(constant, (value > constant) - (value < constant)) for constant in constants]
        )


def _at_path(rows: list[Row], field: str) -> list[Any]:
    if "." in field or "[]" in field:
        return [row[field] if field in row else value_at(row, field) for row in rows]
    return column(rows, field)


@remembered
def _result(base: str, marks: tuple[int, ...], gives_rows: bool, failure: Any) -> Traits:
    traits = [Trait("path", "", "step", mark) for mark in marks]
    if failure:
        traits.append(Trait("result", "", "fault", failure))
    elif base == "FilterOperator":
        traits.append(Trait("result", "", "count", KEPT if gives_rows else DROPPED))
    elif base != "MapOperator":
        traits.append(Trait("result", "", "count", "it gives rows" if gives_rows else NO_ROW))
    return frozenset(traits)


@remembered
def _sides(field: str, compared: tuple[tuple[Any, int], ...]) -> Traits:
    traits = []
    for constant, side in compared:
        words = {-1: "is below", 0: "is exactly", 1: "is above"}
        if isinstance(constant, str):
            words |= {-1: "is before", 1: "is after"}
        name = str(constant).removesuffix(".0")
        traits.append(Trait("read", field, "side" if side else "tie", f"{words[side]} {name}"))
    return frozenset(traits)


@remembered
def _partner(field: str, words: str) -> Traits:
    return frozenset([Trait("read", field, "partner", words)])


def _are_same(old: list[Any], new: list[Any]) -> bool:
    if all(map(is_, old, new)):
        return True
    return old == new and list(map(type, old)) == list(map(type, new))


def _is_changed(old: Any, new: Any) -> bool:
    if type(old) is not type(new):
        return new is not ABSENT
    # NaN differs from itself
    return bool(old != new and old == old)


@remembered
def _choice(field: str, text: str) -> Traits:
    return frozenset([Trait("written", field, "label", label_of(text))] if text else [])


def _before(first: Any, second: Any) -> bool | None:
    """For two dates or two times, which may be the ends of a span."""
    if (
        type(first) is str
        and type(second) is str
        and _MOMENT.match(first)
        and _MOMENT.match(second)
    ):
        return first <= second
    return None


@remembered
def _order(first: str, second: str, before: bool | None) -> Traits:
    if before is None:
        return NOTHING
    words = "is no later than" if before else "is later than"
    return frozenset([Trait("read", first, "order", f"{words} {show(second)}")])


def _only_copied(tree: ast.Module) -> set[Any]:
    """Fields that are named nowhere but as in `{"id": row["id"]}`."""
    uses = Counter(n.value for n in ast.walk(tree) if isinstance(n, ast.Constant))
    copies = Counter(
        key.value
        for node in ast.walk(tree)
        if isinstance(node, ast.Dict)
        for key, value in zip(node.keys, node.values, strict=True)
        if isinstance(key, ast.Constant) and isinstance(value, ast.Subscript)
        if getattr(value.slice, "value", None) == key.value
    )
    return {name for name, times in copies.items() if uses[name] == 2 * times}
