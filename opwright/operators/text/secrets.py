"""Finds keys, tokens and passwords, by their issuers' prefixes and by their labels."""

import re
from collections.abc import Iterator

import regex

from opwright.operators.text.stated_passwords import STAND_IN, find_stated_passwords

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
    r"|(?<=hooks\.slack\.com/services/)[\w/]{20,}|(?<!\d)\d{8,10}:AA[\w-]{30,}"
    # any other issuer's: a short prefix, and then a long run of digits and letters of both cases
    r"|(?<![\w/.-])(?!(?:call|toolu|msg|resp|chatcmpl|sha\d+)[_-])[a-z][a-z\d]{1,7}[_-]"
    r"(?=(?:[a-zA-Z]{0,40}\d){3})(?=\w{0,40}[A-Z])(?=\w{0,40}[a-z])[a-zA-Z\d]{32,}(?![\w/+=-]|\.\w)"
)
# the place of these in an address, a header or a command says what they are
_PLACED = re.compile(
    r"(?i:://[^\s:/@]{0,100}:([^\s/]{1,200})@"
    r"|\b(?:bearer|authorization\W{1,5}(?:basic|token)) "
    r"((?=[a-z]{0,200}[^a-z\s.]|(?-i:[a-zA-Z]{1,200}[A-Z]))[\w.~+/=-]{11,}[\w=]))"
    r"|\bcurl [^\n]{0,200}?(?:-u|--user) [\"']?[^\s:]{1,100}:([^\s\"']{1,200})"
    r"|\bmysql\w* [^\n]{0,100}?(?<= )-p[\"']?([^\s\"']{1,200})"
    r"|(?:\bauth ?= ?|\.login|(?:Basic|Digest)Auth)"
    r"\([^(),\n]{1,100}, ?[\"']([^\"'\n]{1,200})[\"']\)"
)
# in a table of two columns, the cell after the label's
_NEXT_CELL = re.compile(
    r"(?im)\bpassword:?\**(?:\t| {0,20}\| {0,20})`?([^\s|`]{1,200})`? {0,20}\|?\r?$"
)
# after a label, these say which secret it is
_WHICH = (
    r"access|key|base|secret|token|value|plain|text|raw|confirm(?:ation)?|again|repeat|verify"
    r"|old|new|current|prod(?:uction)?|dev|test|stag(?:e|ing)|live|local|qa|admin|root|db"
)
# and these that the value only tells something about it
_ABOUT_IT = re.compile(
    r"(?:file|path|dir|ur[il]|endpoint|host|name|id|arn|ref|env|var|field|header|param|label|type"
    r"|len|length|size|min|max|count|limit|policy|rule|regex|pattern|format|char|hint|prompt|error"
    r"|message|msg|hash|hasher|encoder|encoding|algo|algorithm|method|scheme|mode|version|prefix"
    r"|ttl|age|timeout|lifetime|expiry|expire|expiration|at|date|time|input|class|manager)s?"
)
_LABEL = regex.compile(
    r"(?i)(?:(?P<password>pass(?:wor[dt]|wd|phrase)|pwd|_pass|contraseña|mot de passe|senha"
    r"|identified by|пароль|密码|密碼|パスワード|비밀번호)"
    r"|(?P<code>\b(?:cv[vc]2?|pin(?: code)?|passcode|security code))"
    r"|(?P<secret>secret|token|密钥"
    r"|(?:api|access|private|account|app|auth|master|signing|encryption)[ _-]?key)"
    r"|key|auth|credentials?|sess(?:ion)?_?id|session|\bsig|(?P<short>\bpass))"
    r"(?P<more>(?:[_-][a-z\d]{1,14}|(?-i:(?<=[a-z])[A-Z][a-z]{1,14})){1,3}|\d"
    rf"|(?: [a-z]{{1,14}}){{1,3}}(?=\": )|(?: \(?(?:{_WHICH})\)?){{1,2}}(?=\**:| is ))?"
    r"(?P<sign>\\?[\"'`*\]]{0,3}(?:: ?str(?:ing)?(?= ?=))? {0,20}(?:[:：]=?|=>?)(?:\*\*)? {0,20}"
    r"(?:\r?\n(?=\S{1,100}(?<!:)(?:[\r\n]|\Z)))?|\s{1,20}value: "
    r"|(?: for [\w .-]{1,30}?)? is:? |是[:：]?|>| |(?P<comma>[\"'], ?(?=[\"'])))"
)
_GIVEN = re.compile(
    r"""\\"([^"\n\\]{1,500})|[bru]?"((?:[^"\n\\]|\\.){1,500})|[bru]?'([^'\n]{1,500})(?:'|\Z)"""
    r"|`([^`\n]{1,500})`"
    r"|(?P<bare>(?:[!#-%(-+\--:=-\[\]-_a-~À-ӿ]|(?:&(?=[^\s&])|,(?=\w))(?!\w{1,30}[=:])){3,500})"
)
_NO_SECRET = re.compile(
    rf"(?i){STAND_IN}|\$\d|\*+|x+|\.+|your[_ -].*"
    r"|(?=.*(?:pass|pwd|secret|key|token|env))[a-z_]+(?:\.[a-z_]+)+"
    r"|null|none|nil|true|false|str|string|text|required|optional|password"
)
_CALL_OR_INDEX = re.compile(r"[$:]?[a-zA-Z_][\w.:]*[(\[][\w.,:=/*+$()\[\]-]*")
_NAME_IN_CODE = re.compile(r"[a-zA-Z_]+(?:\??\.[a-zA-Z_]+)+|[A-Z]+(?:_[A-Z]+)+")
# a call whose first argument is the label, as in define('DB_PASSWORD', ...)
_OPEN_CALL = re.compile(r"(\w+)\( ?[\"'](?:\w[\w.-]*)?$")


