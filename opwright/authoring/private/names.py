"""Finds field names that are data: a lookup's keys, or the first row of a file with no header."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from opwright.authoring.private.screens import LIKE_A_VALUE, is_usual, key_of
from opwright.data.records import Record
from opwright.data.sampling import Field, Sample, choose_sample
from opwright.errors import InputError
from opwright.models.activity import listener
from opwright.operators.contract import Row
from opwright.sandbox.side_tables import is_table, side_table
from opwright.text import show

# that a cell holds one of these says nothing, since any table may have such a field
_FIELD_WORDS = """
    account action active address age amount answer area article assistant at author balance body
    brand by caption category channel chat choice chosen city class client code color column
    comment company completion content context conversation cost count country created currency
    customer data date day department dept description discount doc document domain duration email
    employee end error event feedback field file first format from full function gender group
    human id image index info input instruction invoice is item job key kind label lang language
    last lat length level line link location lon mail manager message meta metadata method mobile
    model month name no note num number of option order other output owner paid parent path payment
    phone postcode price priority product project prompt qty quantity query question rank rating
    raw reason reference region rejected reply response result review role row salary score sentence
    sex size sku solution source start state status subject summary system tag target task tax team
    text time timestamp title to token tool topic total type unit updated url user username value
    version website weight word year zip
    姓名 名称 编号 日期 时间 地址 电话 邮箱 金额 价格 数量 类型 类别 状态 标题 内容 文本 标签 备注
"""
_USUAL = frozenset(_FIELD_WORDS.split())
_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W_A-Z]+")
# as the columns of a quiz or a yearly report are named
_COUNTER = re.compile(r"[a-z]|\d\d?|(19|20)\d\d", re.I)
_IDENTIFIER = re.compile(r"[a-z][a-z0-9_.]*")
# a number, an amount, a date or a truth value
_MEASURE = re.compile(r"\W*\d[\W\dTZe]*|true|false", re.I)
_BLANK = re.compile(r"\W*|n/?a|nan|null|none|unknown", re.I)
# as a data dictionary calls the column that lists another table's
_OF_COLUMNS = re.compile(r"(col(umn)?|field|var(iable)?|feature|attribute|header)s?(.?name)?", re.I)


@dataclass(frozen=True)
class Table:
    name: str
    sample: Sample
    # all its rows; None where they can be read only once
    records: Callable[[], Iterable[Record]] | None


class _Place(NamedTuple):
    """Of a value that equals a field's name."""

    # the table's, since tables need not have names
    sample_id: int
    key: str
    # each value of its row is its column's name, as where CSV files were joined
    repeats_header: bool


class _Header:
    """The rows' own fields, or those of an object within them."""

    def __init__(self, table: Table, fields: dict[str, Field]) -> None:
        self.table, self.names = table, list(fields)
        first = next(iter(fields.values()))
        self._is_nested = first.depth > 1
        self._is_one_object = bool(first.parent and first.parent.objects == 1)
        rows = [row for row in table.sample.whole or table.sample.rows if not _repeats_header(row)]
        self._columns = {
            name: _texts(
                field.first_values.values() if self._is_nested else (row.get(name) for row in rows)
            )
            for name, field in fields.items()
        }
        self._measures = {
            name
            for name, texts in self._columns.items()
            if 2 * sum(bool(_MEASURE.fullmatch(text)) for text in texts) > len(texts)
        }

    def data(self, unsaid: set[str], places: Mapping[str, set[_Place]]) -> set[str]:
        """Of the `unsaid` names, those that are data."""
        recurring = {name for name in unsaid if _folded(name) in self._columns[name]}
        plain = {name for name in self.names if name not in unsaid or _is_like_a_field(name)}
        share = len(plain - recurring) / len(self.names)
        found = {name: places.get(_folded(name), set()) for name in unsaid}
        odd = {name for name in unsaid if not _is_ordinary(name)}
        if share <= 0.5 and any(_is_like_its_column(n, self._columns[n]) for n in unsaid):
            return unsaid
        if share < 0.5 and self._is_lookup():
            return unsaid if any(found[name] for name in odd) else odd
        if not any(map(self._heads_measures, self.names)):
            cells = {name for name in odd if any(self._is_a_cell(name, at) for at in found[name])}
            # where most are plainly fields' names, it is a header, and one is a value by chance
            return unsaid if share <= 0.5 and (cells or len(recurring) > 1) else cells
        # it is a real header, but its columns may be named after people, as a pivot's are
        keys = {name for name in odd if any(self._is_a_key(name, at) for at in found[name])}
        if keys and (odd <= self._measures or any(map(_is_full_name, keys))):
            return keys if share > 0.5 else unsaid
        return {name for name in keys if not _IDENTIFIER.fullmatch(name)}

    def _heads_measures(self, name: str) -> bool:
        """Words above numbers or dates, which a row of data would not have."""
        is_words = not (
            re.search(r"\d", name) or _MEASURE.fullmatch(name) or _BLANK.fullmatch(name)
        )
        return is_words and name in self._measures

    def _is_lookup(self) -> bool:
        """One object, unless it looks like a table's only row."""
        if not self._is_one_object:
            return False
        are_identifiers = all(map(_IDENTIFIER.fullmatch, self.names))
        line, row = self.table.sample.records[0]
        if line > 1 and all(isinstance(value, str) for value in row.values()):
            # a line of its own has the names
            return not (are_identifiers or any(map(self._heads_measures, self.names)))
        filled = {name for name, texts in self._columns.items() if texts}
        return not (are_identifiers and self._measures and filled - self._measures)

    def _is_a_key(self, name: str, place: _Place) -> bool:
        """Not where a status or a winner names a column beside it, or a table lists the columns."""
        if place.repeats_header or _OF_COLUMNS.fullmatch(place.key):
            return False
        if place.sample_id != id(self.table.sample):
            return True
        return _is_full_name(name) or (self._is_nested and not _IDENTIFIER.fullmatch(name))

    def _is_a_cell(self, name: str, place: _Place) -> bool:
        """Also in its own column, or in one that shares values with that, as managers and staff."""
        if place.repeats_header:
            return _is_full_name(name) or len(self.names) == 1
        if self._is_a_key(name, place):
            return True
        is_beside = place.sample_id == id(self.table.sample)
        shared = self._columns[name] & self._columns.get(place.key, set())
        return is_beside and (place.key == name or bool(shared))


