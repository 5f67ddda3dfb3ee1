"""Text that a library written in C or Rust can take."""

import re

_SURROGATE = re.compile("[\ud800-\udfff]")


def well_formed(text: str) -> str:
    """Of the same length, with U+FFFD for each half of a UTF-16 pair."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)
