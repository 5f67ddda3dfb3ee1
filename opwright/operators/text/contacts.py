"""Finds IP addresses and phone numbers."""

import ipaddress
import re
from collections.abc import Iterator
from functools import lru_cache

import phonenumbers
import regex

from opwright.operators.text.masking import is_json_number, is_word, label_before, touching
from opwright.operators.text.questions import answers_to
from opwright.operators.text.stop_words import stop_words

_IP = regex.compile(
    r"(?:(?<![0-9a-zA-Z])|(?<=\b(?i:ip))(?=\d))(?<!::)(?:[0-9a-fA-F]{0,4}:){2,8}"
    r"(?:(?:\d{1,3}\.){3}\d{1,3}|[0-9a-fA-F]{0,4})(?![0-9a-zA-Z])"
    r"|(?<!\d)(?<!\d\.)(?:\d{1,3}\.){3}\d{1,3}(?!\.?\d)"
    # tcpdump puts the port after another dot
    r"|(?<![\d.])(?:10|\d{3})(?:\.\d{1,3}){3}(?=\.[1-9]\d{1,4}[ :])"
)
_VERSION_BEFORE = re.compile(
    r"(?:\b(?:v|ver|version|build|release|firmware|rev|revision|section|clause|patch"
    r"|kernel|driver|sdk|chapter|paragraph)"
    r"|版本号?|§|\b(?:chrome|safari|firefox|edg|opr)/)(?: is| number)?[ .:=(\"']*$"
)
_SOFTWARE_BEFORE = re.compile(
    r"(?:\b(?:(?:up|down)grad\w+ (?:\S+ )?(?:to|from)|(?:pip|npm|conda|gem) install \S+"
    r"|python|numpy|scipy|pandas|(?:py)?torch|tensorflow|opencv|cuda|cudnn|java|jdk|ruby|rails|php"
    r"|perl|ghc|gcc|openssl)|[=~<>]=)[ @-]*$"
)
_NETWORK_WORD = re.compile(
    r"\b(?:ip\w{0,2}|\w*addr\w*|host\w*|server|dns|gateway|proxy|client|peer|remote|src|dst)\b"
)
_LOGIN_WORD = re.compile(
    r"\b(?:ssh\w*|scp|sftp|rsync|log ?in|connect\w*|root|admin\w*|user\w*|ubuntu|deploy)\b|://"
)
_FILE_AFTER = re.compile(r"[_a-zA-Z]|\.[a-z][a-z\d]{1,3}\b|-(?:rc|beta|alpha|py|x86|win|linux)")
_DIGIT_GROUPS = regex.compile(
    r"(?:\(?\+|(?<![\d)] )(?<![\d)])\+ (?=[1-9]\d{0,2} )|\()?\d+(?:(?:\)? ?[-–/.]? ?\(?)\d+)*"
)
_PHONE_LABEL = re.compile(
    r"(?:\b(?:(?:tele|cell|smart|my)?phone(?:s|no|num\w*)?|t[eé]l|tel[eé]fon\w*"
    r"|téléphone|mobile?|mob|cell|fax|call\w*|ring"
    r"|ph|tlf|cel|landline|llam\w+|appel\w*|anruf\w*|rufnummer|chiama\w*|ligue"
    r"|dial|whatsapp|hotline|sms|text me|reach \w+|contact|handy|móvil|celular|portable"
    r"|msisdn|my number"
    r"|тел\w*)\b|电话|電話|手机|联系|携帯|致电|拨打|传真|전화)(?:\D{0,20})$"
)
_OTHER_LABEL = re.compile(
    r"(?:\b(?:(?<!\bto )order|invoice|tracking|serial|ref|ids?|isbn(?:-1[03])?|issn|doi|sku|ean|upc"
    r"|transaction|timestamp|version|seed|patent"
    # these also stand before phone numbers, as in "call any time"
    r"|(?P<everyday>ticket|case|reference|part|item|account|acct|booking|confirmation|time|build"
    r"|total|amount|population))|订单|单号|编号)"
    r"(?P<number>号| number| no| code| ?#)?(?: is| was|是|为)?[ .:：=#\"']*$"
)
_NOT_A_PHONE = re.compile(
    r"\+?\d+\.\d+|[1-9]\d{0,2}(?:\.\d{3})+|(?:\d{1,3}\.){3}\d{1,3}|\d{5}-\d{4}|\d{3}-\d\d-\d{4}"
    r"|(?:19|20)\d\d([-/.])[01]?\d\1[0-3]?\d(?: .*)?|[0-3]?\d([-/.])[0-3]?\d\2(?:(?:19"
    r"|20)\d\d(?: .*)?|\d\d(?: \d\d)?)"
    r"|(?:19|20)\d\d(?:\D{1,3}(?:19|20)\d\d)+"
)
_PHONE_SHAPE = re.compile(
    r"(?:1[ .-]?)?[2-9]\d\d[ ./-]?\d{3}[ .-]?\d{4}|\d{3,5}[ .-]\d{3,4}[ .-]\d{4}"
    r"|[2-9]\d\d - \d{3} - \d{4}|1[38]00 \d{3} \d{3}"
    r"|(?:\d[ -]?)?\(\d{2,5}\)[ -]?\d{2,5}(?:[ .-]?\d{2,4}){1,3}"
)
# the rest of a DOI, or of another name with dots
_IN_A_CITATION = re.compile(r"(?:\b10\.\d{4,9}/\S*|/[a-z]+\.[a-z]+\.)\Z")
_RESULT_BEFORE = re.compile(
    r"(?:\b\d+[!)]? ?(?:[=×÷^≈*]|\\times)|\w [*×÷%+]|\b(?:return(?:s|ed)?|equals|modulo)"
    r"|\b(?:answer|result|output|sum|product|(?-i:max|min)|size|count|value|thus|so"
    r"|therefore|hence|(?<=total )is)(?: is)?[*:,]*)\s*\Z",
    re.IGNORECASE,
)
_SUM_OR_UNIT_AFTER = re.compile(
    r" ?(?:[*×÷^]|\\times) ?\d| [+=] \d| (?:bytes|bits|times|ways|(?:milli|nano)?seconds)\b"
)
_ABOUT_REACHING = re.compile(
    r"\b(?:(?:tele|cell)?phon(?:e[sd]?|ing)|mobile|whatsapp|sms|fax|voicemail|dial\w*|hotline"
    r"|helpline|contact\w*|e-?mail|in touch|hold of|(?:speak|talk)\w* (?:to|with)|reachable"
    r"|(?:call|ring|reach|text|messag|ping|buzz|hit|find|get|catch)\w* "
    r"(?:me|us|him|her|them|you|back|out)|(?:please|or|to|can|just) (?:call|ring|text)"
    r"|(?:a|missed) (?:call|ring|text)"
    r"|(?:my|your|his|her|our|their|new|\w+'s)(?: \w+)? (?:number|no|cell|landline)"
    r"|n[uú]m[eé]ro|nummer|available (?:at|on)|(?:'m|am|'re|we are) (?:at|on)|questions"
    r"|(?:office|home|work|desk|support|reception)(?: is| at| on|:))(?![a-z])"
    r"|(?:^ ?|, )(?:call|ring|text|reach|number is) "
    r"|\b(?:(?:reached|texted|(?:team|desk|staff) (?:is|are)) (?:at|on)|try \w+ (?:at|on)) \0"
    r"|\btry \0(?! (?:as|for|in|with) )"
)
_LINE_ENDS = re.compile(r"\.? *(?:[\r\n]|\Z)")
_SENTENCE_END = re.compile(r"(?<![A-Z][a-z])(?<!Mrs)[.!] |\n")
# a line's start, a name that begins the line, a quote, or the edge of a table's cell
_CELL_OPENS = re.compile(
    r"(?:(?:^|\n)[ *•-]*(?:[A-Z][a-z.']+:? -? ?){0,3}\(?|[\"']|<td>"
    r"|(?:^|\n)(?!\s)(?:[^\n=(\[{]|\([^\n()]*\)|\[[A-Z]+\])*(?<=[,;|\t]) *)\Z"
)
_CELL_CLOSES = re.compile(r"[.)]? *(?:[\r\n]|\Z)| *[|\t\"']|[,;] ?\S|</td>| \([a-zA-Z]")
_SMALL_WORDS = frozenset([*stop_words("en"), "please", "thanks", "now", "today", "anytime"])
# whose numbers are dialled without a leading zero
_REGIONS = ("CN", "IN", "ES", "IT", "BR", "RU", "MX")
_MOST_GROUPS = 7


