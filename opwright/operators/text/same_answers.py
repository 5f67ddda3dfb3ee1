"""Whether two answers are the same: text and numbers exactly, and formulas by Math-Verify."""

import re
import threading
import unicodedata
from fractions import Fraction

from opwright.operators.contract import RejectRow
from opwright.operators.packages import missing_extra
from opwright.operators.text.final_answers import final_answer

_WRAPPED = re.compile(
    r"\$\$(.+)\$\$|\$([^$]+)\$|\\\((.+)\\\)|\\\[(.+)\\\]|\*\*(.+)\*\*|`(.+)`|\"(.+)\"|'(.+)'"
    r"|\\(?:boxed|fbox|mbox|text(?:bf|it|rm)?|math(?:bf|rm|it)) ?\{((?:[^{}]|\{(?:[^{}]"
    r"|\{[^{}]*\})*\})+)\}"
    r"|\(([^(),]+)\)|\[([A-Za-z])\]|([A-Za-z])\)|\{([^{},]+)\}"
)
_DECIMAL = r"(?:\d{1,99}(?:\.\d{0,99})?|\.\d{1,99})"
_QUANTITY = re.compile(
    r"(?:[a-z] ?= ?)?(?P<sign>[-+]?) ?\\?[$€£¥]?"
    rf"(?:(?:(?P<whole>\d{{1,99}}) )?(?P<top>-?{_DECIMAL})"
    rf"(?: ?/ ?(?P<bottom>-?{_DECIMAL}))?(?:e(?P<power>[-+]?\d{{1,3}}))?)"
    r" ?(?P<unit>%|°|[^\W\d_]{2,20}|(?<= )[mgs]|[\u4e00-\u9fff])?"
)
# after a number, these are no unit
_CHANGES_THE_NUMBER = re.compile(
    r"pi|hundreds?|thousands?|.*illions?|dozens?|squared|cubed|factorial|half|halves|thirds?"
    r"|quarters?|.*ths?(?<!months)(?<!month)|bn|mn|[百千万亿]|[xyzabc]{2,3}"
)
# "B) 42", but not "B) or C)"
_OPTION = re.compile(r"\(?([A-J])[).:] (?!.*\b[A-J][).:]).+")
# between the boxes of an answer that has several parts
_NEXT_BOX = re.compile(r"\}(?:[$, ]|and|or|\\q?quad|\\text\{ ?(?:and|or) ?\}){1,12}\\boxed\{")
_LONGEST_ANSWER, _SECONDS = 1000, 4


def same_answer(answer: object, reference: object) -> bool:
    ours, theirs = _bare(answer), _bare(reference)
    if not ours or not theirs:
        return False
    if ours.casefold().replace(" ", "") == theirs.casefold().replace(" ", "") and (
        ours.casefold() == theirs.casefold() or not re.search(r"\w \w", f"{ours}\n{theirs}")
    ):
        return True
    if max(len(ours), len(theirs)) > _LONGEST_ANSWER:
        return False
    for letter, option in ((ours, theirs), (theirs, ours)):
        if re.fullmatch("[A-J]", letter) and (found := _OPTION.fullmatch(option)):
            return found[1] == letter
    first, second = _quantity(ours), _quantity(theirs)
    if first and second:
        (a, unit), (b, other) = first, second
        if unit != other and {unit, other} == {"%", ""}:
            return a == b or (a / 100 == b if unit else a == b / 100)
        return a == b and (unit == other or not unit or not other)
    both = (ours, theirs)
    has_operator = re.search(r"[\\^+*/=(√π]|[a-z] ?-|- ?[a-z]", " ".join(both))
    return bool(has_operator) and all(map(_is_formula, both)) and _same_formula(ours, theirs)


def _bare(value: object) -> str:
    """The answer itself, without the working that leads to it or the marks around it."""
    # only NaN differs from itself
    text = "" if value is None or value != value else str(value)
    text = final_answer(_NEXT_BOX.sub(", ", text)) or text
    if len(text) > _LONGEST_ANSWER:
        return " ".join(text.split())
    text = re.sub("[⁻⁰¹²³⁴-⁹]+", r"^{\g<0>}", re.sub("(?<=[0-9])(?=[¼-¾⅐-⅞])", " ", text))
    text = unicodedata.normalize("NFKC", text).translate(str.maketrans("−–⁄", "--/"))
    text = " ".join(re.sub(r"\\(?:left|right|displaystyle)(?![a-z])|\\!", "", text).split())
    while found := _WRAPPED.fullmatch(text := text.rstrip(".。 ")):
        text = found[found.lastindex or 0].strip()
    return text


def _quantity(text: str) -> tuple[Fraction, str] | None:
    """An exact number and its unit."""
    text = (
        re.sub(r"(?<=\d)(?:\{,\}|\\,|[, _])(?=\d{3}(?![\d/]))", "", text)
        if text[:2] != "0,"
        else text
    )
    text = re.sub(
        r"\\[dtc]?frac ?(?:\{([^{}]+)\}|(\d)) ?(?:\{([^{}]+)\}|(\d))", r" \1\2/\3\4", text
    )
    text = re.sub(r" ?(?:\\times|\\cdot|[x×*·]) ?10\^[{(]?([-+]?\d+)[})]?", r"e\1", text)
    text = re.sub(r"\\(?:text|mathrm|mbox)\{([^{}]*)\}|\\[,;: ]|~", r" \1", text)
    text = re.sub(r"\^\{?\\circ\}?|degrees?", "°", re.sub(r"\\%|percent", "%", text))
    found = _QUANTITY.fullmatch(" ".join(text.lower().split()))
    if not found or _CHANGES_THE_NUMBER.fullmatch(found["unit"] or ""):
        return None
    bottom = Fraction(found["bottom"] or 1)
    if not bottom or (found["whole"] and not found["bottom"]):
        return None
    number = int(found["whole"] or 0) + Fraction(found["top"]) / bottom
    number *= Fraction(10) ** int(found["power"] or 0)
    unit = found["unit"] or ""
    return -number if found["sign"] == "-" else number, unit[:-1] if unit[2:].endswith(
        "s"
    ) else unit


def _is_formula(text: str) -> bool:
    """Math-Verify would pick a number out of prose, and read a word as a product."""
    without_commands = re.sub(r"\\(?:begin|end)\{\w+\}|\\[a-zA-Z]+|sqrt|sin|cos|tan|log", " ", text)
    return not re.search(r"[^\W\d_]{3}|\d+[-/]\d+[-/]\d", without_commands)


def _same_formula(answer: str, reference: str) -> bool:
    try:
        from math_verify import LatexExtractionConfig, parse, verify
        from math_verify.errors import TimeoutException
    except ModuleNotFoundError:
        raise RejectRow(f"Comparing these formulas {missing_extra('math_verify')}") from None
    # its clock is a signal, which only the main thread may set
    seconds = _SECONDS if threading.current_thread() is threading.main_thread() else None

    def parsed(text: str) -> object:
        latex = re.sub(r"(?<!\\)sqrt\(([^()]*)\)|√(\d+)", r"\\sqrt{\1\2}", text).replace(
            "π", r"\pi "
        )
        config = [LatexExtractionConfig()]
        return parse(f"${latex}$", config, parsing_timeout=seconds, raise_on_error=True)

    try:
        gold, ours = parsed(reference), parsed(answer)
        return bool(verify(gold, ours, timeout_seconds=seconds, raise_on_error=True))
    except (Exception, TimeoutException) as error:
        cause = type(error).__name__
        raise RejectRow(
            f"{answer!r:.60} and {reference!r:.60} cannot be compared ({cause})"
        ) from None
