"""The visible text of HTML, as Lexbor's HTML5 parser reads it."""

import re
from collections import Counter
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from opwright.operators.text.characters import well_formed

_BLOCKS = frozenset(
    """address article aside blockquote body br caption center dd details dialog dir div dl dt
    fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 head header hgroup hr html legend li
    main menu nav ol optgroup option p pre search section select summary table tbody textarea tfoot
    thead title tr ul""".split()  # noqa: SIM905
)
_INLINE = frozenset(
    """a abbr acronym b bdi bdo big cite code data del dfn em font i ins kbd mark nobr q rp rt ruby
    s samp small span strike strong sub sup time tt u var wbr""".split()  # noqa: SIM905
)
_UNSEEN = frozenset(("script", "style", "template", "iframe", "noembed", "noframes"))
# any other element stands between spaces
_OTHER_ELEMENTS = frozenset(
    """area audio base button canvas col colgroup embed frame frameset img input label link math
    meta noscript object param picture source svg td th track video""".split()  # noqa: SIM905
)
_NEVER_NESTED = frozenset(
    """area base br col dd dt embed hr img input li link meta option p param source td th tr track
    wbr""".split()  # noqa: SIM905
)
_FLAGS = frozenset(
    """allowfullscreen async autofocus autoplay checked controls defer disabled hidden itemscope
    loop multiple muted noshade nowrap open readonly required reversed selected""".split()  # noqa: SIM905
)
_TAG = re.compile(r"""<(/?)([a-zA-Z][^\s/<>]*)((?:= ?"[^"]*"|= ?'[^']*'|[^<>])*)(>?)""")
_KEEPS_SPACES = re.compile(r"(?i)white-space: ?(?:pre(?!-line)|break-spaces)")
# browsers stop at this depth too. The parser's work for each tag grows with it
_DEEPEST = 512


def visible_text(markup: str) -> str:
    """A line for each block. Preformatted text keeps its white space."""
    root = LexborHTMLParser(_only_real_tags(well_formed(markup))).root
    lines: list[str] = []
    flowing: list[str] = []

    def end_flow() -> None:
        lines.extend(filter(None, (" ".join(s.split()) for s in "".join(flowing).splitlines())))
        flowing.clear()

    todo: list[Any] = [root]
    in_pre = 0
    while todo:
        node = todo.pop()
        if node is None:
            # the end of a pre
            in_pre -= 1
            if not in_pre:
                lines.extend(filter(None, ["".join(flowing).rstrip().lstrip("\n")]))
                flowing.clear()
        elif isinstance(node, str):
            flowing.append(node)
        elif node.tag == "-text":
            flowing.append(node.text_content or "")
        elif node.tag not in _UNSEEN and not (node.tag or "-").startswith("-"):
            gap = "" if node.tag in _INLINE else "\n" if node.tag in _BLOCKS else " "
            if node.tag == "sup" and _is_exponent(node, flowing):
                flowing.append("^")
            style = (node.attributes.get("style") or "") if node.tag in ("div", "p") else ""
            is_listing = (
                node.tag == "code" and not _is_mid_line(flowing) and "\n" in node.text(deep=False)
            )
            if node.tag in ("pre", "textarea") or is_listing or _KEEPS_SPACES.search(style):
                if not in_pre:
                    end_flow()
                in_pre += 1
                todo.append(None)
            else:
                starts_line = gap == "\n" and node.tag != "br" and _is_mid_line(flowing)
                flowing.append(gap if starts_line or not in_pre else "")
                todo.append("" if in_pre and gap == " " else gap)
            todo += reversed(list(node.iter(include_text=True)))
    end_flow()
    return "\n".join(lines)


def _is_exponent(node: Any, flowing: list[str]) -> bool:
    """Whether its digits would join those before it, and make 106 of 10<sup>6</sup>."""
    is_after_digit = _is_mid_line(flowing) and flowing[-1][-1].isdigit()
    return is_after_digit and bool(re.match(r"[-−+]?\d", node.text(deep=False)))


def _is_mid_line(flowing: list[str]) -> bool:
    while flowing and not flowing[-1]:
        flowing.pop()
    return bool(flowing) and not flowing[-1].endswith("\n")


def _only_real_tags(markup: str) -> str:
    """Escapes what only looks like a tag: <ann@example.com>, List<String>, a<b and c>d."""
    markup = re.sub(r"(?s)<!\[CDATA\[(.*?)(?:\]\]>|\Z)", r"\1", markup)
    markup = re.sub(r"</(?![a-zA-Z])", "&lt;/", markup)
    # in an address, &copy=2 is no ©
    markup = re.sub(r"&(?=[a-zA-Z]\w{0,30}=)", "&amp;", markup)
    closed = {name.lower() for name in re.findall(r"</([\w:.-]+)\s*>", markup)}
    depths, depth = Counter[str](), 0

    def settled(found: re.Match[str]) -> str:
        nonlocal depth
        tag, name, attributes = found[0], found[2].lower(), found[3]
        if not found[4] or not (found[1] or name in closed or _is_tag(name, attributes)):
            return "&lt;" + tag[1:]
        gap = "" if name in _INLINE else "\n" if name in _BLOCKS else " "
        if name in ("td", "th", "tr", "caption"):
            # outside a table the parser passes over these
            return tag + gap
        if name in _NEVER_NESTED:
            return tag
        if attributes.endswith("/") and name not in closed:
            return gap
        if found[1]:
            depth -= bool(depths[name])
            depths[name] -= bool(depths[name])
        elif depth >= _DEEPEST and name not in _UNSEEN:
            return gap
        else:
            depth += 1
            depths[name] += 1
        return tag

    return _TAG.sub(settled, markup)


def _is_tag(name: str, attributes: str) -> bool:
    """Of one that is never closed."""
    if not re.fullmatch(r"[\w-]+(:[\w-]+)?", name) or attributes.startswith("//"):
        return False
    if re.search(r"""\w ?= ?["']""", attributes) or attributes.endswith("/"):
        return True
    # these mean nothing without attributes, so they are placeholders, as in "cp <source> <dest>"
    if not attributes and name in ("area", "base", "link", "param", "source", "track"):
        return False
    if not any(name in known for known in (_BLOCKS, _INLINE, _UNSEEN, _OTHER_ELEMENTS)):
        return False
    return bool(re.match(r"\s+[\w-]+=[^=]", attributes)) or _FLAGS.issuperset(
        attributes.lower().split()
    )
