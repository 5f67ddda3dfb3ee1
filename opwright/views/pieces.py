"""A text in pieces: what changed, what cannot be seen, and what is left out."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from os.path import commonprefix
from typing import Literal, NamedTuple

import regex

# a word is never split, since a mark inside one would break the joins of Arabic script
_TOKEN = regex.compile(
    r"[[\p{L}\p{M}\p{N}]--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]]+|.", regex.S | regex.V1
)
_UNSEEN = regex.compile(
    r"(?P<space>(?<!\S) +| +(?!\S))|(?P<tab>\t)|(?P<newline>\n)"
    r"|(?P<invisible>[[\p{Cc}\p{Cs}\p{Z}\p{Default_Ignorable_Code_Point}]--[ ]])",
    regex.V1,
)
# emoji and Persian are spelled with these
_JOINER = regex.compile(r"(?<=[^\x00-\x7f])(?:\ufe0f|[\u200c\u200d](?=[^\x00-\x7f]))")
_NAMES = {"\r": "CR", "\xa0": "NBSP", "\xad": "SHY", "\u200b": "ZWSP", "\ufeff": "BOM"}
# matching takes quadratic time, so a longer stretch is marked as one change
_MOST_MATCHED = 1500
# a cut that saves less than this is not worth its note
_SLACK = 30

PieceKind = Literal["plain", "space", "tab", "newline", "invisible", "cut"]


class Piece(NamedTuple):
    # the text itself; for an invisible character its name, and for a cut how much is missing
    text: str
    kind: PieceKind = "plain"
    marked: bool = False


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


def pieces_of(text: str, stretches: list[Stretch], limit: int) -> list[Piece]:
    """About `limit` characters of it. What did not change is cut first."""
    if len(text) <= limit + _SLACK:
        return [piece for stretch in stretches for piece in _revealed(text, stretch)]
    pieces: list[Piece] = []
    room, share = limit, limit // min(len(stretches), 3)
    for start, end, marked in stretches:
        if room <= 0:
            return [*pieces, _cut(len(text) - start)]
        room -= min(end - start, share)
        if end - start <= share + _SLACK:
            pieces += _revealed(text, Stretch(start, end, marked))
            continue
        head = share * 2 // 3
        pieces += _revealed(text, Stretch(start, start + head, marked))
        pieces.append(_cut(end - start - share))
        pieces += _revealed(text, Stretch(end - (share - head), end, marked))
    return pieces


def _cut(characters: int) -> Piece:
    return Piece(f"{characters:,} more characters", "cut")


def _revealed(text: str, stretch: Stretch) -> Iterator[Piece]:
    at, end, marked = stretch
    if marked and not text[at:end].strip(" "):
        yield Piece(text[at:end], "space", marked)
        return
    # one character further, which tells whether the last space is part of a run
    for found in _UNSEEN.finditer(text, at, end + 1):
        if found.start() >= end or (not marked and _JOINER.match(text, found.start())):
            continue
        if found.start() > at:
            yield Piece(text[at : found.start()], "plain", marked)
        at = min(found.end(), end)
        unseen = text[found.start() : at]
        if found["invisible"]:
            yield Piece(_NAMES.get(unseen, f"U+{ord(unseen):04X}"), "invisible", marked)
        elif found["space"]:
            yield Piece(unseen, "space", marked)
        else:
            yield Piece(unseen, "tab" if found["tab"] else "newline", marked)
    if at < end:
        yield Piece(text[at:end], "plain", marked)