def find_private_keys(text: str) -> Iterator[tuple[int, int]]:
    return (found.span() for found in _PRIVATE_KEY.finditer(text))


def find_secrets(text: str) -> Iterator[tuple[int, int]]:
    spans = [*find_private_keys(text), *(found.span() for found in _TOKEN.finditer(text))]
    spans += find_stated_passwords(text)
    for found in _PLACED.finditer(text):
        if not _NO_SECRET.fullmatch(found[found.lastindex or 0]):
            spans.append(found.span(found.lastindex or 0))
    for found in _NEXT_CELL.finditer(text):
        if _is_made_up(found[1]) and not _NO_SECRET.fullmatch(found[1]):
            spans.append(found.span(1))
    for label in _LABEL.finditer(text):
        if given := _GIVEN.match(text, label.end()):
            start, end = given.span(given.lastindex or 0)
            value = text[start:end].rstrip(".:)]}") if given["bare"] else text[start:end]
            if not _NO_SECRET.fullmatch(value) and _fits_label(value, label, given):
                spans.append((start, start + len(value)))
    return iter(sorted(spans, key=lambda span: (span[0], -span[1])))


def _fits_label(value: str, label: regex.Match[str], given: re.Match[str]) -> bool:
    """The less sure the label is, the more the value must look like a secret."""
    text, sign = label.string, label["sign"]
    # as in a shell or a .env file, where a value needs no quotes
    is_setting = label[0].isupper() and (sign == "=" or (sign == ": " and "_" in label[0]))
    is_code = _CALL_OR_INDEX.fullmatch(value) or (
        _NAME_IN_CODE.fullmatch(value) and not (is_setting and sign == "=")
    )
    if given["bare"] and is_code:
        return False
    if label["code"]:
        # a chip has pins too
        is_sure = sign != " " or label["code"].isupper()
        return is_sure and bool(re.fullmatch(r"\d{3,8}", value))
    if label["password"] and sign.endswith((" is ", "是")) and not label["more"] and given["bare"]:
        # find_stated_passwords reads the sentence
        return False
    before = text[max(label.start() - 60, 0) : label.start()]
    is_flag = sign == " " and bool(re.search(r"(?:^|\s)--[\w-]*$", before)) and value[0] != "-"
    is_element = sign == ">" and text.startswith("</", given.end())
    is_sql = sign == " " and label[0].isupper() and not given["bare"]
    if label["short"] and sign in (": ", "=") and not label["more"]:
        return bool(re.search(r"[a-zA-Z]", value) and re.search(r"\d", value))
    more = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", label["more"] or "")]
    is_named = (label["password"] or label["secret"]) and not any(map(_ABOUT_IT.fullmatch, more))
    if not is_named or (sign in (" ", ">") and not (is_flag or is_element or is_sql)):
        return _looks_random(value)
    # a text has tokens too, and a story has secrets
    is_key = not re.match(r"(?i)token|secret\W", label[0]) or label[0].isupper()
    if label["comma"]:
        call = _OPEN_CALL.search(before)
        if not (call and label[0].isupper() and re.search(r"(?i)define|env|[gs]et|put", call[1])):
            return bool(call) and (_looks_random(value) or is_key and _is_made_up(value))
    if not all(re.fullmatch(_WHICH, word) for word in more):
        return _looks_random(value) or (is_key and _is_made_up(value))
    # in prose and code, a plain word after "token:" is seldom one
    is_word = bool(re.fullmatch(r"[A-Z]?[a-z_ ]*(?:Token|Password|Secret|Key)?", value))
    if not label["password"]:
        is_literal = is_key and value.isalpha() and (is_setting or not given["bare"])
        is_token = label["secret"].lower() == "token"
        return len(value) >= 6 and (not is_word or (is_literal and not is_token))
    if is_word and more and given["bare"] and not is_setting:
        return False
    ends_line = text[given.end() : given.end() + 1] in "\r\n" and value == given[0]
    is_set = not given["bare"] or sign in ("=", " ", ">") or (sign == ": " and ends_line)
    return is_set or not is_word


def _is_made_up(value: str) -> bool:
    """Letters with digits or symbols, that are no path, address, sentence or field's name."""
    is_other = re.search(r"\s|^[.~]?/|://|^(?:new_|old_)?password\d$|^[a-z\d]+_[a-z\d_]+$", value)
    is_mixed = re.search(r"[a-zA-Z]{2}", value) and re.search(r"[\d!@#$%^&*]", value)
    return len(value) >= 6 and bool(is_mixed) and not is_other


def _looks_random(value: str) -> bool:
    """A long run of letters and digits that keeps changing between the two."""
    return bool(re.search(r"[a-zA-Z\d]{16}", value)) and len(re.findall(r"\d[a-zA-Z]", value)) > 1
