r"""CSV as MySQL and Spark write it, in which a quote inside a quoted cell is \" and not ""."""

import re

_TOKEN = re.compile(r'\\.|"', re.DOTALL)
_MEANINGS = {'\\"': '""', "\\\\": "\\", "\\\n": "\n"}
_QUOTED = re.compile(r'(?:"[^"]*")+')


def standard_quoting(text: str, quoted: bool = False) -> str:
    """`quoted` says that it starts inside a cell's quotes. Outside them nothing is an escape."""

    def rewrite(token: re.Match[str]) -> str:
        nonlocal quoted
        if token[0] == '"':
            quoted = not quoted
        return _MEANINGS.get(token[0], token[0]) if quoted else token[0]

    return _TOKEN.sub(rewrite, text) if "\\" in text else text


def needs_backslashes(sample: str, delimiters: str, is_cut: bool) -> bool:
    """Whether its quotes are in their places only if a backslash escapes them."""

    def is_sound(text: str) -> bool:
        outside, left_open, _ = _QUOTED.sub("\0", text).partition('"')
        other = f"[^{re.escape(delimiters)}\r\n ]"
        return (is_cut or not left_open) and not re.search(f"{other}\0|\0{other}", outside)

    return '\\"' in sample and not is_sound(sample) and is_sound(standard_quoting(sample))


def backslash_advice(row: str) -> str:
    """To add to the reason why it cannot be read."""
    if '\\"' not in row:
        return ""
    return ' It has \\", as MySQL and Spark write a quote: for such a file, give --backslashes.'
