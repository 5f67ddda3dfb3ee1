"""The words and marks of English text, cut much as spaCy's tokenizer cuts them.

The thresholds of the Gopher, C4 and FineWeb filters count such tokens, so other cuts would keep
other documents.
"""

import re
from functools import lru_cache
from itertools import chain

import regex

_QUOTES = "'\"”“`‘´’‚,„»«「」『』（）〔〕【】《》〈〉"
_EDGE = rf"[…,:;!?¿؟¡()\[\]{{}}<>_#*&。？！，、；：～·।،؛٪—–\p{{So}}{_QUOTES}]"
_PREFIX = regex.compile(rf"\.\.+|{_EDGE}|[§%=\p{{Sc}}]|(?:US|C|A)\$|\+(?!\d)")
_SUFFIX = regex.compile(
    rf"(?r)\.\.+|['’][sS]|{_EDGE}"
    r"|(?<=\d)(?:[+%\p{Sc}]|km/h|m/s|mph|[kcdmnµ]?m|[kmµ]?g|ha|yd|in|ft|lb|oz|t"
    r"|[kKmMgGtT][bB]|[TGMK])"
    rf"|(?<=[\d\p{{Ll}}\p{{Lo}}%²+|-]|{_EDGE}|\p{{Lu}}\p{{Lu}}|°[FCK])\."
)
_INFIX = regex.compile(
    rf"(\.\.+|…|\p{{So}}|(?<=\d)[-+*^](?=[\d-])|(?<=[\p{{Ll}}{_QUOTES}])\.(?=[\p{{Lu}}{_QUOTES}])"
    r"|(?<=\p{L}),(?=\p{L})|(?<=[\p{L}\d])(?:-{1,3}|——|[–—~:<>=/])(?=\p{L}))"
)
_WEB_ADDRESS = re.compile(
    r"(?:[\w+.-]{2,20}://)?(?:[^\s@]{1,100}@)?(?:[\w-]{1,63}\.){1,8}[a-z]{2,63}(?::\d{2,5})?(?:[/?#]\S*)?"
)
_KEPT_WHOLE = re.compile(
    r"[a-z]\.|(?:Mrs?|Ms|Dr|Prof|St|Jr|Mt|Gen|Gov|Sen|Rep|Rev|Adm|Messrs|Inc|Ltd|Corp|Co|co|Bros|vs"
    r"|Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec|Calif|Fla|Mass|Mich|Ill|Va|Pa|Wash|Ph\.D"
    r"|[ap]\.m|[eE]\.g|[iI]\.e)\.|and/or|w/o|['’](?:[sS]|em|ll|d|re)|[:;=8]-?[()]{1,3}"
    r"|:-?[DPpOo/|]|<3|\(:|\):"
)
_CONTRACTION = re.compile(
    r"(?i)(do|does|did|is|are|was|were|has|have|had|ca|wo|ai|could|would|should|must|need)(n['’]?t)"
    r"|(i|you|he|she|it|we|they|who|what|there|that|how|could|would|should|might"
    r"|must)(['’](?:m|re|ve|ll|d))"
    r"|(can)(not)|(gon)(na)|(got)(ta)|(i)(m|ve|d)|(that|what)(s)|(1[0-2]|[1-9])([ap]m|[ap]\.m\.)"
)
# no word is longer, and taking marks off its ends one by one would be slow
_LONGEST_CHUNK = 400


def web_tokens(text: str) -> list[str]:
    return list(chain.from_iterable(map(_tokens_of, text.split())))


@lru_cache(maxsize=200_000)
def _tokens_of(chunk: str) -> tuple[str, ...]:
    if chunk.isalpha():
        return _inner_tokens(chunk) if len(chunk) < 9 else (chunk,)
    if len(chunk) > _LONGEST_CHUNK:
        return (chunk,) if _WEB_ADDRESS.match(chunk) else tuple(re.findall(r"\w+|\.+|\W", chunk))
    before, after = [], []
    while chunk and not (_KEPT_WHOLE.fullmatch(chunk) or _CONTRACTION.fullmatch(chunk)):
        if prefix := _PREFIX.match(chunk):
            before.append(prefix[0])
            chunk = chunk[prefix.end() :]
            if _KEPT_WHOLE.fullmatch(chunk):
                break
        if suffix := _SUFFIX.match(chunk):
            after.append(suffix[0])
            chunk = chunk[: suffix.start()]
        if not (prefix or suffix):
            break
    return (*before, *_inner_tokens(chunk), *reversed(after))


def _inner_tokens(chunk: str) -> tuple[str, ...]:
    if contraction := _CONTRACTION.fullmatch(chunk):
        return tuple(filter(None, contraction.groups()))
    if chunk.isalpha() or _KEPT_WHOLE.fullmatch(chunk) or _WEB_ADDRESS.fullmatch(chunk):
        return (chunk,)
    return tuple(filter(None, _INFIX.split(chunk)))
