"""Tells the rows that remark on a table from its data: totals, footnotes and a row of units."""

import math
import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from itertools import filterfalse
from typing import NamedTuple

from opwright.data.cells import NUMBER, Block, Cells, Grid, singly
from opwright.data.records import Unreadable
from opwright.data.shapes import PLACEHOLDER, kind_of

_MAX_FOOTER_ROWS = 30
_DASHES = ("-", "–", "—")
TOTAL_LABEL = (
    r"(\w+ |sub-?)?(totals?|totale|totaal)\W*|(sum|suma|somme|(zwischen|gesamt)?summe|gesamt"
    r"(ergebnis)?|итого|всего|[合总總小][计計]|합계)\W*"
)
_TOTAL = re.compile(TOTAL_LABEL + r"|(?P<more>total .{0,40})", re.IGNORECASE)
_AVERAGE = re.compile(r"(average|avg|mean|median)\W*", re.IGNORECASE)
_NOTE = re.compile(
    r"((data )?sources?|(foot)?notes?|quelle|来源|注) ?[:：]|[*†‡¹²³©]|\(\d+ rows?\)"
    r"|(generated|exported|last updated) ",
    re.IGNORECASE,
)
_UNIT = re.compile(
    r"\(\D*\)|\[\D*\]|(([%$€£¥]|°[CF]?|[kcmµM]?(g|m|s|l|L|V|A|Wh?|Hz|Pa)[23²³]?|h|min|lbs?|ft"
    r"|days|years|units|pcs|USD|EUR|GBP)(/|$))+"
)
_NAME = re.compile(r"[^\W\d][\w ./()#-]{0,39}")
_USUAL_NAME = re.compile(
    r"(\w+_)?(name|id|date|type|category|description|title|label|text|code|item|product|customer"
    r"|city|country|region|status|qty|quantity|amount|price|cost|count|score|value|age|year|number"
    r"|rating|revenue|sales|weight|total)|\w+ (name|id|date|count|price|amount)",
    re.IGNORECASE,
)


class Remark(NamedTuple):
    # reads on from "is", as in "a total"
    what: str
    certain: bool


def with_remarks(
    body: Grid, again: Iterator[Cells | Unreadable], first_rows: list[Cells]
) -> Iterator[tuple[Cells | Block | Unreadable, Remark | None]]:
    """Each row, and what it is if it is no data. `again` is read only to check a total."""
    sums, previous, remark = _Sums(again), None, None
    for row, in_footer in _with_footer(body):
        if not isinstance(row, Cells):
            remark = remark if isinstance(row, Unreadable) else None
            yield row, None
            continue
        follows_one, remark = bool(remark and remark.certain), None
        if in_footer or _TOTAL.fullmatch(_label(row)):
            above = [other for other in first_rows if other.number < row.number]
            remark = _total(row, above, sums, in_footer, follows_one)
            if previous and in_footer and row.filled and _is_one_text(row):
                remark = _footnote(row, above, row.is_set_apart_from(previous), follows_one)
        if not (previous or remark):
            remark = _units(row, first_rows[1:])
        previous = row
        yield row, remark


def _with_footer(body: Grid) -> Iterator[tuple[Cells | Block | Unreadable, bool]]:
    """Each row, and whether no ordinary row is below it. A block has only data."""
    held: deque[Cells | Block | Unreadable] = deque()
    rows = 0
    for item in _totals_apart(body):
        held.append(item)
        rows += _size(item)
        # one more, so that the row above the footer is not in a block
        while rows - _size(held[0]) > _MAX_FOOTER_ROWS:
            rows -= _size(held[0])
            yield held.popleft(), False
    last = list(singly(held))
    for index, row in enumerate(last):
        is_near_end = len(last) - index <= _MAX_FOOTER_ROWS
        yield row, is_near_end and all(map(may_be_footer, last[index:]))


def _totals_apart(body: Grid) -> Grid:
    for item in body:
        if isinstance(item, Block) and _may_have_total(item):
            yield from item.singly()
        else:
            yield item


def _may_have_total(block: Block) -> bool:
    labels = {(row[0] or next(filter(None, row))).strip() for row in block.rows}
    return any(map(_TOTAL.fullmatch, filterfalse(str.isdigit, labels)))


def _size(item: Cells | Block | Unreadable) -> int:
    return len(item.rows) if isinstance(item, Block) else 1


def may_be_footer(row: Cells | Unreadable) -> bool:
    if isinstance(row, Unreadable):
        return True
    label = _label(row)
    return not label or _is_one_text(row) or any(p.fullmatch(label) for p in (_TOTAL, _AVERAGE))


def _label(row: Cells) -> str:
    """The first cell that holds anything; but nothing for numbers under an empty first cell."""
    first = str(next(filter(None, row.values), "")).strip()
    return "" if row.values[0] in ("", None) and NUMBER.fullmatch(first) else first


def _is_one_text(row: Cells) -> bool:
    """One cell, or a note that its commas have split."""
    first, *others = [str(row.values[index]) for index in row.filled] or [""]
    if others:
        return bool(_NOTE.match(first)) and all(text.startswith(" ") for text in others)
    return not NUMBER.fullmatch(first)


def _numbers(row: Cells) -> Iterator[tuple[tuple[int, str], str]]:
    """Each number as Python writes it, by its column and what is taken for its decimal mark."""
    for column, value in enumerate(row.values):
        if found := NUMBER.fullmatch(str(value).strip()):
            sign = "-" if found[1] or found[2] else ""
            for mark in ".,":
                if found[3].count(mark) < 2:
                    digits = re.sub(rf"[^\d{mark}]", "", found[3]).replace(mark, ".")
                    yield (column, mark), sign + digits


