"""Finds the earlier text or chat that a new one nearly copies, in bounded memory."""

import json
import operator
import re
import zlib
from array import array
from collections import Counter
from collections.abc import Iterable
from hashlib import blake2b
from itertools import chain
from typing import Any

from rensa import RMinHash

from opwright.operators.chats import dialogue_and_setting
from opwright.operators.streams import DiskDict

# the sentences of each line, with single spaces between their words and no punctuation
_Wording = list[list[str]]

_CLAUSE_BREAK = re.compile(r"[.!?:]\s|[。！？：]")
_WORD_OR_SIGN = re.compile(
    r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+|[^\w\s.,!?;:'\"‘’“”…。，、！？；：]"
)
# a near copy changes at most one word in eight, and a longer sentence allows no more than this one
_WORDS_TO_A_CHANGE, _LONG_SENTENCE = 8, 40


def sketch_of(text: object, setting: str = "") -> list[int]:
    """A MinHash of the five-character runs. Empty where there is no text."""
    if not isinstance(text, str) or not text.strip():
        return []
    text = " ".join(text.casefold().split()).encode(errors="replace").decode()
    # a shared system prompt makes no two chats alike, and another one keeps them apart
    minhash = RMinHash(num_perm=64, seed=zlib.crc32(setting.encode()))
    minhash.update(_runs_of_five(text))
    return list(minhash.digest())


def _runs_of_five(text: str) -> list[str]:
    return [text[i : i + 5] for i in range(max(len(text) - 4, 1))]


def bands_of(sketch: list[int]) -> list[int]:
    if not sketch:
        return []
    return [hash((i, *sketch[i : i + 4])) for i in range(0, 32, 4)] + [hash(tuple(sketch))]


def links_of(value: Any) -> list[int]:
    """Values that share none of these never affect each other."""
    text, setting = dialogue_and_setting(value)
    return bands_of(sketch_of(text)) if text is value else [_key_of_text(setting)]


def _key_of_text(text: str) -> int:
    digest = blake2b(text.encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, "big", signed=True)


class Originals:
    """The values that were no copies. Each band remembers one, so a new value meets only a few."""

    def __init__(self, threshold: float) -> None:
        self._threshold = threshold
        self._positions, self._sketches = DiskDict(), DiskDict()
        # the wording of each chat, and in how many chats a user says each sentence
        self._wordings, self._uses = DiskDict(), DiskDict()

    def find_or_add(self, value: Any, position: int) -> int | None:
        """The position of the value that this one copies. If there is none, it is remembered."""
        text, setting = dialogue_and_setting(value)
        if not (sketch := sketch_of(text, setting)):
            return None
        if text is not value:
            return self._find_or_add_chat(value, setting, sketch, position)
        bands = bands_of(sketch)
        if alike := self._alike(sketch, bands):
            return alike[0]
        self._add(sketch, bands, position)
        return None

    def _alike(self, sketch: list[int], bands: list[int]) -> list[int]:
        return [
            other
            for other in sorted(set(map(self._positions.get, bands)) - {None})
            if sum(map(operator.eq, sketch, array("I", self._sketches.get(other))))
            >= 64 * self._threshold
        ]

    def _add(self, sketch: list[int], bands: list[int], position: int) -> None:
        self._sketches[position] = array("I", sketch).tobytes()
        for band in bands:
            self._positions[band] = position

    def _find_or_add_chat(
        self, turns: list[dict[str, Any]], setting: str, sketch: list[int], position: int
    ) -> int | None:
        asked = _wording_of(turn["text"] for turn in turns if turn["role"] == "user")
        others = [turn["text"] for turn in turns if turn["role"] not in ("user", "system")]
        reply = " ".join(_WORD_OR_SIGN.findall(" ".join(others).casefold()))
        wording, seed = json.dumps([asked, reply]), _key_of_text(setting)
        keys = {sentence: _key_of_text(sentence) ^ seed for sentence in chain(*asked)}
        uses = {sentence: self._uses.get(key) or 0 for sentence, key in keys.items()}

        def own_bands(most_uses: int) -> list[int]:
            """A preamble gives all its chats the same bands, so these leave it out."""
            own = [sentence for sentence, count in uses.items() if count <= most_uses]
            is_all = len(own) == len(uses)
            return [] if is_all else bands_of(sketch_of(" ".join([*own, reply]), setting))

        bands = [*bands_of(sketch), _key_of_text(wording) ^ seed]
        # the sentences of its original have been used once
        for other in self._alike(sketch, bands + own_bands(1)):
            their_asked, their_reply = json.loads(self._wordings.get(other))
            if not _is_reworded([reply], [their_reply], len(reply)) and _asks_the_same(
                asked, reply, their_asked, their_reply, self._threshold
            ):
                return other
        # the first chat with a preamble has no bands without it, so it must keep those with it
        free = [band for band in bands if self._positions.get(band) is None]
        self._add(sketch, free + own_bands(0), position)
        self._wordings[position] = wording
        for sentence, key in keys.items():
            self._uses[key] = uses[sentence] + 1
        return None


def _wording_of(texts: Iterable[str]) -> _Wording:
    lines = (
        [" ".join(_WORD_OR_SIGN.findall(part)) for part in _CLAUSE_BREAK.split(line)]
        for text in texts
        for line in text.casefold().splitlines()
    )
    return [sentences for line in lines if (sentences := list(filter(None, line)))]


def _unshared(ours: Iterable[str], theirs: Iterable[str]) -> tuple[list[str], list[str]]:
    first, second = Counter(ours), Counter(theirs)
    return list((first - second).elements()), list((second - first).elements())


def _is_reworded(ours: list[str], theirs: list[str], longest: int) -> bool:
    """Whether too many words of these sentences differ. Each counts as `longest` words at most."""
    sides = [[sentence.split() for sentence in side] for side in (ours, theirs)]
    changed = max(map(len, _unshared(chain(*sides[0]), chain(*sides[1]))))
    size = max(sum(min(len(words), longest) for words in side) for side in sides)
    return changed * _WORDS_TO_A_CHANGE > (size if ours and theirs else longest)


def _asks_the_same(
    ours: _Wording, our_reply: str, theirs: _Wording, their_reply: str, threshold: float
) -> bool:
    """Whether two similar chats are still alike without what the user says in both."""
    our_lines, their_lines = _unshared(map(" ".join, ours), map(" ".join, theirs))
    if not our_lines and not their_lines:
        return True
    sentences = list(chain(*ours))
    our_own, their_own = _unshared(sentences, chain(*theirs))
    # a sentence with no end may hold both the preamble and the question
    has_preamble = len(our_own) < len(sentences) or " ".join(our_own).count(" ") > _LONG_SENTENCE
    if has_preamble and _is_reworded(our_own, their_own, _LONG_SENTENCE):
        return False
    if len(our_lines) == len(ours) or not (our_own and their_own):
        return True
    first = set(_runs_of_five(" ".join([*our_lines, our_reply])))
    second = set(_runs_of_five(" ".join([*their_lines, their_reply])))
    return len(first & second) >= threshold * len(first | second)
