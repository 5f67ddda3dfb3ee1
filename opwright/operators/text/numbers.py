"""Numbers as people write them: with a currency, separators, a scale or an accountant's sign."""

import re
import unicodedata
from decimal import Decimal

from opwright.operators.contract import RejectRow
from opwright.operators.missing import MISSING
from opwright.operators.streams import Engine
from opwright.operators.text.units import keeps_the_size

_SCALE_WORDS = {
    2: "hundred 百",
    3: "k thousand tsd tausend mille mila duizend tys ribu nghìn тыс тысяча тысячи тысяч 千 천 "
    "tusen tusind tuhat ezer tisíc tysiące tysięcy ngàn",
    4: "万 萬 만",
    5: "lakh lac",
    6: "million millionen millón millones milione milioni milhão milhões miljoen mn mln mio млн "
    "milion miliony milionów miljoner milyon juta triệu миллион миллиона миллионов",
    7: "crore",
    8: "亿 億 억",
    9: "billion bn bln milliard milliarde milliarden miliardi miljard md mrd mld млрд "
    "bilhão bilhões миллиард миллиарда миллиардов",
    12: "trillion billionen billón billones tn trn трлн 兆 조",
    15: "quadrillion",
}
_ZEROS = {word: zeros for zeros, words in _SCALE_WORDS.items() for word in words.split()}
# elsewhere these are metres, millimetres, bytes and the like
_MONEY_ZEROS = {
    "grand": 3,
    "m": 6,
    "mm": 6,
    "mill": 6,
    "cr": 7,
    "b": 9,
    "bil": 9,
    "t": 12,
}
_CURRENCY = re.compile(
    r"(?:US|[ACRS]|HK|NZ|NT)?[$£-¥\u20a0-\u20c0฿]|[元円원]|zł|Kč|руб(?:л[ьяей]+|\.)?"
    r"|\b(?:Rs|Rp|kr)\b\.?|(?<![^\W\d])(?:đ|บาท|ريال|درهم|(?i:usd|eur|gbp|chf|jpy|cny|inr))\b"
    r"|(?<![A-Z])(?:USD|EUR|GBP|JPY|CNY|RMB|CHF|CAD|AUD|NZD|INR|BRL|MXN|RUB|KRW|SEK|NOK|DKK|PLN|CZK"
    r"|HKD|SGD|ZAR|TRY|AED)(?![A-Z])|(?i:\b(?:dollars?|euros?|yen|yuan|rupees?)\b)"
)
_DIGITS = re.compile(
    r"(?P<digits>\d+(?:[.,]\d+|[' ]\d{3}(?!\d))*|(?<!\w)\.\d+)"
    r"(?:(?:\.?[eE]| ?[x×*] ?10\^)(?P<exponent>[-+]?\d+))?"
)
# these write a dot for the decimal mark
_DOT_CURRENCIES = ("$", "US$", "USD", "£", "GBP")
_DOUBTFUL_SIGN = re.compile(
    # a triangle is a loss in Japanese accounts and a rise elsewhere
    r"[▲△▼▽√] ?$|[-+] ?-$"
)
_BOUND_BEFORE = re.compile(
    r"(?i)(?:[<>]=?|[≤≥±]|\b(?:up ?to|at (?:least|most)|(?:less|fewer|more|greater) than|over|under"
    r"|above|below|(?:max|min)(?:imum(?: of)?|\.)?|bis zu|jusqu'à|hasta"
    r"|(?:moins|plus|más|menos) de|до|более|менее)"
    r"|最[多少高低]|至[多少]|超过|不[到足]|[大小高低少多]于) ?[-+]?$"
)
_BOUND_AFTER = re.compile(
    r"(?i)^\+(?! ?(?:tax|vat|ship))|以[上下内]|未満|이[상하]"
    r"|\b(?:(?:or|and) (?:more|less|fewer|up|over|under|above|below|older|younger|higher|lower)"
    r"|max|maximum|minimum|at (?:least|most))\W*$"
)
# a scale or a part that stands apart from the digits, as in "TEUR 5" and "2 and a half"
_LOOSE_SCALE = re.compile(
    r"(?<![a-zA-Z])[kKMTB](?:€|EUR|USD|GBP|CHF|SEK|NOK|DKK)|[¢‰]"
    r"|(?i:\b(?:half|(?:dozen|hundred|thousand|[mb]illion|lakh|crore)s?|squared|cubed)\b)"
    r"|[百千万萬亿億](?![克米瓦卡升帕])"
)
_DASHES = str.maketrans("−–—‐‑‒―’٫٬", "-------'.,")
_NEGATIVE_BEFORE = re.compile(
    r"(?i)(?:^|[:=(] ?)- ?$|(?<![a-z-])-$|\b(?:minus|negative) $|(?:负|零下)$"
)


