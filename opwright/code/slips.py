"""Puts right the slips of the pen that keep a model's code from parsing."""

import ast
import re

from opwright.code import syntax

_MOST_SLIPS = 8
_CLOSING = {"(": ")", "[": "]", "{": "}"}


def without_slips(code: str) -> str:
    """The code as it is, unless mending it makes it parse."""
    mended = code
    for _ in range(_MOST_SLIPS):
        if syntax.parse(mended):
            return mended
        try:
            ast.parse(mended, "<draft>")
        except SyntaxError as error:
            lines, at = mended.split("\n"), (error.lineno or 0) - 1
            if not 0 <= at < len(lines):
                break
            lines[at] = _mended_line(lines[at], error)
            mended = "\n".join(lines)
        except (ValueError, RecursionError, MemoryError):
            break
    return code


def _mended_line(line: str, error: SyntaxError) -> str:
    opened = re.match(r"closing parenthesis .* opening parenthesis '(.)'", error.msg)
    if (requoted := _requoted(line)) != line or not opened or not error.offset:
        return requoted
    return line[: error.offset - 1] + _CLOSING[opened[1]] + line[error.offset :]


def _requoted(line: str) -> str:
    """Before Python 3.12, f"{row["a"]}" has to be f"{row['a']}"."""
    characters, quote, depth = list(line), "", 0
    for at, character in enumerate(line):
        if not quote:
            quote = (
                character
                if character in "\"'" and re.search(r"\bf$", line[max(at - 2, 0) : at])
                else ""
            )
        elif character == quote and depth > 0:
            characters[at] = "'" if quote == '"' else '"'
        elif character == quote:
            quote, depth = "", 0
        else:
            depth += (character == "{") - (character == "}")
    return "".join(characters)