def find_ip_addresses(text: str) -> Iterator[tuple[int, int]]:
    for found in _IP.finditer(text):
        start, address = found.start(), found[0]
        if ":" in address:
            address = address.removesuffix(":") if not address.endswith("::") else address
            # a slice, as in a[1::2], and a name in C++
            is_code = not re.search(r"\d", address) or (
                len(address) < 9
                and bool(re.search(r"[\w\])]\[$|, $", text[max(start - 2, 0) : start]))
            )
            if address.count(":") == 8 and "::" not in address:
                # the last group is a port
                address = address.rpartition(":")[0]
            if not is_code and _is_ipv6(address):
                yield start, start + len(address)
        elif all(int(part) < 256 for part in address.split(".")):
            is_file = re.match(
                r"\.(?:tar|zip|tgz|exe|msi|jar|whl|dll|deb|rpm|dmg)\b|-(?:rc|beta)",
                text[found.end() : found.end() + 6],
            )
            if not is_file and not _is_version(text, start, address):
                yield found.span()


def _is_version(text: str, start: int, number: str) -> bool:
    """In doubt it is an address, since one left in the text is the greater harm."""
    label = label_before(text, start)
    if number.startswith(("172.", "192.")):
        return False
    if _VERSION_BEFORE.search(label):
        return True
    if _NETWORK_WORD.search(label):
        return False
    if re.search(r"\w@$", label):
        # pkg@1.2.3.4, but ann@3.15.20.140
        return not _LOGIN_WORD.search(label) and bool(re.fullmatch(r"\d(?:\.[12]?\d){3}", number))
    is_pinned = bool(re.search(r"\S[=~<>]=$", text[max(start - 3, 0) : start]))
    major = int(number.partition(".")[0])
    return is_pinned or (major < 30 and major != 10 and bool(_SOFTWARE_BEFORE.search(label)))


