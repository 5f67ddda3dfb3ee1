"""Makes a row as small and as impersonal as a test of it allows."""

import random
import string
import unicodedata
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache, partial
from typing import Any, TypeVar

from opwright.operators.contract import Row

T = TypeVar("T")
Test = Callable[[Any], bool]

# letters and digits to draw from. 1 makes a valid date or time, a and 0 a valid code or checksum
_PLAIN_ALPHABETS = [("x", "1"), ("a", "0"), ("z", "9"), ("e", "2"), ("m", "5")]
# for characters that must differ from each other, or pass a checksum
_RANDOM_ALPHABETS = [(string.ascii_lowercase, string.digits)] * 40
_PIECE_CHARACTERS = 40


def shrunk(value: Any, passes: Test) -> Any:
    """With only the fields, list items and pieces of long texts that it needs, at any depth."""
    if isinstance(value, str):
        size = _PIECE_CHARACTERS
        pieces = [value[start : start + size] for start in range(0, len(value), size)]
        # an empty text would be another case
        return "".join(_fewest(pieces, lambda kept: bool(kept) and passes("".join(kept))))
    if not isinstance(value, dict | list):
        return value

    def assembled(parts: dict[Any, Any]) -> Any:
        return parts if isinstance(value, dict) else list(parts.values())

    def passes_with(key: Any, part: Any) -> bool:
        return passes(assembled(parts | {key: part}))

    items = list(value.items() if isinstance(value, dict) else enumerate(value))
    parts = dict(_fewest(items, lambda kept: passes(assembled(dict(kept)))))
    for key in parts:
        parts[key] = shrunk(parts[key], partial(passes_with, key))
    # a field may have been needed only for the sake of another, which has gone since
    return value if assembled(parts) == value else shrunk(assembled(parts), passes)


def made_up(row: Row, passes: Test, field_names: Collection[str]) -> Row:
    """Equal values stay equal. Keys other than `field_names` may be data, and are made up too."""

    def rebuilt(part: Any, texts: dict[str, str]) -> Any:
        if isinstance(part, dict):
            keys = [key if key in field_names else rebuilt(key, texts) for key in part]
            return dict(zip(keys, rebuilt(list(part.values()), texts), strict=True))
        if isinstance(part, list):
            return [rebuilt(item, texts) for item in part]
        return type(part)(texts[repr(part)]) if repr(part) in texts else part

    def passes_keeping(kept: list[str]) -> bool:
        return passes(rebuilt(row, stand_ins | {key: str(real[key]) for key in kept}))

    def passes_with(key: str, text: str) -> bool:
        return passes(rebuilt(row, stand_ins | {key: text}))

    # by repr, which tells 1 from 1.0 and from "1"
    real = {repr(value): value for value in scalars_in(row) if type(value) in (str, int, float)}
    # first all at once, since a fault may need two values to be alike
    stand_ins = {key: _stand_in(value, lambda _: True) for key, value in real.items()}
    left = _fewest(list(real), passes_keeping)
    stand_ins |= {key: str(real[key]) for key in left}
    for key in left:
        stand_ins[key] = _stand_in(real[key], partial(passes_with, key))
    case: Row = rebuilt(row, stand_ins)
    return case


def scalars_in(value: Any) -> Iterator[Any]:
    """Its keys too, at any depth."""
    if isinstance(value, dict | list):
        for part in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from scalars_in(part)
    else:
        yield value


def _stand_in(real: str | float, passes: Test) -> str:
    """A whole made-up text if one will do, else one with the fewest real characters."""
    text, chance = str(real), random.Random(0)
    if isinstance(real, str):
        left = [place for place, c in enumerate(text) if unicodedata.category(c)[0] in "LMN"]
    else:
        # a number's exponent is part of its shape
        left = [place for place, c in enumerate(text.partition("e")[0]) if c.isdigit()]

    def invented(alphabet: tuple[str, str]) -> dict[int, str]:
        return {place: _character_like(text[place], alphabet, chance) for place in left}

    def spelt(new: dict[int, str], kept: Collection[int] = ()) -> str:
        changed = new.keys() - kept
        return "".join(new[place] if place in changed else c for place, c in enumerate(text))

    def passes_keeping(new: dict[int, str], kept: list[int]) -> bool:
        return passes(spelt(new, kept))

    for alphabet in _PLAIN_ALPHABETS + _RANDOM_ALPHABETS:
        if passes(whole := spelt(invented(alphabet))):
            return whole
    for alphabet in _PLAIN_ALPHABETS:
        new = invented(alphabet)
        left = _fewest(left, partial(passes_keeping, new))
        text = spelt(new, left)
    return text


def _character_like(real: str, alphabet: tuple[str, str], chance: random.Random) -> str:
    """It shares only its kind with the real one: letter or digit, case and script."""
    if not real.isascii():
        return _first_of_kind(_kind_of(real))
    letters, digits = alphabet
    new = chance.choice(digits if real.isdigit() else letters)
    return new.upper() if real.isupper() else new


def _kind_of(character: str) -> tuple[str, str]:
    """Its category and its script, like Ll and CYRILLIC."""
    return unicodedata.category(character), unicodedata.name(character, "").partition(" ")[0]


@cache
def _first_of_kind(kind: tuple[str, str]) -> str:
    return next(c for c in map(chr, range(0x80, 0x110000)) if _kind_of(c) == kind)


def _fewest(items: Sequence[T], suffice: Callable[[list[T]], bool]) -> list[T]:
    """The items that are needed. Halving finds a few among many in few tests."""
    if not items or suffice([]):
        return []
    if len(items) == 1:
        return list(items)
    first, second = items[: len(items) // 2], items[len(items) // 2 :]
    needed = _fewest(first, lambda kept: suffice([*kept, *second]))
    return needed + _fewest(second, lambda kept: suffice(needed + kept))
