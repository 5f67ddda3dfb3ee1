"""The traits of values, found a column at a time.

Built-in functions reduce each value to a key, such as a text with its digits made 9. There are
few distinct keys, and only those are looked at in Python.
"""

import math
import re
import string
from bisect import bisect
from collections.abc import Callable, Collection, Iterable
from functools import lru_cache, partial
from itertools import chain, compress, islice, repeat
from operator import contains, eq, itemgetter, lt, ne, not_
from typing import Any

from opwright.checking.kinds.traits import (
    ABSENT,
    NOTHING,
    OTHER,
    WORD,
    Facet,
    Trait,
    Traits,
    case_of,
    label_of,
)
from opwright.data.shapes import kind_of
from opwright.operators.contract import Row
from opwright.text import show

# a text up to _TINY may be a placeholder, and one over _LONG is free text
_TINY, _SHORT, _LONG, _DEPTH = 4, 8, 80, 5
# this many texts show whether a column's values repeat
_GLANCE = 64
_DIGITS = bytes.maketrans(string.digits.encode(), b"9" * 10)
_LETTERS = bytes.maketrans(
    (string.digits + string.ascii_letters).encode(), b"9" * 10 + b"a" * 26 + b"A" * 26
)
_WORDS = re.compile(r"[^\W\d_]+(?: +[^\W\d_]+)*")
_POWERS = [10**n for n in range(31)]
# these follow from an operator's path and from what it reads
_NOT_OF_WRITTEN = ("label", "unit", "case", "words", "punctuation")

# "read" or "written", and the field
Where = tuple[str, str]
# the traits of values that are all of one group
Find = Callable[[Any, list[Any]], Iterable[Traits]]
remembered = lru_cache(maxsize=4096)


class Values:
    def __init__(self, keys: Collection[str], blurred: set[Facet]) -> None:
        """The code names the `keys`. The `blurred` facets are free text, and need no work."""
        self._keys, self._blurred = set(keys), blurred

    def traits(self, where: Where, values: list[Any], depth: int = 0) -> list[Traits]:
        return _by_group(type, values, partial(self._of_type, where, depth))

    def _of_type(self, where: Where, depth: int, kind: type, values: list[Any]) -> Iterable[Traits]:
        if kind is str:
            return _once_each(values, partial(self._of_texts, where))
        if kind is int:
            return _of_numbers(where, True, values)
        if kind is float:
            return _by_group(math.isfinite, values, partial(_of_numbers, where))
        if kind is bool:
            return map(_plain, repeat(where), map({True: "true", False: "false"}.get, values))
        if kind is list and depth < _DEPTH:
            return self._of_lists(where, depth, values)
        if kind is dict and depth < _DEPTH:
            return self._of_objects(where, depth, values)
        if values[0] is ABSENT:
            return repeat(NOTHING if depth else _plain(where, "absent"), len(values))
        return repeat(_plain(where, kind_of(values[0])), len(values))

    def _of_texts(self, where: Where, texts: list[str]) -> Iterable[Traits]:
        is_free = (*where, "layout") in self._blurred
        limits = (_TINY + 1, (_SHORT if is_free else _LONG) + 1)
        lengths = set(map(len, texts))
        smallest = bisect(limits, min(lengths))
        if smallest == bisect(limits, max(lengths)):
            return self._of_size(where, smallest, texts)
        sizes = list(map(bisect, repeat(limits), map(len, texts)))
        return _in_groups(sizes, texts, partial(self._of_size, where))

    def _of_size(self, where: Where, size: int, texts: list[str]) -> Iterable[Traits]:
        """The size is 0 for tiny texts, 1 for short ones and 2 for long ones."""
        if size == 2:
            return _of_long_texts(where, texts)
        lengths = map(int.bit_length, map(len, map(str.strip, texts)))
        # no character has this byte in UTF-8
        joined = b"\xff".join(map(str.encode, texts, repeat("utf-8"), repeat("surrogatepass")))
        is_wordy = (*where, "label") in self._blurred or (*where, "unit") in self._blurred
        if size and (is_wordy or where[0] == "written"):
            joined = re.sub(b"aaa+", b"aa", joined.translate(_LETTERS))
        masks = joined.translate(_DIGITS).split(b"\xff")
        only_zeros = map(not_, map(str.strip, texts, repeat("0.,:$% ")))
        return map(_short_text, repeat(where), masks, lengths, only_zeros)

    def _of_lists(self, where: Where, depth: int, lists: list[Any]) -> Iterable[Traits]:
        lengths = map(int.bit_length, map(len, lists))
        items = self._of_items((where[0], f"{where[1]}[]"), depth, lists)
        return map(_list, repeat(where), lengths, map(_last_speaker, lists), items)

    def _of_objects(self, where: Where, depth: int, objects: list[Row]) -> Iterable[Traits]:
        place, field = where
        present, own = set[str]().union(*objects), _plain(where, "an object")
        named = present & self._keys

        def of_group(is_unnamed: bool, group: list[Row]) -> Iterable[Traits]:
            if is_unnamed:
                items = self._of_items((place, f"{field}.*"), depth, [*map(dict.values, group)])
                return map(_with_items, repeat(own), items)
            columns = [
                self.traits((place, f"{field}.{key}"), column(group, key), depth + 1)
                for key in named
            ]
            return map(union, repeat(own), *columns)

        have_same_keys = sum(map(len, objects)) == len(present) * len(objects)
        if have_same_keys:
            return of_group(not named, objects)
        return _by_group(named.isdisjoint, objects, of_group)

    def _of_items(self, where: Where, depth: int, lists: list[Any]) -> Iterable[frozenset[Traits]]:
        """For each list, the distinct traits that its items have."""
        items = iter(self.traits(where, list(chain.from_iterable(lists)), depth + 1))
        return map(frozenset, map(islice, repeat(items), map(len, lists)))