def _is_ipv6(address: str) -> bool:
    try:
        return bool(ipaddress.IPv6Address(address))
    except ValueError:
        return False


def find_phones(text: str) -> Iterator[tuple[int, int]]:
    """By libphonenumber's plans, the way that the digits are grouped, and the words before them."""
    answers = answers_to("phone", text)
    amounts = answers_to("amount", text).keys() - answers.keys()
    for run in _DIGIT_GROUPS.finditer(text):
        is_amount = run.start() in amounts and re.fullmatch(r"[1-9]\d*", run[0])
        if len(run[0]) < 7 or (is_amount and _LINE_ENDS.match(text, run.end())):
            continue
        # a run may hold several numbers, or a number and then a count
        words = [word.span() for word in re.finditer(r"[^ /]+", run[0])]
        first = 0
        while first < len(words):
            start = run.start() + words[first][0]
            ends = [run.start() + end for _, end in words[first : first + _MOST_GROUPS]]
            is_whole = first == 0 and len(words) <= _MOST_GROUPS
            for count in range(len(ends), 0, -1):
                end = ends[count - 1]
                if 7 <= end - start <= 30 and _is_phone_at(
                    text, start, end, is_whole and count == len(ends), start in answers
                ):
                    unmatched = text[start] == "(" and ")" not in text[start:end]
                    yield start + unmatched, end
                    first += count - 1
                    break
            first += 1


def _is_phone_at(text: str, start: int, end: int, is_whole: bool, is_asked: bool) -> bool:
    number = text[start:end]
    number = number.lstrip("(") if ")" not in number else number
    certainty = _phone_certainty(number.replace("–", "-"))
    if certainty < (1 if is_whole else 3):
        return False
    before, after = text[max(start - 2, 0) : start], text[end : end + 8]
    is_amount = number.isdigit() and re.search(r"(?:\d[.,]|[$€£¥])\Z", before)
    is_cell = before.endswith(",") and re.match(r",\S", after)
    if (is_amount and not is_cell) or re.match(r" ?[%€]|:\d", after):
        return False
    label = label_before(text, start)
    is_grouped = not number.isdigit()
    earlier = text[max(start - 80, 0) : start]
    # an amount has no zero before it
    may_be_amount = not is_grouped and number[0] != "0"
    is_computed = may_be_amount and (
        _RESULT_BEFORE.search(earlier[-20:]) or _SUM_OR_UNIT_AFTER.match(text, end)
    )
    if is_computed or _IN_A_CITATION.search(earlier):
        return False
    # the end of an address, as in /charge-your-phone-1839906505
    is_slug = not is_grouped and re.search(r"\w-\w+-$", label)
    is_called = is_asked or (bool(_PHONE_LABEL.search(label)) and not is_slug)
    is_sure = number[0] in "+(" or (is_called and is_grouped and certainty > 1)
    other = _OTHER_LABEL.search(label)
    if other and other["everyday"] and not other["number"]:
        is_sure = is_sure or (is_grouped and certainty > 2)
    if other and not (is_sure or re.search(r"phone|caller", label)):
        return False
    if is_called:
        return True
    glued_before, glued_after = touching(text, start, end)
    in_a_name = re.search(r"(?:[a-zA-Z_]|[a-zA-Z]-)\Z", before) and before not in ("\\n", "\\t")
    if in_a_name and _lacks_only_a_space(glued_before, number, certainty):
        in_a_name = None
    if before.endswith(("/", "=", "#")):
        # outside a path, these only set a well-formed number apart
        in_a_name = not is_grouped or certainty < 3 or bool(re.search(r"\w\.\w+/\S*$", label))
    if in_a_name and not is_sure:
        return False
    is_file = _FILE_AFTER.match(after) and not re.match(r"(?:x|ext\.? ?)\d", after)
    if is_file and not _lacks_only_a_space(glued_after, number, certainty):
        return False
    if certainty < 2 or is_json_number(text, start):
        return False
    is_glued = _lacks_only_a_space(glued_before or glued_after, number, certainty)
    return not may_be_amount or is_glued or _is_for_reaching(earlier, number, text[end : end + 60])


