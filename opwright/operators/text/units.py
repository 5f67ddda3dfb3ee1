"""Tells a unit or an ordinary word after a number from what may change its size, as in 1.5w."""

import regex

# in lower case. Left out are those that also shorten a scale, such as w (万) and b
_UNIT_NAMES = frozenset(
    """mm cm dm km nm μm in ft yd mi sq sqm sqft ha ac mg μg mcg g gr kg kgs lb lbs oz ct ml cl dl l
    ltr cc gal qt pt pts cup tsp ns μs ms s sec min mins h hr hrs d day wk wks mo mos y yr yrs am pm
    kb mb gb tb pb kib mib gib tib bit bps kbps mbps gbps px dpi fps mp hz khz mhz ghz rpm mph kph
    kmh v mv kv a ma ah mah kw mw gw wh kwh mwh hp j kj cal kcal n pa kpa hpa mpa bar psi db c f deg
    ppm mol pc pcs pct pk ea qty x st nd rd th stk tl lei
    bd ba br sf mpg bpm mmhg iu ω pcm pw ppl yo btc eth std tag ans uur år dni gün
    мм см м км г кг л мл шт ч мин сек лет год года дня дней р грн""".split()  # noqa: SIM905
)
# units only where a space sets them off: 5 m is a length, and 5m may be millions
_SPACED_UNITS = frozenset(("m", "t", "W"))
_SHORT_WORDS = frozenset(
    """an and are as at bag bed box but by can car egg fee for ht inc is job key max men net new
    obo of off old on or out pax per row set tax to ton ttc use vat was way win""".split()  # noqa: SIM905
)
# "mil" is a million in English and a thousand in Spanish. DB marks a debit, and MM millions
_DOUBTFUL_WORD = regex.compile(
    r"DB|MM|(?i:[mb]i(?:ll?s?|o|lj)|trill?|thous?|grand|(?:hundred|thousand)ths?|cents?|pence"
    r"|\w{0,9}ill?[ijy]{1,2}(?:oo?n|ar)\w*"
    r"|(?:т[ыи]с|[мбх][иі]л|тр[иі]л|сот|полов|десят|дюжин|коп|цент)\w*)"
)
# in the scripts whose words for a scale are known
_LONG_WORD = regex.compile(r"[\p{Latin}\p{Cyrillic}]{4,}")
_NEXT_WORD = regex.compile(r"([ -]*)([\p{L}\p{M}]+)")
# these count things with a word of their own, and their numerals are known as such
_COUNTER = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]")


def keeps_the_size(after: str) -> bool:
    """Whether the word that opens `after`, if there is one, leaves the number before as it is."""
    found = _NEXT_WORD.match(after)
    if not found:
        return True
    gap, word = found.groups()
    if _COUNTER.match(word):
        # tenths, of a whole or of a yuan
        return not regex.match(r"[成折角毛割](?![人员])", word)
    if _DOUBTFUL_WORD.fullmatch(word):
        return False
    if word.lower() in _UNIT_NAMES:
        return True
    if not gap:
        return bool(regex.fullmatch(r"[A-Z]?[a-z]{4,}", word))
    is_word = _LONG_WORD.fullmatch(word) and not regex.search(r"\p{Ll}\p{Lu}", word)
    is_currency_code = regex.fullmatch(r"[A-Z]{3}", word)
    return bool(
        word in _SPACED_UNITS or word.lower() in _SHORT_WORDS or is_word or is_currency_code
    )
