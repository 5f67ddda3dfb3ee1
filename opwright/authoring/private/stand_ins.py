"""Made-up text of the same shape as real text.

A stand-in is drawn by lot, and never computed from what it stands for, so it cannot be turned back.
"""

import random
import re
import string
import unicodedata
from collections.abc import Callable

from opwright.data import shapes

_LONGEST, _LONGEST_WITH_SHAPE = 2000, 80
_TOKEN = re.compile(r"[0-9]+|[A-Za-z]+|[^\x00-\x7f]+")
_MONTHS = "january february march april may june july august september october november december"
_DAYS = "monday tuesday wednesday thursday friday saturday sunday"
# code must know such a word when it sees one, so another of its group stands in for it
_GROUPS = [
    group.split()
    for group in (
        *(" ".join(word[:3] for word in words.split()) for words in (_MONTHS, _DAYS)),
        *(_MONTHS, _DAYS, "am pm", "true false", "yes no", "st nd rd th", "com org net"),
        *("usd eur gbp jpy cny chf cad aud inr", "kg g lb lbs oz mg", "km mi cm mm ft"),
    )
]
_GROUP_OF = {word: group for group in reversed(_GROUPS) for word in group}
# these are a format's own, like its punctuation
_SYNTAX = re.compile(
    r"\bhttps?://(www\.)?|(?<=\d)T(?=\d\d:)|(?<=:\d\d)Z\b|(?<=\.\d{3})Z\b|\bnull\b"
)
_DATE = re.compile(
    r"(?<!\d)(\d{4}|\d\d?)([-/.])\d\d?\2(\d{4}|\d\d?)(?!\d)|\d:\d\d|\d年"
    rf"|\b({'|'.join(_GROUPS[0] + _GROUPS[2])})\b",
    re.I,
)
# Chinese and Korean characters, whose neighbours in Unicode are alike in meaning or sound
_WIDE = (range(0x4E00, 0x9FA6), range(0xAC00, 0xD7A4))


class StandIns:
    """Within one of these, equal words get equal stand-ins, so keys still join and group."""

    def __init__(self) -> None:
        self._chance = random.Random(0)
        self._given: dict[tuple[str, bool], str] = {}
        self._texts: dict[str, str] = {}

    def text(self, text: str) -> str:
        if text not in self._texts:
            self._texts[text] = self._new_text(text)
        return self._texts[text]

    def _new_text(self, text: str) -> str:
        if shapes.kind_of(text) == shapes.PLACEHOLDER:
            return text
        text = text[:_LONGEST]
        # the lengths and repeats of the words in a passage would go far to identify it
        is_prose = len(text) > _LONGEST_WITH_SHAPE or text.count(" ") > 5
        is_date, parts, end = bool(_DATE.search(text)), [], 0

        def replaced(part: str) -> str:
            return _TOKEN.sub(lambda found: self._token(found[0], is_date, is_prose), part)

        for kept in _SYNTAX.finditer(text):
            parts += [replaced(text[end : kept.start()]), kept[0]]
            end = kept.end()
        return "".join(parts) + replaced(text[end:])

    def number(self, number: int | float) -> int | float:
        kind = int if isinstance(number, int) else float
        digits, e, exponent = repr(kind(number)).partition("e")
        whole, point, fraction = digits.partition(".")
        if not whole[-1].isdigit():
            return number
        made_up = self.text(whole) + point + (fraction if fraction == "0" else self.text(fraction))
        return kind(made_up + e + exponent)

    def truth(self) -> bool:
        return self._chance.random() < 0.5

    def _token(self, token: str, is_date: bool, is_prose: bool) -> str:
        word = token.lower()
        if not token.isascii():
            return self._once(token, False, lambda: "".join(map(self._character, token)))
        if token.isdigit():
            return (
                token
                if token == "0"
                else self._once(token, is_date, lambda: self._digits(token, is_date))
            )
        if word in _GROUP_OF:
            made_up = self._chance.choice(_GROUP_OF[word])
        elif is_prose:
            made_up = self._word(self._chance.randint(2, 8))
        else:
            made_up = self._once(word, False, lambda: self._word(len(word)))
        if token.isupper():
            return made_up.upper()
        capitals = {place for place, letter in enumerate(token) if letter.isupper()}
        return "".join(c.upper() if place in capitals else c for place, c in enumerate(made_up))

    def _once(self, token: str, is_date: bool, draw: Callable[[], str]) -> str:
        if (token, is_date) not in self._given:
            drawn = (draw() for _ in range(20))
            self._given[token, is_date] = next((new for new in drawn if new != token), draw())
        return self._given[token, is_date]

    def _word(self, length: int) -> str:
        letters = ("bcdfghjklmnprstvz", "aeiou")
        return "".join(self._chance.choice(letters[place % 2]) for place in range(length))

    def _digits(self, digits: str, is_date: bool) -> str:
        size, between = len(digits), self._chance.randint
        if is_date and size == 4 and digits[:2] in ("19", "20"):
            return str(between(1990, 2024))
        if is_date and size <= 2:
            # it stays a valid date or time, and still shows whether it can be a month
            return str(
                between(13, 23) if int(digits) > 12 else between(1, 12 if size > 1 else 9)
            ).zfill(size)
        first = "0" if digits[0] == "0" else str(between(1, 9))
        return first + "".join(self._chance.choices(string.digits, k=size - 1))

    def _character(self, character: str) -> str:
        """One of the same script and sort. Punctuation, spaces and currency signs are shape."""
        category, code = unicodedata.category(character), ord(character)
        if category[0] in "PZ" or category in ("Sc", "Sm", "Cc", "Cf") or character in "年月日":
            return character
        start = code - code % 128
        block = next((wide for wide in _WIDE if code in wide), range(start, start + 128))
        drawn = (chr(self._chance.choice(block)) for _ in range(200))
        return next((new for new in drawn if unicodedata.category(new) == category), "?")
