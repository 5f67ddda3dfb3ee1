"""All the traits of a row: of the fields that the operator reads, its path, and what it writes."""

import ast
import re
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import pairwise
from typing import Any

from opwright.checking.kinds.running import Outcome, Runner
from opwright.checking.kinds.traits import ABSENT, Trait, sketch, traits_of
from opwright.code import syntax
from opwright.code.fields import fields_read
from opwright.operators.contract import Row
from opwright.operators.paths import value_at
from opwright.text import show

Traits = frozenset[Trait]
_CONSTANT = re.compile(r"(?<![\w.-])(\d{4}-\d\d-\d\d)|(?<![\w.-])(-?\d+(?:,\d{3})*(?:\.\d+)?)\b")
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d|\d\d:\d\d")
_MOST_CONSTANTS, _MOST_FIELDS, _MOST_REMEMBERED = 6, 40, 5000


class _Memo(dict[Any, Traits]):
    def __init__(self, find: Callable[[Any], Iterable[Trait]]) -> None:
        self._find = find

    def __missing__(self, key: Any) -> Traits:
        if len(self) > _MOST_REMEMBERED:
            self.clear()
        self[key] = traits = frozenset(self._find(key))
        return traits


class Describer:
    def __init__(self, runner: Runner, target: str = "") -> None:
        self._runner = runner
        source, options = runner.program.source, runner.program.options
        tree = syntax.parse(source) or ast.Module([], [])
        cls = syntax.operator_class(tree)
        defaults = syntax.defaults(cls) if cls else {}
        replaced = [defaults[name] for name in options if name in defaults]
        given = [value for value in syntax.literals(source) if value not in replaced]
        # every text in the code and the options
        self.texts = set(_texts([given, options]))
        self._keys = {step for text in self.texts for step in re.split(r"\.|\[\]", text)}
        self._reads, self._copied = fields_read(source, options), _only_copied(tree)
        self._reads_all = bool(re.search(r"\brow\.(items|values)\(|(dumps|str)\(row[,)]", source))
        found = list(dict.fromkeys(_CONSTANT.findall(target)))[:_MOST_CONSTANTS]
        self._dates = [day for day, _ in found if day]
        self._numbers = [float(number.replace(",", "")) for _, number in found if number]
        # the fields that make kinds, and those that it was seen to write
        self.fields: list[str] = []
        self.written: set[str] = set()
        # facets that have proved to be free text, and need not be worked out
        self.blurred: set[tuple[str, str, str]] = set()
        self._memos: dict[Any, _Memo] = {}

    def describe(
        self, rows: list[Row], outcomes: list[Outcome], more: Iterable[list[Traits]] = ()
    ) -> list[Traits]:
        """`more` holds further traits, a column of them at a time."""
        self._notice_fields(rows)
        values = {field: _column(rows, field) for field in self.fields}
        columns = [*more, self._outcomes(rows, outcomes)]
        for field, column in values.items():
            detail, keys = self._detail("read", field), self._keys
            memo = self._memo(field, traits_of, "read", field)
            columns.append([memo[sketch(value, keys, detail)] for value in column])
            if self._numbers or self._dates:
                memo = self._memo(("sides", field), self._sides, field)
                columns.append([memo[self._compared(value)] for value in column])
        for first, second in pairwise(self.fields[:3]):
            memo = self._memo((first, second), _order, first, second)
            columns.append([memo[order] for order in map(_before, values[first], values[second])])
        whole = self._memo(None, lambda parts: frozenset().union(*parts))
        return [whole[parts] for parts in zip(*columns, strict=True)]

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

    def _notice_fields(self, rows: list[Row]) -> None:
        names = self._reads.names
        if not self._reads.complete:
            present = set[str]().union(*rows)
            named = [text for text in self.texts if re.split(r"\.|\[\]", text)[0] in present]
            names = [*names, *sorted(named), *sorted(self.texts & present)]
            if self._reads_all or not (names or self.fields):
                names += sorted(present)
        names = [name for name in names if name not in self._copied]
        self.fields = list(dict.fromkeys(self.fields + names))[:_MOST_FIELDS]

    def _detail(self, place: str, field: str) -> int:
        if (place, field, "layout") in self.blurred:
            return 0
        wordy = {(place, field, "label"), (place, field, "unit")} & self.blurred
        return 1 if wordy else 2

    def _memo(self, name: Any, find: Callable[..., Iterable[Trait]], *more: str) -> _Memo:
        if name not in self._memos:
            self._memos[name] = _Memo(lambda key: find(key, *more))
        return self._memos[name]

    def _outcomes(self, rows: list[Row], outcomes: list[Outcome]) -> list[Traits]:
        memo, column = self._memo((), self._outcome_traits), []
        asks = self._runner.calls_model
        free = {f for place, f, aspect in self.blurred if (place, aspect) == ("written", "layout")}
        for row, (marks, after, fault) in zip(rows, outcomes, strict=True):
            written = []
            for made in after:
                if made is row:
                    continue
                for key, value in made.items():
                    old = row.get(key, ABSENT)
                    # NaN differs from itself
                    if type(old) is not type(value) or (old != value and old == old):
                        answer = show(value, 60) if asks else ""
                        written.append((key, sketch(value, (), 0 if key in free else 1), answer))
            failure = fault and (fault.kind, fault.exception, fault.timed_out)
            column.append(memo[marks, len(after), failure, tuple(written)])
        return column

    def _outcome_traits(self, key: Any) -> Iterable[Trait]:
        marks, count, failure, written = key
        yield from (Trait("path", "", "step", mark) for mark in marks)
        if failure:
            yield Trait("result", "", "fault", failure)
        elif self._runner.base == "FilterOperator":
            yield Trait("result", "", "count", "it is kept" if count else "it is dropped")
        else:
            yield Trait("result", "", "count", "it gives rows" if count else "it gives no row")
        for field, sketched, answer in written:
            if len(self.written) < 1000:
                self.written.add(field)
            yield from traits_of(sketched, "written", field)
            if answer:
                yield Trait("written", field, "answer", f"is {answer}")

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

    def _sides(self, compared: Any, field: str) -> Iterable[Trait]:
        words = {-1: "is below", 0: "is exactly", 1: "is above"}
        for constant, side in compared:
            name = str(constant).removesuffix(".0")
            yield Trait("read", field, "side" if side else "tie", f"{words[side]} {name}")


def _column(rows: list[Row], field: str) -> list[Any]:
    if "." in field or "[]" in field:
        return [row[field] if field in row else value_at(row, field) for row in rows]
    return [row.get(field, ABSENT) for row in rows]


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


def _order(before: bool | None, first: str, second: str) -> Iterable[Trait]:
    if before is not None:
        words = "is no later than" if before else "is later than"
        yield Trait("read", first, "order", f"{words} {show(second)}")


def _texts(value: Any) -> Iterable[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _texts(item)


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