def column(rows: list[Row], field: str) -> list[Any]:
    try:
        return list(map(itemgetter(field), rows))
    except KeyError:
        return list(map(dict.get, rows, repeat(field), repeat(ABSENT)))


@remembered
def union(*parts: Traits) -> Traits:
    return _shared(NOTHING.union(*parts))


@remembered
def _shared(traits: Traits) -> Traits:
    """Equal sets are found much sooner in a dict when they are one object."""
    return traits


@remembered
def _with_items(own: Traits, items: frozenset[Traits]) -> Traits:
    return _shared(own.union(*items))


def _per_key(keys: list[int], find: Callable[[int], Traits]) -> Iterable[Traits]:
    """For a column whose values differ in just one number, which saves a call for each."""
    return map({key: find(key) for key in set(keys)}.__getitem__, keys)


def _once_each(texts: list[str], find: Callable[[list[str]], Iterable[Traits]]) -> Iterable[Traits]:
    """Where the first texts repeat, as labels do, `find` is given only the distinct ones."""
    first = texts[:_GLANCE]
    if len(set(first)) > len(first) / 2:
        return find(texts)
    distinct = list(set(texts))
    return map(dict(zip(distinct, find(distinct), strict=True)).__getitem__, texts)


def _by_group(group_of: Callable[[Any], Any], values: list[Any], find: Find) -> list[Traits]:
    """Gives `find` the values of one group at a time, and puts its answers back in order."""
    distinct = set(map(group_of, values))
    if len(distinct) == 1:
        return list(find(distinct.pop(), values))
    return _in_groups(list(map(group_of, values)), values, find)


def _in_groups(groups: list[Any], values: list[Any], find: Find) -> list[Traits]:
    found = {
        group: iter(find(group, list(compress(values, map(eq, groups, repeat(group))))))
        for group in set(groups)
    }
    return list(map(next, map(found.__getitem__, groups)))


def _of_long_texts(where: Where, texts: list[str]) -> Iterable[Traits]:
    joined, stripped = "".join(texts), list(map(str.strip, texts))
    lengths = list(map(int.bit_length, map(len, stripped)))
    if joined.isascii() and "\n" not in joined and texts == stripped:
        return _per_key(lengths, lambda length: _long_text(where, length, True, False, False))
    flags = map(str.isascii, texts), map(contains, texts, repeat("\n")), map(ne, texts, stripped)
    return map(_long_text, repeat(where), lengths, *flags)


