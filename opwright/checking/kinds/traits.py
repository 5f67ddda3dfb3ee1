"""The traits of a value. A quick sketch is made of every value, and only new sketches are read."""

import math
import re
import string
from collections.abc import Collection
from functools import lru_cache
from typing import Any, NamedTuple

from opwright.data.shapes import kind_of
from opwright.text import show

# stands for the value of a field that the row lacks
ABSENT: Any = type("Absent", (), {})()
# the value of a facet for text that is too long to have one, or for one value too many
OTHER = "is unlike the usual values"
# aspects whose values are counted before it is known whether they tell rows apart
NAMED = {"label", "unit", "layout", "punctuation", "case", "order", "ending", "answer"}
MEASURED = {"size", "digits", "words", "length"}

ONLY_WORDS = 'has the pattern "a"'
KEPT, DROPPED, NO_ROW = "it is kept", "it is dropped", "it gives no row"

_LONG, _TINY, _ITEMS, _DEPTH = 80, 8, 50, 5
_DIGITS = bytes.maketrans(string.digits.encode(), b"9" * 10)
_LETTERS = bytes.maketrans(
    (string.digits + string.ascii_letters).encode(), b"9" * 10 + b"a" * 26 + b"A" * 26
)
_WORD, _WORDS = re.compile(r"[^\W\d_]+"), re.compile(r"[^\W\d_]+(?: +[^\W\d_]+)*")
_ROLES = ("role", "from")
_BLANKS = {"is null", "is absent", "is empty text", "is placeholder text", "is an empty list"}


class Trait(NamedTuple):
    # "read", "written", "path" or "result"
    place: str
    field: str
    aspect: str
    # words that follow the field's name; a number for a measure or a step; the punctuation
    value: Any

    @property
    def facet(self) -> tuple[str, str, str]:
        return self[:3]

    @property
    def is_blank(self) -> bool:
        return self.value in _BLANKS or self.value in (DROPPED, NO_ROW)

    @property
    def is_numeric(self) -> bool:
        if self.aspect == "layout":
            return "9" in self.value
        return self.aspect == "type" and self.value.startswith("is a number")


OVERFLOW = Trait("result", "", "overflow", "it is among rows too varied to sort into kinds")
RIVAL = Trait("result", "", "rival", "another draft gives a different result")


class Focus(NamedTuple):
    """Which keys of an object the code names, and which have proved to hold free text."""

    named: Collection[str] = ()
    free: Collection[str] = ()


def sketch(value: Any, focus: Focus, detail: int, depth: int = 0) -> Any:
    """Hashable. Of text it keeps, by `detail`: 2 the letters, 1 their case, 0 little but length.

    Of an object it keeps the named keys, or the first few if it has none of them.
    """
    kind = type(value)
    if kind is str:
        length = len(value)
        if length > _LONG or (not detail and length > _TINY):
            spaces = value[0].isspace() or value[-1].isspace()
            flags = (value.isascii(), "\n" in value, spaces, spaces and value.isspace())
            return "long", length.bit_length(), flags
        table = _DIGITS if detail == 2 or length <= 4 else _LETTERS
        mask = value.encode("utf-8", "surrogatepass").translate(table)
        return "text", mask, "0" in value and not value.strip("0.,:$% ")
    if kind is int or (kind is float and math.isfinite(value)):
        if not value:
            return "number", kind, None
        size = abs(value)
        return "number", kind, (value < 0, int(math.log10(size)) + 1 if size >= 1 else 0)
    if kind is list and depth < _DEPTH:
        items = frozenset([sketch(item, focus, detail, depth + 1) for item in value[:_ITEMS]])
        # it matters how a chat ends
        last = value[-1] if value and type(value[-1]) is dict else {}
        ending = [(k, v) for k, v in last.items() if k in _ROLES and type(v) is str]
        return "list", (len(value).bit_length(), tuple(ending)), items
    if kind is dict and depth < _DEPTH:
        names = [key for key in value if key in focus.named] or list(value)[:_TINY]
        parts = [
            (key, sketch(value[key], focus, 0 if key in focus.free else detail, depth + 1))
            for key in names
        ]
        return "object", None, tuple(parts)
    if kind is bool:
        return "plain", str(value).lower(), None
    return "plain", "absent" if value is ABSENT else kind_of(value), None


