"""Code and its diffs as lines of classed text. Only the template makes markup, and it escapes."""

from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal

from pygments.lexers.python import PythonLexer
from pygments.token import Token, is_token_subtype

from opwright.text import cut, printable

_LINE_CHARACTERS = 2000
_CLASSES = {
    Token.Comment: "comment",
    Token.String: "string",
    Token.Number: "number",
    Token.Keyword: "keyword",
    Token.Operator.Word: "keyword",
    Token.Name.Builtin: "builtin",
    Token.Name.Exception: "builtin",
    Token.Name.Function: "name",
    Token.Name.Class: "name",
    Token.Name.Decorator: "name",
}


@dataclass(frozen=True)
class Line:
    # none for a line that is gone, and for a gap in a diff
    number: int | None
    # (class, text)
    tokens: list[tuple[str, str]]
    kind: Literal["same", "added", "removed", "gap"] = "same"


def listing(code: str) -> list[Line]:
    lines: list[list[tuple[str, str]]] = [[]]
    text = printable(code.replace("\r\n", "\n")).rstrip() + "\n"
    for kind, token in PythonLexer(stripnl=False).get_tokens(text):
        name = next((name for known, name in _CLASSES.items() if is_token_subtype(kind, known)), "")
        for at, part in enumerate(token.split("\n")):
            lines += [[]] * bool(at)
            lines[-1] += [(name, cut(part, _LINE_CHARACTERS))] * bool(part)
    return [Line(number, tokens) for number, tokens in enumerate(lines[:-1], 1)]


def diff(before: str, after: str) -> list[Line]:
    """Each side is highlighted whole, since a lone line may be the middle of a string."""
    old, new = listing(before), listing(after)
    was, now = (["".join(text for _, text in line.tokens) for line in side] for side in (old, new))
    lines: list[Line] = []
    for group in SequenceMatcher(None, was, now).get_grouped_opcodes(3):
        lines += [Line(None, [], "gap")] * bool(lines)
        for tag, i, j, k, m in group:
            if tag == "equal":
                lines += new[k:m]
            else:
                lines += [Line(None, line.tokens, "removed") for line in old[i:j]]
                lines += [Line(line.number, line.tokens, "added") for line in new[k:m]]
    return lines
