"""One value as it is shown, alone or marked where it differs from another."""

import json
import re
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

from opwright.checking.alignment import MISSING, Stretch, differences, partners_of
from opwright.text import canonical, cut
from opwright.views.pieces import Piece, pieces_of

# of one value, however it is unfolded
MOST_CHARACTERS = 20_000

_BRIEF_CHARACTERS, _BRIEF_LINES, _BRIEF_ITEMS, _MOST_ITEMS, _MOST_DEPTH = 200, 6, 6, 200, 12
_SHORT = 20
_READS_AS_ANOTHER_TYPE = re.compile(r"-?\d+(\.\d+)?|true|false|null|missing|NaN|\[\]|\{\}|\"\"|")
# the keys of a turn's speaker and words
_TURNS = (("role", "content"), ("from", "value"))

Kind = Literal["text", "number", "boolean", "null", "missing", "list", "object", "chat"]


@dataclass(frozen=True)
class Value:
    kind: Kind
    # a plain value's text, and a shorter form of it if it is long
    pieces: list[Piece] = field(default_factory=list)
    brief: list[Piece] = field(default_factory=list)
    # a text such as "7", "null" or "", which needs its quotes to be told from another type
    quoted: bool = False
    items: list["Item"] = field(default_factory=list)
    items_left_out: int = 0
    # it is new or gone as a whole
    marked: bool = False

    @property
    def differs(self) -> bool:
        parts = [piece.marked for piece in self.pieces] + [item.differs for item in self.items]
        return self.marked or any(parts)

    @property
    def is_flat(self) -> bool:
        """A list that can be written on one line."""
        return self.kind == "list" and not any(i.value.items or i.value.brief for i in self.items)

    @property
    def is_short(self) -> bool:
        """Like a date or an id, which should not wrap."""
        return sum(len(piece.text) for piece in self.pieces) <= _SHORT

    def folds(self) -> list[tuple[bool, list["Item"]]]:
        """Its items in order, in groups that are open or folded. Changes are the first to show."""
        places = sorted(range(len(self.items)), key=lambda at: not self.items[at].differs)
        shown = set(places[:_BRIEF_ITEMS] if len(places) > _BRIEF_ITEMS + 2 else places)
        groups: list[tuple[bool, list[Item]]] = []
        for at, item in enumerate(self.items):
            if not groups or groups[-1][0] != (at in shown):
                groups.append((at in shown, []))
            groups[-1][1].append(item)
        return groups


@dataclass(frozen=True)
class Item:
    # a key, a turn's speaker, or a place in a list from 1
    label: str
    value: Value
    # what a turn holds beside its speaker and words, such as tool calls
    extra: Value | None = None
    label_marked: bool = False

    @property
    def differs(self) -> bool:
        return self.label_marked or self.value.differs or bool(self.extra and self.extra.differs)


class _Way(NamedTuple):
    # about how many characters are left for it
    limit: int
    is_before: bool = False
    depth: int = 0


def view_of(value: Any, limit: int = MOST_CHARACTERS) -> Value:
    return _view(value, value, _Way(limit))


def compared(before: Any, after: Any, limit: int = MOST_CHARACTERS) -> tuple[Value, Value]:
    """They are compared whole and cut afterwards, so that a change deep in a long one shows."""
    return _view(before, after, _Way(limit, is_before=True)), _view(after, before, _Way(limit))


def _view(value: Any, other: Any, way: _Way) -> Value:
    if value is MISSING:
        return Value("missing", [Piece("missing")])
    if type(value) is not type(other):
        return replace(_view(value, value, way), marked=True)
    if isinstance(value, str):
        return _text(value, other, way)
    if isinstance(value, dict | list):
        return _nested(value, other, way)
    spelled = [Piece(cut(json.dumps(value), _BRIEF_CHARACTERS))]
    if value is None:
        return Value("null", spelled)
    kind: Kind = "boolean" if isinstance(value, bool) else "number"
    return Value(kind, spelled, marked=not _same(value, other))


def _same(value: Any, other: Any) -> bool:
    return value is other or (other is not MISSING and canonical(value) == canonical(other))


def _text(text: str, other: str, way: _Way) -> Value:
    if text == other:
        stretches = [Stretch(0, len(text))]
    elif way.is_before:
        stretches = differences(text, other)[0]
    else:
        stretches = differences(other, text)[1]
    pieces = pieces_of(text, stretches, way.limit)
    first_lines = "\n".join(text[:_BRIEF_CHARACTERS].split("\n")[:_BRIEF_LINES])
    brief = pieces_of(text, stretches, max(len(first_lines), _BRIEF_LINES))
    return Value(
        "text",
        pieces,
        brief if way.limit > _BRIEF_CHARACTERS and brief != pieces else [],
        quoted=bool(_READS_AS_ANOTHER_TYPE.fullmatch(text)),
        marked=not text and text != other,
    )


def _nested(value: Any, other: Any, way: _Way) -> Value:
    kind: Kind = "object"
    if isinstance(value, dict):
        pairs = [(key, item, other.get(key, MISSING)) for key, item in value.items()]
    else:
        kind = "chat" if value and all(map(_turn, value)) else "list"
        partners = partners_of(value, other)
        pairs = [(str(at + 1), item, partners[at]) for at, item in enumerate(value)]
    most = min(_MOST_ITEMS, max(way.limit // 20, 2)) if way.depth < _MOST_DEPTH else 0
    # where some must go, those that differ stay
    places = sorted(range(len(pairs)), key=lambda at: _same(*pairs[at][1:]))[:most]
    sizes = {at: len(canonical(pairs[at][1])) for at in places}
    items, size = [], sum(sizes.values())
    for at in sorted(places):
        label, item, partner = pairs[at]
        share = max(way.limit // len(places), way.limit * sizes[at] // size)
        inner = _Way(share, way.is_before, way.depth + 1)
        if kind == "chat":
            items.append(_turn_item(item, partner, inner))
        else:
            items.append(Item(cut(label, 80), _view(item, partner, inner)))
    emptied = not value and bool(other)
    return Value(kind, items=items, items_left_out=len(pairs) - len(items), marked=emptied)


def _turn(item: Any) -> tuple[str, Any, dict[str, Any]] | None:
    """Its speaker, its words and the rest, if it is a turn of a chat."""
    for speaker, words in _TURNS:
        if not isinstance(item, dict) or not isinstance(item.get(speaker), str):
            continue
        if words in item or "tool_calls" in item:
            rest = {key: part for key, part in item.items() if key not in (speaker, words)}
            return item[speaker], item.get(words, MISSING), rest
    return None


def _turn_item(item: Any, partner: Any, way: _Way) -> Item:
    turn = _turn(item)
    assert turn
    speaker, words, rest = turn
    other_speaker, other_words, other_rest = _turn(partner) or (None, MISSING, MISSING)
    extra = _view(rest, other_rest, way) if rest else None
    said = _view(words, other_words, way)
    return Item(cut(speaker, 40), said, extra, label_marked=speaker != other_speaker)
