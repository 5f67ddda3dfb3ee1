"""What can be said of a row: one trait at a time."""

import re
from typing import Any, NamedTuple

from opwright.text import show

# stands for the value of a field that the row lacks
ABSENT: Any = type("Absent", (), {})()
# the value of a facet for text that is too long to have one, or for one value too many
OTHER = "is unlike the usual values"
# aspects whose values are counted before it is known whether they tell rows apart
NAMED = {"label", "unit", "layout", "punctuation", "case", "order", "ending", "answer"}
MEASURED = {"size", "digits", "words", "length", "items"}

ONLY_WORDS = 'has the pattern "a"'
KEPT, DROPPED, NO_ROW = "it is kept", "it is dropped", "it gives no row"

WORD = re.compile(r"[^\W\d_]+")
_BLANKS = {"is null", "is absent", "is empty text", "is placeholder text", "is an empty list"}


# a place, a field and an aspect
Facet = tuple[str, str, str]


class Trait(NamedTuple):
    # "read", "written", "path" or "result"
    place: str
    field: str
    aspect: str
    # words that follow the field's name; a number for a measure or a step; the punctuation
    value: Any

    @property
    def facet(self) -> Facet:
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


Traits = frozenset[Trait]
NOTHING: Traits = frozenset()


def label_of(text: str) -> str:
    return f"says {show(text.strip().lower())}"


def case_of(text: str) -> str:
    cases = set()
    for word in WORD.findall(text):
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
