"""Small repairs to a text: half characters, and white space at its ends."""

import re

_SURROGATE = re.compile("[\ud800-\udfff]")


def well_formed(text: str) -> str:
    """Of the same length, with U+FFFD for each half of a UTF-16 pair."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def trimmed_like(original: str, edited: str) -> str:
    """Without the white space that an edit left at its ends, but indented as it was."""
    if edited == original:
        return original
    return (original[: len(original) - len(original.lstrip())] + edited.strip()).rstrip()