def tables_in(files: Mapping[str, Path], options: Mapping[str, Any]) -> list[Table]:
    tables = []
    for name, path in files.items():
        # an operator may open such a file itself, and then no prompt has its names
        with suppress(InputError):
            if is_table(path):
                records = side_table(name, path, options).records
                tables.append(Table(name, choose_sample(records()), records))
    return tables


def names_that_are_data(tables: Sequence[Table], said: str) -> dict[str, str]:
    """Each with its table's name. `said` are the user's own words, which are sent in any case."""
    headers = [header for table in tables for header in _headers(table)]
    unsaid = {name for header in headers for name in header.names if not _is_said(name, said)}
    places = _places_of({_folded(name) for name in unsaid if not _is_ordinary(name)}, tables)
    hidden, shown = dict[str, str](), set[str]()
    for header in headers:
        data = header.data(unsaid.intersection(header.names), places)
        hidden |= {name: header.table.name for name in header.names if name in data}
        shown |= set(header.names) - data
    return {name: table for name, table in hidden.items() if name not in shown}


def tell_of(hidden: Mapping[str, str]) -> None:
    for table in dict.fromkeys(hidden.values()):
        names = show([name for name in hidden if hidden[name] == table][:3], 120)
        listener.get().notice(
            f"In {table}, field names such as {names} look like values, so the model gets made-up "
            "ones. If a header is missing, add one. If the code needs one of these names, "
            "put it in your request."
        )


def _is_said(name: str, said: str) -> bool:
    """Also as `Churn reason` says churn_reason."""
    words = r"[\W_]*".join(map(re.escape, _words(name)))
    return bool(words and re.search(rf"(?<![a-z0-9]){words}(?![a-z0-9])", said.casefold()))


def _headers(table: Table) -> list[_Header]:
    headers: dict[int, dict[str, Field]] = defaultdict(dict)
    for field in table.sample.fields:
        if field.parent and (field.depth == 1 or is_usual(field)):
            headers[id(field.parent)][key_of(field)] = field
    return [_Header(table, fields) for fields in headers.values()]


def _places_of(names: set[str], tables: Sequence[Table]) -> dict[str, set[_Place]]:
    places: dict[str, set[_Place]] = defaultdict(set)
    for table in tables if names else ():
        rows: Iterable[Row] = [*table.sample.rows, *table.sample.whole]
        if table.records:
            rows = (record.row for record in table.records())
        for row in rows:
            if cells := list(_cells_among(row, names)):
                repeats = _repeats_header(row)
                for key, text in cells:
                    places[text].add(_Place(id(table.sample), key, repeats))
    return places


def _cells_among(row: Row, names: set[str]) -> Iterator[tuple[str, str]]:
    """At any depth, each with the nearest key above it."""
    cells = list(row.items())
    for key, value in cells:
        if isinstance(value, dict):
            cells += value.items()
        elif isinstance(value, list):
            cells += ((key, item) for item in value)
        elif value is not None and (text := _folded(value)) in names:
            yield key, text


def _repeats_header(row: Row) -> bool:
    # the second file's byte order mark is a part of its first cell
    return all(_folded(key) == _folded(value).lstrip("\ufeff") for key, value in row.items())


def _folded(value: object) -> str:
    return str(value).strip().casefold()


def _texts(values: Iterable[object]) -> set[str]:
    texts = {_folded(value) for value in values if not isinstance(value, dict | list)}
    return {text for text in texts if not _BLANK.fullmatch(text)}


def _is_like_its_column(name: str, texts: set[str]) -> bool:
    return bool(LIKE_A_VALUE.search(name)) and any(map(LIKE_A_VALUE.search, texts))


def _is_full_name(name: str) -> bool:
    words = name.split()
    is_capitalised = len(words) > 1 and words[0][0].isupper() and not words[-1][0].islower()
    return is_capitalised and not any(map(_is_field_word, _words(name)))


def _is_ordinary(name: str) -> bool:
    words = _words(name)
    is_plain = all(
        _is_field_word(word) or (len(word) == 1 and "a" <= word <= "z") for word in words
    )
    return is_plain or bool(_COUNTER.fullmatch(name))


def _is_like_a_field(name: str) -> bool:
    is_joined = re.fullmatch(r"[A-Za-z]+(_[A-Za-z]+)+", name)
    return any(map(_is_field_word, _words(name))) and bool(is_joined or _is_ordinary(name))


def _is_field_word(word: str) -> bool:
    return word in _USUAL or word.removesuffix("s") in _USUAL


def _words(name: str) -> list[str]:
    return [word.casefold() for word in _WORDS.findall(name)]
