"""Words, in scripts with spaces and without."""

from collections.abc import Sequence

import regex
from icu4py.breakers import WordBreaker

# only a dictionary can find the words of these scripts
_BY_DICTIONARY = regex.compile(r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{1,2000}")
_ONE_A_WORD = regex.compile(r"[“「《（]?[\u3041-\u30ff\p{Han}][^\w\s“「《（]*")
_WORD = regex.compile(r"[\p{Han}\p{Hiragana}]|[^\W\p{Han}\p{Hiragana}]+")
_SPACED_LETTER = r"[^\W\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"


def _spaced(text: str) -> str:
    return _BY_DICTIONARY.sub(lambda run: " ".join(WordBreaker(run[0], "th")), text)


def count_words(text: str) -> int:
    """What spaces separate. Each Chinese or Japanese character counts as a word."""
    return len((text if text.isascii() else _ONE_A_WORD.sub(r" \g<0> ", _spaced(text))).split())


def folded_words(text: str) -> list[str]:
    """In lower case and without punctuation, for comparing texts."""
    return _WORD.findall(_spaced(text.casefold()))


def listed_words(words: Sequence[str], in_compounds: bool = True) -> "regex.Pattern[str]":
    """Finds these in any letter case, but never inside a word of a script that has spaces."""
    letter = _SPACED_LETTER
    start = end = f"(?!(?<={letter}){letter})"
    if not in_compounds:
        start += f"(?<!{letter}['’-](?={letter}))"
        end += f"(?!(?<={letter})['’-]{letter})"
    return regex.compile(rf"(?i){start}\L<words>{end} ?", words=words)