class _Sums:
    """Adds up the columns in a second reading, which goes only as far as it is asked about."""

    def __init__(self, rows: Iterator[Cells | Unreadable]) -> None:
        self._rows = (row for row in rows if isinstance(row, Cells))
        self._all: dict[tuple[int, str], float] = defaultdict(float)
        self._since_total: dict[tuple[int, str], float] = defaultdict(float)
        self._terms: Counter[tuple[int, str]] = Counter()

    def are_in(self, row: Cells) -> bool:
        """Whether it holds the sum of a column: of all rows above, or of those since a total."""
        for above in self._rows:
            if above.number >= row.number:
                break
            self._add(above)
        # the "sum" of one number is too easily met by chance
        found = any(
            self._terms[place] > 1 and _rounds_to(sums[place], text)
            for place, text in _numbers(row)
            for sums in (self._all, self._since_total)
        )
        if found:
            self._since_total.clear()
        else:
            self._add(row)
        return found

    def _add(self, row: Cells) -> None:
        for place, text in _numbers(row):
            if float(text):
                self._terms[place] += 1
            self._all[place] += float(text)
            self._since_total[place] += float(text)


def _rounds_to(total: float, text: str) -> bool:
    rounding = 0.5 * 10 ** -len(text.partition(".")[2])
    return total != 0 and math.isclose(float(text), total, rel_tol=1e-12, abs_tol=rounding)


def _total(
    row: Cells, above: list[Cells], sums: _Sums, in_footer: bool, follows_one: bool
) -> Remark | None:
    """A label alone proves nothing: a company may be named Total."""
    if not row.numeric:
        return None
    label = _label(row)
    is_bare = all(NUMBER.fullmatch(text) or text in _DASHES for text in row.texts[1:])
    if not label:
        lacks_label = all(other.filled[0] < row.filled[0] for other in above)
        return Remark("a total", False) if lacks_label and sums.are_in(row) else None
    if not (named := _TOTAL.fullmatch(label)):
        return Remark("an average", follows_one) if is_bare and _AVERAGE.fullmatch(label) else None
    # not like "Total Recall", and with nothing but numbers
    is_plain = is_bare and not named["more"]
    if (in_footer or is_plain) and sums.are_in(row):
        return Remark("a total", certain=is_bare)
    return Remark("a total", False) if is_plain and (in_footer or not above) else None


def _units(row: Cells, below: list[Cells]) -> Remark | None:
    """`row` is the first under the header."""
    if not below or row.numeric:
        return None
    times = Counter(at for other in below for at in other.numeric)
    numeric = [at for at in row.filled if 2 * times[at] > len(below)]
    words = [str(row.values[at]).strip() for at in numeric]
    if words and len(row.values) > 1 and all(text in _DASHES for text in row.texts):
        return Remark("a row of units", True)
    words = [word for word in words if kind_of(word) != PLACEHOLDER]
    if words and all(map(_UNIT.fullmatch, words)):
        is_bare = all(_UNIT.fullmatch(text) or text in _DASHES for text in row.texts)
        return Remark("a row of units", certain=is_bare)
    if words and numeric == row.filled:
        return Remark("a row of units", False)
    only_numbers_below = all(times[at] == len(below) > 1 for at in numeric)
    if not (words and only_numbers_below) or re.search(r"\d", "".join(words)):
        return None
    # one word among numbers, or the same in several columns, may be just a dirty value
    are_names = len(set(words)) > 1 or _USUAL_NAME.fullmatch(words[0])
    if are_names or _has_other_names(row, numeric, below):
        return Remark("a second row of the header", False)
    return None


def _has_other_names(row: Cells, numeric: list[int], below: list[Cells]) -> bool:
    """Whether a cell beside those above numbers is unlike its column too."""
    for at in set(row.filled).difference(numeric):
        text = str(row.values[at]).strip()
        column = [str(other.values[at]).strip() for other in below if at in other.filled]
        if len(column) > 1 and _NAME.fullmatch(text) and text not in column:
            styles = set(map(_style, column))
            if _USUAL_NAME.fullmatch(text) or (len(styles) <= 2 and _style(text) not in styles):
                return True
    return False


def _style(text: str) -> tuple[bool, ...]:
    """What the values of a column tend to share, and its name does not."""
    has_digit = any(map(str.isdigit, text))
    return text[0].isupper(), text.isupper(), has_digit, "@" in text or "/" in text


def _footnote(row: Cells, above: list[Cells], is_apart: bool, follows_one: bool) -> Remark | None:
    data = [other for other in above if not _is_one_text(other)] or above
    text, column = row.texts[0], row.filled[0]
    usual = [str(other.values[column]) for other in data if column < len(other.values)]
    is_marked = bool(_NOTE.match(text)) and not any(map(_NOTE.match, usual))
    # in a single column, any row may start with "Note:"
    if all(len(other.filled) == 1 for other in data):
        return Remark("a footnote", True) if is_marked and is_apart else None
    is_sentence = len(text.split()) >= 3 + max((len(cell.split()) for cell in usual), default=0)
    certain = follows_one or is_marked or (is_sentence and is_apart)
    return Remark("a footnote", certain) if certain or is_sentence else None
