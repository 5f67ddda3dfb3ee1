"""The shapes of values: the differences between rows that tend to break an operator.

They are found a column at a time, so that the work on each value is done by built-in functions.
"""

import math
import re
import string
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import filterfalse
from typing import Any

NUMERIC_TEXT = "numeric text"
PLACEHOLDER = "placeholder text"
MAX_DEPTH = 5
# free text has no end of layouts, so only a field's first few count
MAX_LAYOUTS = 4
# what the names of two sorts of trait start with
LAYOUT, SCRIPT = "~", "script "

# longer text is neither a number nor a placeholder, and has no layout
_SHORT, _LONGEST_WITH_LAYOUT = 40, 32
_NUMBER = re.compile(r"\s*[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?\s*")
_PLACEHOLDERS = {"na", "n/a", "nan", "null", "none", "nil", "-", "--", "?", "#n/a"}
_DIGITS, _LETTERS = re.compile(r"\d+"), re.compile(r"[^\W\d_]+(?: [^\W\d_]+)*")
_KINDS = {type(None): "null", bool: "boolean", int: "integer", list: "list", dict: "object"}
_ASCII = bytes(range(128))
_SAME_DIGITS = bytes.maketrans(string.digits.encode(), b"9" * 10)
_SAME_LETTERS = bytes.maketrans(string.ascii_letters.encode(), b"a" * 52)
_NUMBER_TRAITS: dict[str, Callable[[float], bool]] = {
    "negative": lambda number: number < 0,
    "zero": lambda number: number == 0,
    "huge": lambda number: number > 2**53,
}

# a shape's name, and the first value that has it
Shape = tuple[str, Any]


def kind_of(value: Any) -> str:
    if isinstance(value, str):
        if not value or value.isspace():
            return "empty text"
        if len(value) <= _SHORT:
            if _NUMBER.fullmatch(value):
                return NUMERIC_TEXT
            if value.strip().lower() in _PLACEHOLDERS:
                return PLACEHOLDER
        return "text"
    if isinstance(value, float):
        return "float" if math.isfinite(value) else "NaN"
    return _KINDS[type(value)]


class Column:
    """Counts the kinds, and finds the finer traits, of one field's values."""

    def __init__(self) -> None:
        # those beyond ASCII that it has met, and a pattern that passes over most of them
        self._letters: set[str] = set()
        self._scripts: set[str] = set()
        self._unseen = re.compile(".", re.DOTALL)

    def examine(self, values: list[Any]) -> tuple[Counter[str], list[Shape]]:
        """The values are all of one type."""
        first = values[0]
        if isinstance(first, str):
            return self._texts(values)
        if isinstance(first, float) and not all(map(math.isfinite, values)):
            numbers = [value for value in values if not math.isnan(value)]
            return Counter(map(kind_of, values)), [*_number_traits(numbers)]
        kinds = Counter({kind_of(first): len(values)})
        if isinstance(first, int | float):
            return kinds, [*_number_traits(values)]
        if first is None or all(values):
            return kinds, []
        return kinds, [(f"empty {kind_of(first)}", next(filterfalse(None, values)))]

    def _texts(self, texts: list[str]) -> tuple[Counter[str], list[Shape]]:
        kinds: Counter[str] = Counter()
        short = [text for text in texts if len(text) <= _SHORT]
        # ids, dates and amounts are all different, but come down to a few once their digits are 9
        masks = _masked(short, _SAME_DIGITS)
        distinct = Counter(masks)
        for mask, times in distinct.items():
            kinds[kind_of(mask)] += times
        traits = [
            (layout, short[masks.index(mask)]) for layout, mask in _layouts([*distinct]).items()
        ]
        stripped, blank = list(map(str.strip, texts)), 0
        if stripped != texts:
            traits.append(("padded", next(text for text in texts if text != text.strip())))
            blank = stripped.count("") - kinds["empty text"]
        kinds.update({"text": len(texts) - len(short) - blank, "empty text": blank})
        if "\n" in (joined := "".join(texts)):
            traits.append(("several lines", next(text for text in texts if "\n" in text)))
        if not joined.isascii():
            traits += self._new_scripts(list(filterfalse(str.isascii, texts)))
        return +kinds, traits

    def _new_scripts(self, texts: list[str]) -> Iterator[Shape]:
        joined = "".join(texts).encode(errors="surrogatepass").translate(None, _ASCII)
        found = self._unseen.findall(joined.decode(errors="surrogatepass"))
        for letter in dict.fromkeys(found):
            if (script := _script(letter)) not in self._scripts:
                self._scripts.add(script)
                yield script, next(text for text in texts if letter in text)
        self._letters.update(found)
        # the pattern is worth compiling again only when it lets many known letters through
        if len(found) > 2000:
            self._unseen = re.compile(f"[^{''.join(sorted(self._letters))}]")


def layouts_of(texts: list[str]) -> list[str]:
    return list(map(layout_of, _masked(_masked(texts, _SAME_DIGITS), _SAME_LETTERS)))


def _number_traits(numbers: list[float]) -> Iterator[Shape]:
    extremes = [min(numbers), max(numbers)] if numbers else []
    if 0 in numbers:
        extremes.append(0)
    for name, applies in _NUMBER_TRAITS.items():
        if any(map(applies, extremes)):
            yield name, next(filter(applies, numbers))


def _masked(texts: list[str], table: bytes) -> list[str]:
    """Each text translated, all in one call."""
    joined = "\0".join(texts).encode(errors="surrogatepass").translate(table)
    masks = joined.decode(errors="surrogatepass").split("\0")
    return masks if len(masks) == len(texts) else texts


def _layouts(texts: list[str]) -> dict[str, str]:
    """The first few layouts, each with the first of the texts that has it."""
    masks = _masked(texts, _SAME_LETTERS)
    layouts: dict[str, str] = {}
    for mask in dict.fromkeys(masks):
        if len(mask) <= _LONGEST_WITH_LAYOUT and (layout := layout_of(mask)) not in layouts:
            layouts[layout] = texts[masks.index(mask)]
            if len(layouts) == MAX_LAYOUTS:
                break
    return layouts


@lru_cache(maxsize=4096)
def layout_of(text: str) -> str:
    """2024-01-02 and 2 Jan 2024 differ here, as ~9-9-9 and ~9 a 9."""
    return LAYOUT + _DIGITS.sub("9", _LETTERS.sub("a", text))


@lru_cache(maxsize=16384)
def _script(character: str) -> str:
    category = unicodedata.category(character)
    if category[0] != "L":
        return f"non-ASCII {category[0]}"
    return SCRIPT + unicodedata.name(character, "UNKNOWN").split()[0].replace("CJK", "CHINESE")
