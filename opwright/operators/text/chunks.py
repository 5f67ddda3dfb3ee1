"""Cuts a text where a line could wrap, by ICU's rules."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from icu4py.breakers import CharacterBreaker, LineBreaker

from opwright.operators.text.characters import well_formed

# in code points. No real character is longer, whatever marks it has
_LONGEST_CHARACTER = 32


def chunks(text: str, size: int, overlap: int) -> Iterator[str]:
    """A word is cut only if it is longer than `size`, and then between two characters."""
    cuts = [0, *_cuts(well_formed(text), size)]
    first = last = 0
    while last < len(cuts) - 1:
        # the overlap gives way to a word that would not fit beside it
        first = min(max(first, bisect_left(cuts, cuts[last + 1] - size)), last)
        last = max(bisect_right(cuts, cuts[first] + size) - 1, last + 1)
        yield text[cuts[first] : cuts[last]]
        first = max(bisect_left(cuts, cuts[last] - overlap), first + 1)


def _cuts(text: str, size: int) -> Iterator[int]:
    start = end = 0
    for part in LineBreaker(text, "en"):
        end += len(part)
        # ICU lets a line wrap inside a Korean word
        is_korean = "가" <= part[-1] <= "힣" and "가" <= text[end : end + 1] <= "힣"
        if is_korean or (part[-1] in "-/" and end < len(text)):
            continue
        word = text[start:end]
        if len(word) > size:
            # white space may go to the next chunk
            whole = len(word.rstrip()) if len(word.rstrip()) <= size else 0
            yield from [start + whole] if whole else ()
            yield from _between_characters(word[whole:], start + whole, size)
        else:
            yield end
        start = end


def _between_characters(word: str, start: int, size: int) -> Iterator[int]:
    for character in CharacterBreaker(word, "en"):
        if len(character) > max(size, _LONGEST_CHARACTER):
            yield from range(start + 1, start + len(character))
        start += len(character)
        yield start
