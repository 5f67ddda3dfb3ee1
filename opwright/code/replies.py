"""Finds the operator in a model's reply, among prose, reasoning and other code blocks."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

from opwright.code import syntax

_OPENING = re.compile(
    r"(?:^[ \t]*|(?<=[:.>：。])[ \t]*)(`{3,}|~{3,})[ \t]*[\w+#.-]*[^`\n]*\n", re.M
)
_REASONING_STARTS = re.compile(r"^\s*<(?:think|thinking|reasoning)>", re.I)
_REASONING_ENDS = re.compile(r"""(?<!["'`])</(?:think|thinking|reasoning)>(?!["'`])""", re.I)
_OPERATOR = re.compile(
    r"^\s*(?:class\s+\w+\s*\([^)]*Operator|(?:async\s+)?def\s+(?:map|keep|expand|transform)\s*\()",
    re.M,
)
_CLOSINGS_TRIED = 20


@dataclass(frozen=True)
class ParsedReply:
    # empty when the reply holds no code
    code: str
    prose: str
    cut_off: bool = False


@dataclass(frozen=True)
class _Block:
    code: str
    closed: bool


def parse_reply(reply: str, hit_token_limit: bool = False) -> ParsedReply:
    reply = reply[-2 * syntax.MAX_SOURCE_CHARACTERS :].replace("\r\n", "\n").replace("\r", "\n")
    if _is_bare_code(reply):
        return ParsedReply(_dedent(reply), "", hit_token_limit)
    blocks: list[_Block] = []
    prose = ""
    thinking = bool(_REASONING_STARTS.match(reply))
    for part in _parts(reply + "\n"):
        if isinstance(part, _Block):
            blocks.append(part)
        elif len(pieces := _REASONING_ENDS.split(part)) > 1:
            # all that came before was reasoning, drafts included
            blocks, prose, thinking = [], pieces[-1], False
        else:
            prose += part
    prose = re.sub(r"</?answer>", "", prose).strip("\n")
    if thinking:
        return ParsedReply("", "", cut_off=True)
    if not blocks and _OPERATOR.search(prose):
        return _unfenced(prose, hit_token_limit)
    # a repair may quote the old code first, so the last operator is the answer
    candidates = [block for block in blocks if _OPERATOR.search(block.code)] or [
        block for block in blocks if re.search(r"^\s*(def|class) ", block.code, re.M)
    ]
    if not candidates:
        cut_off = hit_token_limit or not all(block.closed for block in blocks)
        return ParsedReply("", prose.strip(), cut_off)
    whole = [b for b in candidates if not b.closed or syntax.parse(b.code)] or candidates
    return ParsedReply(whole[-1].code, prose.strip(), not whole[-1].closed)


def without_reasoning(answer: str) -> str | None:
    """A per-row answer with any reasoning taken off; None when it ends inside the reasoning."""
    *reasoning, rest = re.split(r"</(?:think|thinking|reasoning)>", answer, maxsplit=1, flags=re.I)
    if not reasoning and _REASONING_STARTS.match(rest):
        return None
    tagged = re.fullmatch(r"\s*<answer>(.*)</answer>\s*", rest, re.S)
    return (tagged[1] if tagged else rest).strip()


def _parts(reply: str) -> Iterator[str | _Block]:
    position = 0
    while opening := _OPENING.search(reply, position):
        yield reply[position : opening.start()]
        block, position = _block(reply, opening)
        if block:
            yield block
    yield reply[position:]


def _block(reply: str, opening: re.Match[str]) -> tuple[_Block | None, int]:
    """A fence inside a string looks like the end, so the end is the first at which code parses."""
    start, fence = opening.end(), opening[1]
    closing = re.compile(rf"(?<!{fence[0]}){fence[0]}{{3,}}(?=[ \t]|</|$)", re.M)
    ends = [
        end for end, _ in zip(closing.finditer(reply, start), range(_CLOSINGS_TRIED), strict=False)
    ]
    for end in ends:
        if syntax.parse(code := _dedent(reply[start : end.start()])):
            return _Block(code, closed=True), end.end()
    stop = ends[0].start() if ends else len(reply)
    if left_open := _REASONING_ENDS.search(reply, start, stop):
        return None, left_open.start()
    return _Block(_dedent(reply[start:stop]), bool(ends)), ends[0].end() if ends else stop


def _is_bare_code(text: str) -> bool:
    return bool(_OPERATOR.search(text) and syntax.parse(_dedent(text)))


def _unfenced(text: str, hit_token_limit: bool) -> ParsedReply:
    """Code with no fence runs from its first statement to the prose that follows it."""
    first = re.search(
        r"^[ \t]*(?:import \w|from \S+ import |class \w|def \w|async def \w)", text, re.M
    )
    start = first.start() if first else 0
    code = text[start:]
    paragraphs = [found.start() for found in re.finditer(r"\n(?=\S)", code)][-_CLOSINGS_TRIED:]
    end = next(
        (e for e in [len(code), *reversed(paragraphs)] if _is_bare_code(code[:e])), len(code)
    )
    return ParsedReply(_dedent(code[:end]), text[:start].strip(), hit_token_limit)


def _dedent(code: str) -> str:
    code = code.lstrip("\n").rstrip()
    return (textwrap.dedent(code) if code[:1].isspace() else code).lstrip("\n") + "\n"
