"""A text in pieces: what changed, what cannot be seen, and what is left out."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import regex

from opwright.checking.alignment import Stretch

_UNSEEN = regex.compile(
    r"(?P<space>(?<!\S) +| +(?!\S))|(?P<tab>\t)|(?P<newline>\n)"
    r"|(?P<invisible>[[\p{Cc}\p{Cs}\p{Z}\p{Default_Ignorable_Code_Point}]--[ ]])",
    regex.V1,
)
# emoji and Persian are spelled with these
_JOINER = regex.compile(r"(?<=[^\x00-\x7f])(?:\ufe0f|[\u200c\u200d](?=[^\x00-\x7f]))")
_NAMES = {"\r": "CR", "\xa0": "NBSP", "\xad": "SHY", "\u200b": "ZWSP", "\ufeff": "BOM"}
# a cut that saves less than this is not worth its note
_SLACK = 30

PieceKind = Literal["plain", "space", "tab", "newline", "invisible", "cut"]


class Piece(NamedTuple):
    # the text itself; for an invisible character its name, and for a cut how much is missing
    text: str
    kind: PieceKind = "plain"
    marked: bool = False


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
