"""Finds the operator in a model's reply, among prose, reasoning and other code blocks."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from opwright.code import syntax

CLOSING_FENCE = "\n```\n"
# a fence opens a line, follows the end of a sentence or a tag, or names Python
_OPENING = re.compile(
    r"(?:^[ \t]{0,40}|(?<=[:.!>：。])[ \t]{0,4}|(?<![`~])(?=[`~]{3,9}(?:py|python)\n))"
    r"(`{3,9}|~{3,9})[^`\n]{0,80}\n",
    re.M,
)
_TAG = r"(?:think|thinking|thought|reasoning)"
_REASONING_STARTS = re.compile(rf"\s*[<\[]{_TAG}[>\]]", re.I)
_REASONING_ENDS = re.compile(rf"""(?<!["'`])[<\[]/{_TAG}[>\]](?!["'`])""", re.I)
# both tags within one line of prose are talk about the tags
_MENTION = re.compile(rf"[<\[]{_TAG}[>\]][^\n]{{0,80}}?[<\[]/{_TAG}[>\]]", re.I)
_OPERATOR = re.compile(
    r"^[ \t]{0,40}(?:class \w+ ?\([^)]{0,200}Operator"
    r"|(?:async )?def (?:map|keep|expand|transform|query) ?\()",
    re.M,
)
_ALTERNATIVE = re.compile(
    r"alternativ|you could|you can also|if you (?:want|prefer)|for comparison|或者|也可以", re.I
)
_CLOSINGS_TRIED = 20


@dataclass(frozen=True)
class ParsedReply:
    # empty when the reply holds no code
    code: str
    prose: str
    cut_off: bool = False
    # the blocks before the code, which may hold its imports and constants
    support: str = ""


@dataclass(frozen=True)
class _Block:
    code: str
    closed: bool
    # the prose since the block before
    lead_in: str = ""


def parse_reply(reply: str, hit_token_limit: bool = False, earlier: str = "") -> ParsedReply:
    """`earlier` is the code under repair, which a reply may quote beside its own."""
    reply = reply[-2 * syntax.MAX_SOURCE_CHARACTERS :].replace("\r\n", "\n").replace("\r", "\n")
    if _is_bare_code(reply):
        return ParsedReply(_dedent(reply), "", hit_token_limit)
    blocks: list[_Block] = []
    prose = lead_in = ""
    thinking = bool(_REASONING_STARTS.match(reply))
    for part in _parts(reply + "\n"):
        if isinstance(part, _Block):
            blocks.append(replace(part, lead_in=lead_in))
            continue
        lead_in = _MENTION.sub("", part) if blocks and not thinking else part
        if len(pieces := _REASONING_ENDS.split(lead_in)) > 1:
            # all that came before was reasoning, drafts included
            blocks, prose, thinking = [], pieces[-1], False
        else:
            prose += part
    prose = re.sub(r"</?answer>", "", prose).strip("\n")
    if thinking:
        return ParsedReply("", "", cut_off=True)
    if not blocks and _OPERATOR.search(prose):
        return _unfenced(prose, hit_token_limit)
    left_open = bool(blocks) and not blocks[-1].closed
    if (chosen := _answer_among(blocks, earlier)) is None:
        return ParsedReply("", prose.strip(), hit_token_limit or left_open)
    # a reply that ran out of tokens inside a later block may have been withdrawing this one
    cut_off = not chosen.closed or (hit_token_limit and left_open)
    before = [block.code for block in blocks[: blocks.index(chosen)] if syntax.parse(block.code)]
    return ParsedReply(chosen.code, prose.strip(), cut_off, "".join(before))


def _answer_among(blocks: list[_Block], earlier: str) -> _Block | None:
    """The last operator, unless it is broken, a quotation of the old code, or an alternative."""
    candidates = [block for block in blocks if _OPERATOR.search(block.code)] or [
        block for block in blocks if re.search(r"^[ \t]{0,40}(def|class) ", block.code, re.M)
    ]
    old = "".join(earlier.split())
    first = candidates[0] if candidates else None
    for fit in (
        lambda block: not block.closed or syntax.parse(block.code),
        lambda block: "".join(block.code.split()) not in old,
        lambda block: block is first or not _ALTERNATIVE.search(block.lead_in),
    ):
        candidates = list(filter(fit, candidates)) or candidates
    return candidates[-1] if candidates else None


def without_reasoning(answer: str, prompt: str = "") -> str | None:
    """A per-row answer with any reasoning taken off; None when it ends inside the reasoning.

    The tags can also be part of the answer, above all where the row in `prompt` holds them.
    """
    rest, end = answer, re.search(rf"[<\[]/{_TAG}[>\]]", answer, re.I)
    before, after = (answer[: end.start()], answer[end.end() :]) if end else (answer, "")
    if _REASONING_STARTS.match(answer):
        if before.strip() not in prompt:
            if not end:
                return None
            rest = after
    elif end and end[0] not in prompt and not re.search(rf"[<\[]{_TAG}[>\]]", before, re.I):
        # a chat template may open the reasoning itself. in a sentence, the tag is only spoken of
        is_spoken_of = before.endswith((" ", "`", '"', "'")) and not after.startswith("\n")
        rest = answer if is_spoken_of else after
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
    ends = list(islice(closing.finditer(reply, start), _CLOSINGS_TRIED))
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
        r"^[ \t]{0,40}(?:import \w|from \S+ import |class \w|def \w|async def \w)", text, re.M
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
    code = (textwrap.dedent(code) if code[:1].isspace() else code).lstrip("\n") + "\n"
    # imports at the margin, and then a method indented as if its class were there
    method = re.search(r"^[ \t]{1,40}def \w+\(self", code, re.M)
    if method and not re.search(r"^class ", code, re.M):
        moved = code[: method.start()] + textwrap.dedent(code[method.start() :])
        return moved if syntax.parse(moved) and not syntax.parse(code) else code
    return code
