"""Finds keys, tokens and passwords, by their issuers' prefixes and by their labels."""

import re
from collections.abc import Iterator

_PRIVATE_KEY = re.compile(
    r"(?s)-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:[^-]|-(?!----))*(?:-----END [A-Z ]{0,40}-----)?"
)
_TOKEN = re.compile(
    r"(?a)(?<![\w-])(?:(?:AKIA|ASIA)[A-Z\d]{16}\b|gh[pousr]_\w{30,}|github_pat_\w{40,}"
    r"|glpat-[\w-]{20,}"
    r"|sk-(?=[\w-]{0,60}[\dA-Z])[\w-]{20,}|[sr]k_(?:live|test)_\w{16,}|whsec_\w{20,}"
    r"|xox[abeoprs]-[\w-]{10,}"
    r"|AIza[\w-]{35}|ya29\.[\w-]{20,}|(?:hf|npm|gsk)_[a-zA-Z\d]{30,}|pypi-[\w-]{50,}"
    r"|SG\.[\w-]{20,}\.[\w-]{20,}|eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*)"
    r"|(?<=hooks\.slack\.com/services/)[\w/]{20,}"
)
_GIVEN = re.compile(
    r"(?i)://[^\s:/@]{0,100}:(?P<in_url>[^\s/]{1,200})@"
    r"|\b(?:bearer|authorization\W{1,5}(?:basic"
    r"|token)) (?P<header>(?=[a-z]{0,200}[^a-z\s.]|(?-i:[a-zA-Z]{1,200}[A-Z]))[\w.~+/=-]{12,})"
    r"|(?:password|passwd|passphrase|pwd|secret|(?:api|access|secret|private"
    r"|account)[ _-]?key|token|密码)"
    r"(?P<sign>\\?[\"']? {0,3}(?:[:：]|=>?) {0,3}| is |是)"
    r"""(?:\\?"(?P<double>[^"\n\\]{1,500})|'(?P<single>[^'\n]{1,500})'"""
    r"""|(?P<bare>[!#-%(-+\--:<-\[\]-_a-~]{6,}))"""
)
_NO_SECRET = re.compile(
    r"(?i)[$<{\[%].*|\*+|x+|\.+|your[_ -].*|null|none|true|false|[a-z_.]+[(\[].*"
    r"|[a-z_]+(?:\.[a-z_]+)+"
)


def find_private_keys(text: str) -> Iterator[tuple[int, int]]:
    return (found.span() for found in _PRIVATE_KEY.finditer(text))


def find_secrets(text: str) -> Iterator[tuple[int, int]]:
    spans = [*find_private_keys(text), *(found.span() for found in _TOKEN.finditer(text))]
    for found in _GIVEN.finditer(text):
        kind = found.lastgroup or ""
        value = found[kind].rstrip(".)]}") if kind in ("bare", "header") else found[kind]
        # in prose and code, a plain word after "token:" is seldom one
        is_word = bool(re.fullmatch(r"[A-Z]?[a-z_ ]*", value))
        is_password = found[0].lower().startswith(("pass", "pwd")) and found["sign"] != " is "
        is_set = is_password and (kind != "bare" or " " not in found["sign"])
        if not _NO_SECRET.fullmatch(value) and (
            kind in ("in_url", "header") or is_set or (not is_word and len(value) >= 6)
        ):
            spans.append((found.start(kind), found.start(kind) + len(value)))
    return iter(sorted(spans, key=lambda span: (span[0], -span[1])))
