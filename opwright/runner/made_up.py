"""Replaces a row's texts and numbers by made-up ones of the same shape, as far as a test allows.

A made-up character depends only on the kind of the real one: letter or digit, case and script.
Spaces, punctuation and symbols stay, as do true, false and null.
"""

import json
import random
import string
import unicodedata
from collections.abc import Callable, Collection, Iterator
from functools import cache
from typing import Any, NamedTuple

from opwright.operators.contract import Row
from opwright.runner.shrinking import fewest

# letters and digits to draw from. 1 makes a valid date or time, a and 0 a valid code or checksum
_PLAIN_ALPHABETS = [("x", "1"), ("a", "0"), ("z", "9"), ("e", "2"), ("m", "5")]
# for values that must differ from each other, or pass a checksum
_RANDOM_ALPHABETS = [(string.ascii_lowercase, string.digits)] * 40
_PIECE_CHARACTERS = 40


class _Value(NamedTuple):
    """A text, a number or a key, as it is written. Equal ones get the same stand-in."""

    text: str
    type: type

    def letters_and_digits(self) -> list[int]:
        # a number's exponent is part of its shape
        text = self.text if self.type is str else self.text.partition("e")[0]
        kinds = "LMN" if self.type is str else "N"
        return [place for place, c in enumerate(text) if unicodedata.category(c)[0] in kinds]


def made_up(row: Row, passes: Callable[[Row], bool], field_names: Collection[str]) -> Row:
    """Keys other than `field_names` may be data themselves, and are replaced like any text."""
    return _Replacer(row, passes, field_names).run()


class _Replacer:
    def __init__(
        self, row: Row, passes: Callable[[Row], bool], field_names: Collection[str]
    ) -> None:
        self._row, self._passes, self._field_names = row, passes, field_names
        self._chance = random.Random(0)
        # what stands for each value so far
        self._texts = {value: value.text for value in self._values_in(row)}

    def run(self) -> Row:
        for value in self._texts:
            if value.type is str and len(value.text) > 2 * _PIECE_CHARACTERS:
                self._shorten(value)
        real = list(self._texts)
        for alphabet in _PLAIN_ALPHABETS + _RANDOM_ALPHABETS:
            real = self._replace_values(real, alphabet)
        for value in real:
            places = self._now(value).letters_and_digits()
            for alphabet in _PLAIN_ALPHABETS:
                places = self._replace_characters(value, places, alphabet)
        return self._row_with({})

    def _shorten(self, value: _Value) -> None:
        text, size = value.text, _PIECE_CHARACTERS
        pieces = [text[start : start + size] for start in range(0, len(text), size)]
        # an empty text would be another shape
        needed = fewest(pieces, lambda kept: bool(kept) and self._allows({value: "".join(kept)}))
        self._texts[value] = "".join(needed)

    def _replace_values(self, values: list[_Value], alphabet: tuple[str, str]) -> list[_Value]:
        """Returns those that had to stay."""
        new = {value: self._invent(self._now(value), alphabet) for value in values}

        def all_but(kept: list[_Value]) -> dict[_Value, str]:
            return {value: new[value] for value in new.keys() - kept}

        real = fewest(values, lambda kept: self._allows(all_but(kept)))
        self._texts |= all_but(real)
        return real

    def _replace_characters(
        self, value: _Value, places: list[int], alphabet: tuple[str, str]
    ) -> list[int]:
        """Returns the places of those that had to stay."""
        old, new = self._texts[value], self._invent(self._now(value), alphabet)

        def all_but(kept: list[int]) -> dict[_Value, str]:
            characters = list(old)
            for place in set(places).difference(kept):
                characters[place] = new[place]
            return {value: "".join(characters)}

        real = fewest(places, lambda kept: self._allows(all_but(kept)))
        self._texts |= all_but(real)
        return real

    def _invent(self, value: _Value, alphabet: tuple[str, str]) -> str:
        letters, digits = alphabet
        characters = list(value.text)
        for place in value.letters_and_digits():
            real = characters[place]
            if not real.isascii():
                characters[place] = _first_of_kind(_kind_of(real))
            elif real.isdigit():
                characters[place] = self._chance.choice(digits)
            else:
                letter = self._chance.choice(letters)
                characters[place] = letter.upper() if real.isupper() else letter
        return "".join(characters)

    def _now(self, value: _Value) -> _Value:
        return value._replace(text=self._texts[value])

    def _allows(self, changes: dict[_Value, str]) -> bool:
        return self._passes(self._row_with(changes))

    def _row_with(self, changes: dict[_Value, str]) -> Row:
        texts = self._texts | changes

        def rebuilt(part: Any) -> Any:
            if isinstance(part, dict):
                return {
                    key if key in self._field_names else rebuilt(key): rebuilt(item)
                    for key, item in part.items()
                }
            if isinstance(part, list):
                return [rebuilt(item) for item in part]
            value = _value_of(part)
            return value.type(texts[value]) if value else part

        row: Row = rebuilt(self._row)
        return row

    def _values_in(self, part: Any) -> Iterator[_Value]:
        if isinstance(part, dict):
            yield from self._values_in([key for key in part if key not in self._field_names])
            yield from self._values_in(list(part.values()))
        elif isinstance(part, list):
            for item in part:
                yield from self._values_in(item)
        elif value := _value_of(part):
            yield value


def _value_of(scalar: Any) -> _Value | None:
    if scalar is None or isinstance(scalar, bool):
        return None
    if isinstance(scalar, str):
        return _Value(scalar, str)
    return _Value(json.dumps(scalar), int if isinstance(scalar, int) else float)


def _kind_of(character: str) -> tuple[str, str]:
    """Its category and its script, like Ll and CYRILLIC."""
    return unicodedata.category(character), unicodedata.name(character, "").partition(" ")[0]


@cache
def _first_of_kind(kind: tuple[str, str]) -> str:
    return next(c for c in map(chr, range(0x80, 0x110000)) if _kind_of(c) == kind)
