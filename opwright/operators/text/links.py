"""Where a web address ends, in prose, Markdown and tables."""

import re

# it ends at a space, at a script without spaces, and at a bracket that it did not open
_IN_ADDRESS = r"[!#-&+-;=?-Z^_a-z~\u00c0-\u0dff\u1e00-\u1eff]"
_PATH = (
    rf"(?:{_IN_ADDRESS}|(?<=\w)'(?=\w)|(?<!\*)\*(?![*\s])"
    rf"|\((?:{_IN_ADDRESS}|\({_IN_ADDRESS}*\))*\)|\[{_IN_ADDRESS}*\](?!\()|\{{{_IN_ADDRESS}*\}})*"
)
_HOST = r"(?:[\w.%+-]{1,64}(?::[\w.%+-]{0,64})?@)?(?:\[[\da-fA-F:]+\]|[a-zA-Z\d._\u00c0-\u0dff-]+)"
_ADDRESS = rf"(?i:(?:https?|ftp)://|(?<![a-z@.])www\.){_HOST}(?::\d+)?(?:[/?#]{_PATH})?"
_LINK = re.compile(
    rf"""!?\[(?P<label>[^\[\]\n]{{0,500}})\]\(<?{_ADDRESS}>?(?: "[^"\n]{{0,500}}")?\)"""
    rf"|(?P<space> ?)(?:<{_ADDRESS}>|\({_ADDRESS}\)|(?P<address>{_ADDRESS}))"
)
# "example.com.Next we", and "example.com/a,sold out"
_TOUCHING = re.compile(
    r"^[^/]*(?://)?[^/]*[a-z](?=\.[A-Z][a-z]*$)|^[^?]*?(?=[,;][^\W\d_]+(?:[,;]|$))"
)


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