def is_missing(value: object) -> bool:
    """Null, NaN, blank, or a usual way to write one, such as NA."""
    # only NaN differs from itself
    if value is None or value != value:
        return True
    return isinstance(value, str) and value.strip().lower() in MISSING


def read_number(value: object, decimal_mark: str | None = None) -> Decimal:
    """A value that is one number, with at most a currency or a percent sign. Raises RejectRow."""
    number = _find_number(value, decimal_mark, alone=True)
    if number is None:
        raise RejectRow(f"{value!r:.60} is not a number")
    return number


def number_in_text(value: object, decimal_mark: str | None = None) -> int | float:
    """The one number in a text such as "Price: $5". Raises RejectRow."""
    number = _find_number(value, decimal_mark, alone=False)
    if number is None:
        raise RejectRow(f"{value!r:.60} is not one number")
    # a float would lose the last digits of a long whole number
    is_whole = isinstance(value, int) or (2**53 < abs(number) < 2**64 and number % 1 == 0)
    return int(number) if is_whole else float(number)


def number_in_stream(row: dict[str, object], key: str) -> Decimal | None:
    """None if it is missing. If it is unreadable, its row is set aside or the stream stops."""
    try:
        return None if is_missing(row.get(key)) else read_number(row[key])
    except RejectRow as reason:
        if Engine.set_aside and Engine.set_aside(row, f"In {key}, {reason}"):
            return None
        raise ValueError(f"In {key}, {reason}. Run parse_number on that field first.") from None


