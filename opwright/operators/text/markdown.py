"""Tells the lines of code and tables in a text from its prose."""

import re
from collections.abc import Iterator

_FENCE = re.compile(r"[ \t>]{0,40}(?:[-*] |\d{1,3}\. )?(`{3,}|~{3,}|\$\$)")
_TABLE_ROW = re.compile(r"\s*[|+][^\n]*[|+]\s*$|[^|\n]*\|[^|\n]*\||[ :-]*\|[ :-]+\s*$")
_INDENTED = re.compile(r"(?: {4}|\t)\s*(?![-*+•] |\d{1,3}[.)] )\S")


def marked_lines(text: str) -> Iterator[tuple[str, str]]:
    """Each line with its line break, and its kind: code, table, indented or prose."""
    fence = ""
    for line in re.findall(r"[^\n]*\n|[^\n]+", text):
        found = _FENCE.match(line)
        if fence:
            if line.strip(" \t>\r\n").startswith(fence) or line.rstrip().endswith(fence):
                fence = ""
            yield line, "code"
        elif found and found[1] not in line[found.end() :]:
            fence = found[1]
            yield line, "code"
        elif ("|" in line or "+-" in line) and _TABLE_ROW.match(line):
            yield line, "table"
        else:
            yield line, "indented" if _INDENTED.match(line) else "prose"
