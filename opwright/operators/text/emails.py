"""Finds e-mail addresses in any script, also where no space sets them off."""

import re
from collections.abc import Iterator

import regex

# scripts in which the words of a sentence touch an address
_UNSPACED_SCRIPTS = (
    r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
)
_SPACED = rf"[[\p{{L}}\p{{M}}]--[{_UNSPACED_SCRIPTS}]]"
# also as a web address or HTML escapes them, and as people hide them from robots
_AT = (
    r"@(?!\d+\.\d+\.\d)|(?: @ ?|@ )(?=[\w-]{1,63}\.(?:com|org|net|edu|gov)\b)"
    r"|%40|&#0?64;|&#x40;| ?[\[({](?:at|AT)[\])}] ?"
)
_DOT = r"\.| ?[\[({](?:dot|DOT)[\])}] ?"
# the top-level domains in those scripts, which show where an address ends within a sentence
_UNSPACED_ENDINGS = (
    "中国|中國|香港|澳門|台湾|台灣|新加坡|公司|网络|網絡|网址|网站|网店|商城|商店|商标|在线|中文网|移动|手机"
    "|集团|企业|公益|政务|政府|机构|组织机构|信息|我爱你|世界|游戏|娱乐|购物|招聘|时尚|健康|餐厅|食品|新闻"
    "|广东|佛山|测试|測試|コム|みんな|ストア|セール|テスト|한국|닷컴|닷넷|테스트|ไทย|คอม|ລາວ"
)
_DOMAIN = regex.compile(
    rf"(?V1)(?:{_AT})(?:"
    rf"(?:[{_SPACED}\d\-]{{1,63}}(?:{_DOT})){{1,8}}"
    rf"(?P<ending>xn--[a-z\d\-]{{2,24}}|{_SPACED}{{2,24}}|{_UNSPACED_ENDINGS})"
    rf"|(?:[\w\-]{{1,30}}\.){{1,4}}"
    rf"(?P<ending>{_UNSPACED_ENDINGS}|[a-z]{{2,6}}(?![a-zA-Z\d])|[{_UNSPACED_SCRIPTS}]{{2,3}}(?!\w))"
    rf"|[\w\-]{{1,30}}。(?P<ending>{_UNSPACED_ENDINGS}|com|cn)(?!\w))"
)
# searched for backwards from the @. The n of an escaped line break is no part of it
_MAILBOX = regex.compile(
    rf"(?rV1)(?<!\\)[{_SPACED}\d._%+\-](?:[{_SPACED}\d._%+'\-]|\\_|{_DOT}){{0,63}}"
    rf"|(?P<unspaced>[a-zA-Z\d._\-]{{0,30}}"
    rf"[{_UNSPACED_SCRIPTS}](?:[._\-]?[{_UNSPACED_SCRIPTS}]){{0,19}})"
)
# the last words of a sentence before such a mailbox
_LEAD_IN = re.compile(
    r"邮箱|郵箱|信箱|邮件|郵件|地址|联系|聯繫|后缀|メール|アドレス|(?<=.)(?:[到给給至是为為用はへ]|まで)"
)
_FILE_ENDINGS = re.compile(
    r"(?i)png|jpe?g|gif|svg|webp|avif|ico|tiff?|bmp|heic|psd|wav|webm|pdf|css|js|jsonl?|txt|csv"
    r"|ya?ml|xml|bin|exe|tar|tgz|gz|html|x"
)


def find_emails(text: str) -> Iterator[tuple[int, int]]:
    for domain in _DOMAIN.finditer(text):
        mailbox = _MAILBOX.match(text, max(domain.start() - 65, 0), domain.start())
        if not mailbox or _FILE_ENDINGS.fullmatch(domain["ending"]):
            continue
        if mailbox[0] == "git" and text.startswith(":", domain.end()):
            continue
        start = mailbox.start() + (_lead_in_length(mailbox[0]) if mailbox["unspaced"] else 0)
        if start < domain.start():
            yield start, domain.end()


def _lead_in_length(words: str) -> int:
    """In doubt they are all the mailbox. 何为 is a name, and 后缀是 leaves none."""
    ends = [found.end() for found in _LEAD_IN.finditer(words)]
    if ends and ends[-1] == len(words) and len(words) - max([0, *ends[:-1]]) not in (2, 3):
        return len(words)
    return max((end for end in ends if len(words) - end > 1), default=0)