@lru_cache(maxsize=10_000)
def traits_of(sketched: Any, place: str, field: str) -> frozenset[Trait]:
    traits: set[Trait] = set()
    form, first, second = sketched
    aspects: dict[str, Any] = {"type": f"is {first}"}
    if form == "text":
        aspects = _text(first.decode("utf-8", "surrogatepass"), is_zero=second)
    elif form == "long":
        is_ascii, lines, padded, blank = second
        aspects = dict.fromkeys(("layout", "punctuation", "case", "label"), OTHER)
        aspects |= {"type": "is text", "length": first, **_flags(is_ascii, lines, padded)}
        if blank:
            aspects = {"type": "is empty text"}
    elif form == "number":
        aspects = {"type": "is a number"}
        if first is float and place == "read":
            aspects["type"] = "is a number with a decimal point"
        if second is None or second[0]:
            aspects["sign"] = "is negative" if second else "is zero"
        if second:
            aspects["size"] = second[1]
    elif form == "list":
        length, ending = first
        aspects = (
            {"type": "is a list", "length": length} if length else {"type": "is an empty list"}
        )
        aspects["ending"] = {f"ends with the {key} {show(who, 40)}" for key, who in ending}
        for item in second:
            traits |= traits_of(item, place, f"{field}[]")
    elif form == "object":
        aspects = {"type": "is an object"}
        for key, item in second:
            traits |= traits_of(item, place, f"{field}.{key}")
    for aspect, value in aspects.items():
        # the words that an operator writes follow from its path and from what it reads
        if place == "read" or aspect not in ("label", "unit", "case", "words", "punctuation"):
            for each in value if isinstance(value, set) else [value]:
                traits.add(Trait(place, field, aspect, each))
    return frozenset(traits)


def label_of(text: str) -> str:
    return f"says {show(text.strip().lower())}"


def case_of(text: str) -> str:
    cases = set()
    for word in _WORD.findall(text):
        if word.isupper() and len(word) > 1:
            cases.add("upper-case")
        elif word[0].isupper():
            cases.add("capitalised")
        elif word[0].islower():
            cases.add("lower-case")
    if not cases:
        return ""
    *others, last = sorted(cases)
    return f"has {', '.join(others)} and {last} words" if others else f"has only {last} words"


def _text(text: str, is_zero: bool) -> dict[str, Any]:
    aspects: dict[str, Any] = {"type": f"is {kind_of(text)}"}
    if not (core := text.strip()):
        return aspects
    aspects |= _flags(text.isascii(), "\n" in text, core != text)
    signs = "".join(sorted(set(re.sub(r"[^\W_]|\s", "", core))))
    # a list in a text has the layouts of its items, in whatever number and order
    layout = _WORDS.sub("a", re.sub(r"\d+", "9", core))
    aspects["layout"] = {f"has the pattern {show(item)}" for item in re.split(r"[;,|] +", layout)}
    aspects["punctuation"] = signs
    aspects["length"], aspects["words"] = len(core).bit_length(), len(core.split())
    digits, words = core.count("9"), _WORD.findall(core.lower())
    if digits and not words:
        aspects["digits"] = digits
    if words:
        aspects["case"] = case_of(core)
        if digits:
            aspects["unit"] = f"has {show(' '.join(dict.fromkeys(words)))} beside its digits"
        else:
            aspects["label"] = label_of(core)
    if is_zero:
        aspects["sign"] = "is zero"
    return aspects


def _flags(is_ascii: bool, lines: bool, padded: bool) -> dict[str, str]:
    flags = {"script": "has characters outside ASCII"} if not is_ascii else {}
    if lines:
        flags["lines"] = "has several lines"
    if padded:
        flags["padding"] = "starts or ends with a space"
    return flags
