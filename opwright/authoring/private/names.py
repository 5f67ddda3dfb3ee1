"""Finds field names that are data: a lookup's keys, or the first row of a file with no header."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from opwright.authoring.private.screens import LIKE_A_VALUE, is_usual, key_of
from opwright.data.records import Record
from opwright.data.sampling import Field, Sample, choose_sample
from opwright.errors import InputError
from opwright.models.activity import listener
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


@dataclass(frozen=True)
class Table:
    name: str
    sample: Sample
    # all its rows; None where they can be read only once
    records: Callable[[], Iterable[Record]] | None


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
    headers = [(table.name, header) for table in tables for header in _headers(table.sample)]
    unsaid = {name for _, header in headers for name in header if not _is_said(name, said)}
    found = _among_values({name for name in unsaid if not _is_ordinary(name)}, tables)
    hidden, shown = dict[str, str](), set[str]()
    for table, header in headers:
        data = _data_in(header, unsaid & header.keys(), found)
        hidden |= {name: table for name in header if name in data}
        shown |= header.keys() - data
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


def _headers(sample: Sample) -> list[dict[str, Field]]:
    """The rows' own fields, and those of each object within them."""
    headers: dict[int, dict[str, Field]] = defaultdict(dict)
    for field in sample.fields:
        if field.parent and (field.depth == 1 or is_usual(field)):
            headers[id(field.parent)][key_of(field)] = field
    return list(headers.values())


def _data_in(header: dict[str, Field], unsaid: set[str], found: set[str]) -> set[str]:
    values = {name for name in unsaid if name in found or _is_like_its_column(name, header[name])}
    plain = sum(name not in unsaid or _is_like_a_field(name) for name in header) / len(header)
    if values:
        # where most are plainly fields' names, it is a header, and one is a value by chance
        return values if plain > 0.5 else unsaid
    is_one_object = all(field.parent and field.parent.objects == 1 for field in header.values())
    return {name for name in unsaid if is_one_object and plain < 0.5 and not _is_ordinary(name)}


def _among_values(names: set[str], tables: Sequence[Table]) -> set[str]:
    left = {name.strip().casefold() for name in names}
    for table in tables:
        rows: Iterable[object] = [table.sample.rows, table.sample.whole]
        if table.records:
            rows = (record.row for record in table.records())
        for row in rows:
            if not left:
                break
            _strike_out(row, left)
    return {name for name in names if name.strip().casefold() not in left}


def _strike_out(row: object, left: set[str]) -> None:
    values = [row]
    for value in values:
        if isinstance(value, str):
            left.discard(value.strip().casefold())
        elif isinstance(value, dict | list):
            values += value.values() if isinstance(value, dict) else value
        elif value is not None:
            left.discard(str(value))


def _is_like_its_column(name: str, field: Field) -> bool:
    texts = map(str, field.first_values.values())
    return bool(LIKE_A_VALUE.search(name)) and any(map(LIKE_A_VALUE.search, texts))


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
