"""Which parts of two texts, or of two lists, stand for each other."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from os.path import commonprefix
from typing import Any, NamedTuple

import regex

from opwright.text import canonical

# the value of a field that a row lacks
MISSING: Any = object()
# only what is too long for a word is split: a mark inside one breaks the joins of Arabic script
_TOKEN = regex.compile(
    r"[[\p{L}\p{M}\p{N}]--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]]{1,40}|.", regex.S | regex.V1
)
# matching takes quadratic time, so a longer stretch is marked as one change
_MOST_MATCHED = 1500


class Stretch(NamedTuple):
    start: int
    end: int
    marked: bool = False


def differences(before: str, after: str) -> tuple[list[Stretch], list[Stretch]]:
    """Each text from start to end, marked where it differs from the other, word by word."""
    sides: tuple[list[Stretch], list[Stretch]] = ([], [])
    for was, now in _aligned(_TOKEN.findall(before), _TOKEN.findall(after)):
        for side, tokens in zip(sides, (was, now), strict=True):
            if tokens:
                start = side[-1].end if side else 0
                side.append(Stretch(start, start + sum(map(len, tokens)), was != now))
    return sides


def _aligned(old: list[str], new: list[str]) -> Iterator[tuple[list[str], list[str]]]:
    """Runs of tokens that are the same in both, and runs that differ, in turn."""
    same_from = old_from = new_from = 0
    for old_at, new_at in [*_matching_words(old, new), (len(old), len(new))]:
        was, now = old[old_from:old_at], new[new_from:new_at]
        if was != now:
            head, tail = _shared_ends(was, now)
            same = old[same_from : old_from + head]
            yield same, same
            yield was[head : len(was) - tail], now[head : len(now) - tail]
            same_from = old_at - tail
        old_from, new_from = old_at + 1, new_at + 1
    yield old[same_from:], old[same_from:]


def _matching_words(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """Their places. Spaces play no part, so that a change in those alone marks no word."""
    ours, theirs = _visible(old), _visible(new)
    a, b = [old[at] for at in ours], [new[at] for at in theirs]
    head, tail = _shared_ends(a, b)
    blocks = [(0, 0, head)]
    if max(len(a), len(b)) - head - tail <= _MOST_MATCHED:
        matcher = SequenceMatcher(None, a[head : len(a) - tail], b[head : len(b) - tail])
        blocks += [(head + i, head + k, size) for i, k, size in matcher.get_matching_blocks()]
    blocks.append((len(a) - tail, len(b) - tail, tail))
    return [(ours[i + n], theirs[k + n]) for i, k, size in blocks for n in range(size)]


def _visible(tokens: list[str]) -> list[int]:
    return [at for at, token in enumerate(tokens) if token != " " and token.isprintable()]


def _shared_ends(old: list[str], new: list[str]) -> tuple[int, int]:
    head = len(commonprefix([old, new]))
    return head, len(commonprefix([old[head:][::-1], new[head:][::-1]]))


def partners_of(items: list[Any], others: list[Any]) -> list[Any]:
    """For each item, the one that it stands for in the other list, or MISSING."""
    if items is others:
        return items
    ours, theirs = list(map(canonical, items)), list(map(canonical, others))
    partners = [MISSING] * len(items)
    for _, i, j, k, m in SequenceMatcher(None, ours, theirs).get_opcodes():
        for here, there in zip(range(i, j), range(k, m), strict=False):
            partners[here] = others[there]
    return partners