def _find_number(value: object, decimal_mark: str | None, alone: bool) -> Decimal | None:
    """None if there is none, or several. Raises RejectRow where reading on would be a guess."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        number = Decimal(value if isinstance(value, int) else repr(value))
        return number if number.is_finite() else None
    if not isinstance(value, str):
        return None
    # normalising alone would make 102 of 10², and a second number of m²
    text = re.sub("[⁻⁰¹²³⁴-⁹]+", r"^\g<0>", re.sub(r"(?<=[mtn])[²³]", "_", value))
    # the marks that steer right-to-left text are not seen
    text = re.sub("[\u061c\u200b-\u200f\u202a-\u202e\u2066-\u2069]", "", text)
    text = " ".join(unicodedata.normalize("NFKC", text).translate(_DASHES).split())
    found = _DIGITS.search(text)
    if not found or re.search(r"\d", text[found.end() :]):
        return None
    digits = _plain_digits(found["digits"], decimal_mark or ".")
    if not digits:
        return None
    exponent = found["exponent"] or "0"
    if len(digits) > 200 or len(exponent) > 4 or len(digits) + int(exponent) > 250:
        raise RejectRow(f"{value!r:.60} is too large or too long to be read as a number")
    before, after = text[: found.start()], text[found.end() :]
    currency = _CURRENCY.search(text)
    is_money = bool(currency)
    # T€ is a thousand euros in German
    is_doubtful = bool(_LOOSE_SCALE.search(before) or re.match(r" ?T ?€", after))
    before = " ".join(f"{_CURRENCY.sub('', before)}0".split())[:-1]
    # in "(1.2) million" the bracket comes before the scale
    closing = ")" if after.startswith(")") else ""
    zeros, after = _scale(_CURRENCY.sub(" ", after.removeprefix(closing)), is_money)
    after = closing + after
    # 512B may be bytes, but there is no fraction of one
    if not zeros and re.match(r" ?B\b", after) and digits.partition(".")[2]:
        zeros, after = 9, after.lstrip()[1:]
    if _BOUND_BEFORE.search(before[-20:]) or _BOUND_AFTER.search(after[:60]):
        raise RejectRow(f"{value!r:.60} is only a bound")
    # "Net loss (1,200)" is negative, and "Tickets ($12)" is not
    is_aside = re.search(r"\w \( ?$", before[-5:]) and re.match(r"[ %]*\)", after)
    if (
        is_doubtful
        or _DOUBTFUL_SIGN.search(before[-3:])
        or (is_aside and (is_money or not found["digits"].isdigit()))
        or _changes_the_size(after, is_money, bool(zeros))
    ):
        raise RejectRow(f"{value!r:.60} has a sign, a scale or a unit that cannot be read")
    may_group = not (decimal_mark or zeros) and re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", found[0])
    if may_group and currency and currency[0].upper() not in _DOT_CURRENCIES:
        raise RejectRow(f"{value!r:.60} has a dot that may group thousands. Set decimal_mark.")
    if alone and (before.strip(" +-(") or after.strip(" %-).,")):
        return None
    sign = "-" if _is_negative(before, after) else ""
    return Decimal(f"{sign}{digits}e{int(exponent) + zeros}")


def _plain_digits(digits: str, decimal_mark: str) -> str:
    """With a dot for the decimal mark. Empty if it is no one number, as in 1.2.3."""
    marks = re.findall(r"\D", digits)
    if not marks:
        return digits
    whole, mark, last = digits.rpartition(marks[-1])
    is_decimal = mark in ".," and marks.count(mark) == 1
    if is_decimal and len(marks) == 1:
        # one mark before three digits groups thousands, unless it is the decimal mark
        is_decimal = mark == decimal_mark or len(last) != 3 or len(whole) > 3 or whole in ("", "0")
    if not is_decimal:
        whole, last = digits, ""
    if not re.fullmatch(r"\d*|\d{1,3}(?:(\D)(?:\d{2,3}\1)*\d{3})", whole):
        return ""
    return re.sub(r"\D", "", whole) + "." + last


def _scale(after: str, is_money: bool) -> tuple[int, str]:
    """The zeros that the words after a number add, and what follows those."""
    zeros = 0
    # as in "5 hundred thousand" and 千万
    for _ in range(3):
        found = re.match(
            r"(?: *|-)([百千万萬亿億兆천만억조](?![克米瓦卡升帕])|[^\W\d_]+)\.?", after
        )
        word = found[1] if found else ""
        small = word.lower().removesuffix("s") if len(word) > 3 else word.lower()
        more = 6 if word == "M" else _ZEROS.get(word.lower()) or _ZEROS.get(small)
        # a credit, on a bank statement
        if is_money and word != "CR":
            more = more or _MONEY_ZEROS.get(small)
        if not (found and more):
            break
        zeros, after = zeros + more, after[found.end() :]
    return zeros, after


def _changes_the_size(after: str, is_money: bool, is_scaled: bool) -> bool:
    """Whether what is left after a number and its scale may be more of either."""
    if not keeps_the_size(after) or _LOOSE_SCALE.search(after):
        return True
    # as in 3万五 and "5 hundred and ten"
    if re.match(r"[一二两三四五六七八九十半]", after) or (is_scaled and after.startswith(" and ")):
        return True
    # on money, a letter or two are a scale, as the lakhs of "₹10 L"
    return is_money and bool(re.match(r"[a-zA-Z]| +[A-Z]\b", after))


def _is_negative(before: str, after: str) -> bool:
    if _NEGATIVE_BEFORE.search(before[-12:]) or re.fullmatch(r" *- *", after):
        return True
    return bool(re.search(r"(?:^|: ?)\( ?$", before[-5:]) and re.match(r"[ %]*\)", after))