def _is_for_reaching(earlier: str, number: str, later: str) -> bool:
    """Whether bare digits fill a cell, or stand in a sentence about reaching someone."""
    if _CELL_CLOSES.match(later) and _CELL_OPENS.search(earlier):
        return True
    sentence = f"{_SENTENCE_END.split(earlier)[-1]}\0{_SENTENCE_END.split(later)[0]}"
    # in Chinese, eleven such digits are seldom anything but a mobile
    is_chinese = len(number) == 11 and re.search(r"[\u4e00-\u9fff]", sentence)
    return bool(is_chinese or _ABOUT_REACHING.search(sentence.lower().replace("_", " ")))


def _lacks_only_a_space(glued: str, number: str, certainty: int) -> bool:
    """Whether letters that touch a number are a word beside it, and not the rest of a name."""
    if glued.lower() in _SMALL_WORDS and len(glued) > 1:
        return True
    if number.isdigit():
        # user2025550142 is a name, but few names have the digits of a Chinese mobile
        is_mobile = certainty == 3 and re.fullmatch(r"1[3-9]\d{9}", number)
        return bool(is_mobile) and (is_word(glued) or glued in ("QQ", "VX", "WX", "V", "v"))
    return is_word(glued)


@lru_cache(maxsize=4096)
def _phone_certainty(number: str) -> int:
    """0: it is none. 1: only with a label. 2: if it stands alone. 3: even among other numbers."""
    digits = re.sub(r"\D", "", number)
    groups = re.findall(r"\d+", number.replace("(0 ", "(0"))
    if not 7 <= len(digits) <= 17 or _NOT_A_PHONE.fullmatch(number):
        return 0
    if re.match(r"\(?\+|011[ -]\d\d?[ -]", number) or re.match("00[1-9]", digits):
        dialled = re.sub(r"\D", "", number.replace("(0)", "").removeprefix("011"))
        parsed = _parsed_phone("+" + dialled.lstrip("0"), None)
        if parsed and phonenumbers.is_valid_number(parsed):
            return 3
        if parsed and phonenumbers.is_possible_number(parsed) and number[0] != "0":
            return 3 if len(groups[-1]) > 2 else 2
        return 2 if number[0] == "+" and len(groups) > 1 and 8 <= len(digits) <= 15 else 1
    if len(digits) > 13:
        return 0
    if _PHONE_SHAPE.fullmatch(number):
        return 2 if re.fullmatch(r"\d+( \d+)+", number) else 3
    if re.match("0[1-9]", digits) and 9 <= len(digits) <= 12 and all(len(g) > 1 for g in groups):
        return 3 if 10 <= len(digits) <= 11 and len(groups[0]) > 2 else 2
    # 612 345 678 may as well be an amount
    if len(digits) < 9 or all(len(group) == 3 for group in groups[1:]) and len(groups) > 1:
        return 1
    for region in _REGIONS if len(groups) > 1 else ("CN",):
        parsed = _parsed_phone(digits, region)
        if parsed and phonenumbers.is_valid_number(parsed):
            usual = phonenumbers.format_number(parsed, phonenumbers.PhoneNumberFormat.NATIONAL)
            if len(groups) == 1:
                return 3 if len(digits) == 11 and digits[0] == "1" else 1
            if re.findall(r"\d+", usual.lstrip("0")) == groups:
                return 2
    return 1


def _parsed_phone(number: str, region: str | None) -> phonenumbers.PhoneNumber | None:
    try:
        return phonenumbers.parse(number, region)
    except phonenumbers.NumberParseException:
        return None
