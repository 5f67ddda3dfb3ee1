"""The parts of a web address, and where one ends in prose, Markdown and tables."""

import re
from urllib.parse import SplitResult, urlsplit

from opwright.operators.contract import RejectRow

# it ends at a space, at a script without spaces, and at a bracket that it did not open
_IN_ADDRESS = r"[!#-&+-;=?-Z^_a-z~\u00c0-\u0dff\u1e00-\u1eff]"
# such a script is part of it only where more of the address follows, or as a title or a value
_UNSPACED = r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]{1,40}"
_UNSPACED_PART = (
    rf"(?<=[/=_#-]){_UNSPACED}(?=[/)]|\.[a-z]{{3,4}}\b|[?&]\w{{1,30}}=)"
    rf"|(?:(?<=/wiki/)|(?<=/item/)|(?<==)){_UNSPACED}(?![^\s，。、；）])"
)
_PATH = (
    rf"(?:{_IN_ADDRESS}|{_UNSPACED_PART}|(?<=\w)'(?=\w)|(?<!\*)\*(?![*\s])"
    rf"|\((?:{_IN_ADDRESS}|\({_IN_ADDRESS}*\))*\)|\[{_IN_ADDRESS}*\](?!\()|\{{{_IN_ADDRESS}*\}})*"
)
_HOST = r"(?:[\w.%+-]{1,64}(?::[\w.%+-]{0,64})?@)?(?:\[[\da-fA-F:]+\]|[a-zA-Z\d._\u00c0-\u0dff-]+)"
_ADDRESS = rf"(?i:(?:https?|ftp)://|(?<![a-z@.])www\.){_HOST}(?::\d+)?(?:[/?#]{_PATH})?"
_LINK = re.compile(
    rf"""!?\[(?P<label>[^\[\]\n]{{0,500}})\]\(<?{_ADDRESS}>?(?: "[^"\n]{{0,500}}")?\)"""
    rf"|(?P<space> ?)(?:<{_ADDRESS}>|\({_ADDRESS}\)|(?P<address>{_ADDRESS}))"
)
# "example.com.Next we", "example.com/a,sold out" and "example.com/a...then"
_TOUCHING = re.compile(
    r"^[^/]*(?://)?[^/]*[a-z](?=\.[A-Z][a-z]*$)|^[^?]*?(?=[,;][^\W\d_]+(?:[,;]|$))"
    r"|^(?!.*/compare/).*?[^.](?=\.{2,}[^\W\d_]+$)"
)


def split_url(url: str) -> SplitResult:
    """Its parts, though it may lack its scheme. Raises RejectRow where they cannot be told."""
    has_scheme = re.match(r"(?:[a-zA-Z][\w+.-]*:)?//|mailto:", url)
    try:
        return urlsplit(url if has_scheme else f"//{url}")
    except ValueError:
        raise RejectRow(f"{url!r:.60} is not a web address") from None


def without_links(text: str) -> str:
    """A Markdown link leaves its label."""

    def rest(found: re.Match[str]) -> str:
        if found["label"] is not None:
            return _LINK.sub(rest, found["label"])
        address = found["address"] or ""
        end = len(address.rstrip("!,.:;?*।،؟"))
        before = found.string[found.start() - 1 : found.start()] if found.start() else ""
        if before in (",", ";") and not found["space"] and before in address:
            # a cell of a delimited line
            end = address.index(before)
        elif end < 300 and (touching := _TOUCHING.match(address[:end])):
            end = touching.end()
        left = _LINK.sub(rest, address[end:]) if len(address) < 2000 else address[end:]
        following = left or found.string[found.end() : found.end() + 1]
        return (found["space"] if following[:1].isalnum() else "") + left

    return _LINK.sub(rest, text)
