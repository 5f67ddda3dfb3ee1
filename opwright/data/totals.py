"""Tells a row of totals from data. A label alone proves nothing: a company may be named Total."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from opwright.data.cells import Cells, Finding, is_empty, is_number, spellings

_TOTAL = frozenset(
    (
        *("total", "totals", "subtotal", "sum", "summe", "gesamt", "gesamtsumme", "insgesamt"),
        *("gesamtergebnis", "zwischensumme", "totale", "totaal", "totalt", "somme", "suma"),
        *("razem", "итого", "всего", "合计", "总计", "小计", "合計", "總計", "小計", "합계"),
    )
)
_SUBTOTAL = frozenset(("subtotal", "zwischensumme", "小计", "小計"))
_STATISTIC = frozenset(("average", "avg", "mean", "median", "count", "min", "max", "平均"))
_LONGEST_LABEL = 60
_WORD = re.compile(r"\w+")

# a column, and which of a number's two spellings is meant
_Place = tuple[int, int]


@dataclass
class _Sum:
    total: float = 0.0
    rows: int = 0
    largest: float = -math.inf
    # the total when the last subtotal was reached
    subtotalled: float = 0.0


def may_be_labelled(row: Cells) -> bool:
    """A quick look at the first cell, for the rows in the middle of a table."""
    return _names_total(_words(next(filter(None, row.values), None)))


def may_sum_up(row: Cells) -> bool:
    words = _words(_label(row))
    return _names_total(words) or _names_statistic(words) or (not words and is_empty(row.values[0]))


class Totals:
    """Adds up the table in a second reading, and only as far as a row that may be a total."""

    def __init__(self, read_body: Callable[[], Iterator[Cells]], label_column: int | None) -> None:
        """`label_column` is the first, if every row fills it."""
        self._read_body, self._label_column = read_body, label_column
        self._body = read_body()
        self._sums: dict[_Place, _Sum] = defaultdict(_Sum)
        self._rows = 0
        self._follows_total = False

    def judge(self, row: Cells, at_end: bool) -> Finding | None:
        """Call it in the order of the rows. `at_end` says that no ordinary row is below."""
        if not (_numbers(row) and (at_end or _is_bare(row))):
            return None
        for above in self._body:
            if above.number >= row.number:
                break
            self._add(above)
        finding = self._at_end(row) if at_end else self._in_the_middle(row)
        if not finding:
            self._add(row)
        elif finding.certain:
            self._follows_total = True
            for column in self._sums.values():
                column.subtotalled = column.total
        return finding

    def _add(self, row: Cells) -> None:
        self._rows += 1
        self._follows_total = False
        _add(self._sums, row)

    def _in_the_middle(self, row: Cells) -> Finding | None:
        if not self._rows:
            below: dict[_Place, _Sum] = defaultdict(_Sum)
            for other in self._read_body():
                if other.number > row.number:
                    _add(below, other)
            return Finding("a total of the rows below", False) if _sums_of(row, below) else None
        if _sums_of(row, self._sums):
            return Finding("a subtotal", certain=_is_subtotal(row))
        return None

    def _at_end(self, row: Cells) -> Finding | None:
        words, numbers = _words(_label(row)), _numbers(row)
        summed = _sums_of(row, self._sums)
        if _names_statistic(words):
            if self._follows_total and _is_bare(row):
                return Finding("a summary", True)
            means = (_is_near(text, self._mean(place)) for place, text in numbers.items())
            return Finding("an average", False) if _is_bare(row) and any(means) else None
        if not words:
            unlabelled = self._label_column is not None and is_empty(row.values[self._label_column])
            all_sums = summed == {column for column, _ in numbers}
            return Finding("a total", False) if unlabelled and all_sums else None
        if not _names_total(words):
            return None
        if summed:
            return Finding("a total", certain=_is_bare(row))
        # one that no longer adds up is still no smaller than its parts
        is_large = all(
            float(text) >= self._sums[place].largest
            for place, text in numbers.items()
            if place[0] == min(numbers)[0]
        )
        if _is_bare(row) and is_large and (len(words) == 1 or _is_subtotal(row)):
            return Finding("a total that does not add up", False)
        return None

    def _mean(self, place: _Place) -> float:
        column = self._sums[place]
        return column.total / column.rows if column.rows > 1 else math.nan


def _add(sums: dict[_Place, _Sum], row: Cells) -> None:
    for place, text in _numbers(row).items():
        column, number = sums[place], float(text)
        column.total += number
        column.rows += 1
        if number > column.largest:
            column.largest = number


def _sums_of(row: Cells, sums: dict[_Place, _Sum]) -> set[int]:
    """The columns in which the row holds the sum of all rows, or of those since a subtotal."""
    found = set()
    for place, text in _numbers(row).items():
        column = sums[place]
        # a "sum" of one number is too easily met by chance
        telling = column.total not in (0, column.largest) or (column.rows and _is_subtotal(row))
        candidates = (column.total, column.total - column.subtotalled)
        if telling and any(_is_near(text, total) for total in candidates):
            found.add(place[0])
    return found


def _is_near(text: str, number: float) -> bool:
    """Whether the number, rounded as the text is, is the text."""
    decimals = len(text.partition(".")[2])
    return math.isclose(float(text), number, rel_tol=1e-12, abs_tol=0.5 * 10**-decimals)


def _numbers(row: Cells) -> dict[_Place, str]:
    return {
        (column, way): text
        for column, value in enumerate(row.values)
        for way, text in enumerate(spellings(value))
        if text.count(".") < 2
    }


def _label(row: Cells) -> Any:
    return next((value for value in row.values if not (is_empty(value) or is_number(value))), None)


def _is_bare(row: Cells) -> bool:
    """Whether it holds a label, and after it nothing but numbers."""
    first, *others = row.texts
    return not is_number(first) and all(is_number(text) or text in "-–—" for text in others)


def _words(label: Any) -> list[str]:
    if label is None:
        return []
    if len(text := str(label)) > _LONGEST_LABEL:
        return [text]
    return _WORD.findall(text.casefold()) or [text]


def _names_total(words: list[str]) -> bool:
    return bool(words) and (words[0] in _TOTAL or words[-1] in _TOTAL)


def _names_statistic(words: list[str]) -> bool:
    return len(words) == 1 and words[0] in _STATISTIC


def _is_subtotal(row: Cells) -> bool:
    """Subtotal, North Total or Grand Total, which nothing is named."""
    words = _words(_label(row))
    return bool(words) and (words[0] in _SUBTOTAL or (len(words) > 1 and words[-1] == "total"))
