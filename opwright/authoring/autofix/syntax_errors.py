"""Fixes the wrong brackets and quotes that keep a model's code from parsing."""

import re

from opwright.code import syntax

_MOST_ERRORS = 8
_CLOSING = {"(": ")", "[": "]", "{": "}"}


def with_syntax_fixed(code: str) -> str:
    """The code as it is, unless fixing it makes it parse."""
    fixed = code
    for _ in range(_MOST_ERRORS):
        if syntax.parse(fixed):
            return fixed
        try:
            syntax.parse_or_raise(fixed)
        except SyntaxError as error:
            lines, at = fixed.split("\n"), (error.lineno or 0) - 1
            if not 0 <= at < len(lines):
                break
            lines[at] = _fixed_line(lines[at], error)
            fixed = "\n".join(lines)
        except (ValueError, RecursionError, MemoryError):
            break
    return code


def _fixed_line(line: str, error: SyntaxError) -> str:
    # Python names the bracket that was opened only in its message
    opened = re.match(r"closing parenthesis .* opening parenthesis '(.)'", error.msg)
    if (requoted := _requoted(line)) != line or not opened or not error.offset:
        return requoted
    return line[: error.offset - 1] + _CLOSING[opened[1]] + line[error.offset :]


def _requoted(line: str) -> str:
    """Before Python 3.12, f"{row["a"]}" has to be f"{row['a']}"."""
    characters, quote, depth = list(line), "", 0
    for at, character in enumerate(line):
        if not quote:
            if character in "\"'" and re.search(r"\bf$", line[max(at - 2, 0) : at]):
                quote = character
        elif character == quote and depth > 0:
            characters[at] = "'" if quote == '"' else '"'
        elif character == quote:
            quote, depth = "", 0
        elif character == "{":
            depth += 1
        elif character == "}":
            depth -= 1
    return "".join(characters)