def _of_numbers(where: Where, are_finite: bool, numbers: list[Any]) -> Iterable[Traits]:
    if not are_finite:
        return repeat(_plain(where, "not a finite number"), len(numbers))
    has_point = type(numbers[0]) is float and where[0] == "read"
    if min(numbers) > 0:
        return _per_key(
            list(map(bisect, repeat(_POWERS), numbers)),
            lambda size: _number(where, has_point, size, False, False),
        )
    sizes = map(bisect, repeat(_POWERS), map(abs, numbers))
    signs = map(lt, numbers, repeat(0)), map(not_, numbers)
    return map(_number, repeat(where), repeat(has_point), sizes, *signs)


def _last_speaker(turns: list[Any]) -> str:
    """It matters how a chat ends."""
    if not turns or type(turns[-1]) is not dict:
        return ""
    speaker = turns[-1].get("role") or turns[-1].get("from")
    return speaker if type(speaker) is str else ""


@remembered
def _plain(where: Where, name: str) -> Traits:
    return _traits(where, {"type": f"is {name}"})


@remembered
def _number(where: Where, has_point: bool, size: int, is_negative: bool, is_zero: bool) -> Traits:
    name = "is a number with a decimal point" if has_point else "is a number"
    if is_zero:
        return _traits(where, {"type": name, "sign": "is zero"})
    sign = {"sign": "is negative"} if is_negative else {}
    return _traits(where, {"type": name, "size": size, **sign})


@remembered
def _list(where: Where, length: int, speaker: str, items: frozenset[Traits]) -> Traits:
    return _with_items(_list_itself(where, length, speaker), items)


@remembered
def _list_itself(where: Where, length: int, speaker: str) -> Traits:
    if not length:
        return _plain(where, "an empty list")
    ending = {"ending": f"ends with a turn of {show(speaker, 40)}"} if speaker else {}
    return _traits(where, {"type": "is a list", "items": length, **ending})


@remembered
def _long_text(where: Where, length: int, is_ascii: bool, lines: bool, padded: bool) -> Traits:
    if not length:
        return _plain(where, "empty text")
    aspects = dict.fromkeys(("layout", "punctuation", "case", "label"), OTHER)
    flags = _flags(is_ascii, lines, padded)
    return _traits(where, {**aspects, "type": "is text", "length": length, **flags})


@remembered
def _short_text(where: Where, mask: bytes, length: int, only_zeros: bool) -> Traits:
    text = mask.decode("utf-8", "surrogatepass")
    if not (core := text.strip()):
        return _plain(where, "empty text")
    aspects: dict[str, Any] = {"type": f"is {kind_of(text)}", "length": length}
    aspects |= _flags(text.isascii(), "\n" in text, core != text)
    aspects["punctuation"] = "".join(sorted(set(re.sub(r"[^\W_]|\s", "", core))))
    aspects["words"] = len(core.split())
    digits, words = core.count("9"), WORD.findall(core.lower())
    if digits:
        aspects["digits"] = digits
    if digits and only_zeros:
        aspects["sign"] = "is zero"
    if words:
        aspects["case"] = case_of(core)
        if digits:
            aspects["unit"] = f"has {show(' '.join(dict.fromkeys(words)))} beside its digits"
        else:
            aspects["label"] = label_of(core)
    # a list in a text has the layouts of its items, in whatever number and order
    items = re.split(r"[;,|] +", _WORDS.sub("a", re.sub(r"\d+", "9", core)))
    layouts = (Trait(*where, "layout", f"has the pattern {show(item)}") for item in items)
    return _shared(_traits(where, aspects).union(layouts))


def _flags(is_ascii: bool, lines: bool, padded: bool) -> dict[str, str]:
    flags = {"script": "has characters outside ASCII"} if not is_ascii else {}
    if lines:
        flags["lines"] = "has several lines"
    if padded:
        flags["padding"] = "starts or ends with a space"
    return flags


def _traits(where: Where, aspects: dict[str, Any]) -> Traits:
    skipped = _NOT_OF_WRITTEN if where[0] == "written" else ()
    return frozenset(Trait(*where, *pair) for pair in aspects.items() if pair[0] not in skipped)
