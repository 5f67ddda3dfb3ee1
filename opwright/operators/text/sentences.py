"""Sentences: sentencex finds their ends within a paragraph, and layout finds the paragraphs."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

import sentencex

from opwright.operators.text.characters import well_formed
from opwright.operators.text.markdown import marked_lines

_MARKER = re.compile(
    r"[ \t]*(?:#{1,6} |[-*+•·>] )?(?:\*\*)?"
    r"(?:(?:Step )?\(?(?:\d{1,3}(?:\.\d{1,3}){0,5}|[a-zA-Z]|[ivx]{2,4}|[IVX]{2,4})[.)](?:\*\*)? )?"
)
_ITEM = re.compile(r"[ \t]*(?:[-*+•·>#=]+\s|\(?(?:\d{1,3}(?:\.\d{1,3}){0,5}|[a-z])[.)、]\s)")
_CLOSED = re.compile(r"[!?:。！？：।؟…][\"”’」)*]{0,3}$|^#|^\*\*.*\*\*$")
_HAS_END = re.compile(r"[.!?。！？।؟]")
_OPENER = re.compile(r"(?:The|This|These|That|There|A|An|It|We|You|He|She|They|In|If|Our|Please)\b")
_UNSPACED_END = re.compile(r"[\u3040-\u9fff，、]$")
# those that sentencex misses. They may end a sentence, unless a digit or a small letter follows
_ABBREVIATION = re.compile(
    r"(?i)(?:^|[\s(])(?:(?:\w\.){2,4}|(?:approx|appx|ca|eqs?|eqn|vols?|ch|chap|sec|sect"
    r"|figs?|tab|refs?"
    r"|nos|nr|pp?|para|art|ed|eds|ver|rev|dept|est|incl|excl|misc|min|max|avg|etc|viz|resp|al|inc"
    r"|ltd|corp|co|bros|apt|ste|ave|blvd|rd|tel|ext|oz|lbs?|ft|hrs?|tsp|tbsp|sq|jr|sr|thm|def|alg"
    r"|usw|bzw|abb|bzgl|ggf|evtl|inkl|pág|núm|г|д|гг|др|см|стр|рис|руб|тыс|млн)\.)$"
)
_NEVER_LAST = re.compile(
    r"(?:^|[\s(])(?:[Vv]gl|cf|viz|z\. ?B|d\. ?h|Hr|Fr|Mme|Mlle|Sra|Mx|ул|им)\.$"
)
_CODE_LIKE = re.compile(r"[=<>{}\[\];\t|_]|\w\(|^#|:$")
# sentencex looks ahead for closing quotes, so it is given a bounded stretch at a time
_STRETCH = 5000


class Piece(NamedTuple):
    # with the white space that follows it
    text: str
    # false for code and tables
    is_prose: bool


def pieces(text: str, language: str = "en") -> Iterator[Piece]:
    """The sentences, blocks of code and rows of tables. Joined, they are the text."""
    for block, is_prose in _blocks(text):
        if not is_prose or not _HAS_END.search(block):
            yield Piece(block, is_prose)
            continue
        start = 0
        for end in _sentence_ends(block, language):
            yield Piece(block[start:end], True)
            start = end
        yield Piece(block[start:], True)


def sentences(text: str, language: str = "en") -> list[str]:
    return [piece.text.strip() for piece in pieces(text, language) if not piece.text.isspace()]


def count_sentences(text: str) -> int:
    return sum(any(map(str.isalnum, piece.text)) for piece in pieces(text))


def without_sentences(text: str, goes: Callable[[str], bool]) -> str:
    """Asks of each sentence in turn. Code, tables, headings and line breaks stay."""
    kept: list[str] = []
    for piece, is_prose in pieces(text):
        sentence = piece.strip()
        if not (is_prose and _is_sentence(sentence) and goes(sentence)):
            kept.append(piece)
        elif kept:
            gap, earlier = piece[len(piece.rstrip()) :], kept[-1].rstrip()
            if gap.count("\n") > kept[-1].count("\n", len(earlier)):
                kept[-1] = earlier + gap
    joined = "".join(kept)
    return text if len(joined) == len(text) else joined.rstrip()


def _is_sentence(text: str) -> bool:
    if not any(map(str.isalpha, text)) or text.startswith("#"):
        return False
    if _HAS_END.search(text[-3:]) and not text.endswith((";", "}")):
        return True
    return not _CODE_LIKE.search(text) and (text.count(" ") >= 2 or not text.isascii())


def _blocks(text: str) -> Iterator[tuple[str, bool]]:
    """Lines that belong together, each run with the blank lines after it."""
    lines: list[str] = []
    block_kind = before = ""
    for line, kind in marked_lines(text):
        bare = line.strip()
        # a paragraph may be indented too
        if kind == "indented" and _HAS_END.match(bare[-1]) and not _CODE_LIKE.search(bare):
            kind = "prose"
        if kind == "code":
            goes_on = block_kind == "code"
        else:
            goes_on = not bare or (block_kind == "prose" and _is_wrapped(before, bare, kind))
        if not goes_on or not lines:
            if lines:
                yield "".join(lines), block_kind == "prose"
            lines, block_kind = [], kind
        lines.append(line)
        before = bare
    if lines:
        yield "".join(lines), block_kind == "prose"


def _is_wrapped(before: str, line: str, kind: str) -> bool:
    """Whether the break between two lines may lie inside a sentence."""
    if not before or kind == "table" or _ITEM.match(line) or _CLOSED.search(before):
        return False
    if kind == "indented" and _CODE_LIKE.search(line):
        return False
    if before.endswith((".", ",", "，", "、")):
        return not (before.endswith(".") and re.match(r"(?:[A-Z]|[IVX]{2,4})[.)] ", line))
    if _UNSPACED_END.search(before[-1]):
        return len(before) >= 12 and bool(_HAS_END.search(line))
    if line[0].islower():
        is_code = _CODE_LIKE.search(before) and _CODE_LIKE.search(line)
        is_running = (" " in before and " " in line) or bool(_HAS_END.search(line))
        return line != before and is_running and not is_code
    if before.endswith((" the", " an", " of", " by", " and", " or", " with", " from", " than")):
        return True
    words = before.split()
    small = sum(word[0].islower() for word in words)
    is_sentence = small > 3 or (small > 1 and _OPENER.match(before))
    is_title = len(words) < 3 or (len(before) < 60 and words[-1][0].isupper() and not is_sentence)
    if is_title or _ITEM.match(before) or _OPENER.match(line):
        return False
    return len(line) >= 50 or bool(_HAS_END.search(line))


def _sentence_ends(block: str, language: str) -> Iterator[int]:
    """Where each sentence but the first starts."""
    flat = well_formed(block).replace("\r", " ").replace("\n", " ").rstrip()
    marker = _MARKER.match(flat)
    start = marker.end() if marker else 0
    while start < len(flat):
        stretch, at, starts = flat[start : start + _STRETCH], 0, []
        for sentence in filter(None, map(str.strip, sentencex.segment(language, stretch))):
            at = max(stretch.find(sentence, at), at)
            starts.append(start + at)
            at += len(sentence)
        last = start
        for end in starts[1:]:
            if _really_ends(flat[max(last, end - 24) : end], flat[end]):
                yield end
                last = end
        is_cut_short = start + _STRETCH < len(flat) and last > start + _STRETCH // 2
        start = last if is_cut_short else start + _STRETCH


def _really_ends(before: str, following: str) -> bool:
    if before.endswith(".") and not following.isupper():
        return False
    before = before.rstrip()
    if not before.endswith("."):
        return True
    # the number of an item in a list that runs on within a line
    if re.search(r"(?:^|: )\d{1,2}\.$", before) or _NEVER_LAST.search(before):
        return False
    return not (
        (following.islower() or following in "0123456789([") and _ABBREVIATION.search(before)
    )
