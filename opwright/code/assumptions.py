"""The decisions that a request left open. They are `# assumes:` comments in the operator."""

import ast
import re

from opwright.code import syntax
from opwright.text import cut, printable

MAX_ASSUMPTIONS, MAX_CHARACTERS = 5, 200
_COMMENT = re.compile(r"[ \t]*# ?(?:assumes|assumptions?) ?[:：](.*)", re.I)
_NOTHING = ("", "none", "nothing", "n/a", "无")


def assumptions_in(code: str) -> list[str]:
    """Each is one bounded line of printable text."""
    found = []
    for comment in _comments(code).values():
        text = " ".join(comment.split())
        if text.strip("\"'().。").lower() not in _NOTHING:
            found.append(cut(printable(text), MAX_CHARACTERS))
    return list(dict.fromkeys(found))[:MAX_ASSUMPTIONS]


def with_assumptions(code: str, assumptions: list[str]) -> str:
    """Puts them above the operator's class, in place of any that the code had."""
    if not syntax.operator_in(code):
        return code
    old = _comments(code)
    lines = [line for index, line in enumerate(code.split("\n")) if index not in old]
    if cls := syntax.operator_in("\n".join(lines)):
        at = syntax.first_line_index(cls)
        lines[at:at] = [f"# assumes: {text}" for text in assumptions]
    return "\n".join(lines).rstrip("\n") + "\n"


def _comments(code: str) -> dict[int, str]:
    """By the index of their line. A line inside a string is no comment."""
    in_strings = {
        index
        for node in ast.walk(syntax.parse(code) or ast.Pass())
        if isinstance(node, ast.Constant | ast.JoinedStr)
        for index in range(node.lineno, node.end_lineno or 0)
    }
    comments = {}
    for index, line in enumerate(code.split("\n")):
        if index not in in_strings and (found := _COMMENT.match(line)):
            comments[index] = found[1]
    return comments
