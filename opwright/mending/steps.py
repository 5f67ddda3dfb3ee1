"""Finds one plain step that turns the values an operator gave into those expected."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from opwright.checking.matching import same

_MOST_DECIMALS, _WIDEST_PADDING = 8, 32


@dataclass(frozen=True)
class Step:
    words: str
    # the same step twice: as source about `value`, and for this process, which runs no source
    source: str
    apply: Callable[[Any], Any]


def find_step(got: list[Any], expected: list[Any]) -> Step | None:
    """The plainest that fits every pair. A null passes through any step unchanged."""
    steps = [*_TYPES]
    # some step fits almost any one value, so it takes two to tell a rule from an accident
    if len({repr(value) for value in expected if value is not None}) > 1:
        steps += [*_TEXT, *_rounding(), *_padding(expected)]
    return next((step for step in steps if all(map(_fits(step), got, expected))), None)


def _fits(step: Step) -> Callable[[Any, Any], bool]:
    def fits(value: Any, expected: Any) -> bool:
        if isinstance(value, bool | list | dict) or value is None:
            return value is None and same(expected, None)
        try:
            return same(expected, step.apply(value))
        except (TypeError, ValueError, AttributeError, OverflowError):
            return False

    return fits


def _whole_or_not(value: Any) -> float:
    return int(value) if str(value).strip().lstrip("+-").isdigit() else float(value)


_TYPES = [
    Step("as text", "str(value)", str),
    Step(
        "as text, with no .0", 'str(value).removesuffix(".0")', lambda v: str(v).removesuffix(".0")
    ),
    Step(
        "as a number",
        'int(value) if str(value).strip().lstrip("+-").isdigit() else float(value)',
        _whole_or_not,
    ),
]
_TEXT = [
    Step("trimmed", "value.strip()", str.strip),
    Step("in upper case", "value.upper()", str.upper),
    Step("in lower case", "value.lower()", str.lower),
    Step("with a capital first", "value[:1].upper() + value[1:]", lambda v: v[:1].upper() + v[1:]),
    Step("with no capital first", "value[:1].lower() + value[1:]", lambda v: v[:1].lower() + v[1:]),
    Step("in title case", "value.title()", str.title),
    Step(
        "with no zeros first",
        r're.sub(r"^0+(?=\d)", "", value)',
        lambda v: re.sub(r"^0+(?=\d)", "", v),
    ),
    # before the next, which makes 10:5 of 10:05
    Step(
        "with no zeros before its numbers, except after a colon",
        r're.sub(r"(?<![\d.,:])0+(?=\d)", "", value)',
        lambda v: re.sub(r"(?<![\d.,:])0+(?=\d)", "", v),
    ),
    Step(
        "with no zeros before its numbers",
        r're.sub(r"(?<![\d.,])0+(?=\d)", "", value)',
        lambda v: re.sub(r"(?<![\d.,])0+(?=\d)", "", v),
    ),
]


def _rounding() -> Iterator[Step]:
    yield Step("rounded", "round(float(value))", lambda v: round(float(v)))
    # the most decimals first: of two that fit, it is the one that loses less on other rows
    for places in range(_MOST_DECIMALS, -1, -1):
        yield from _rounded_to(places)


def _rounded_to(places: int) -> Iterator[Step]:
    words = f"rounded to {places} decimals"
    yield Step(words, f"round(float(value), {places})", lambda v: round(float(v), places))
    yield Step(
        f"{words}, as text", f'f"{{float(value):.{places}f}}"', lambda v: f"{float(v):.{places}f}"
    )
    yield Step(
        f"{words}, as text with no zeros last",
        f'str(round(float(value), {places})).removesuffix(".0")',
        lambda v: str(round(float(v), places)).removesuffix(".0"),
    )


def _padding(expected: list[Any]) -> Iterator[Step]:
    width = min((len(value) for value in expected if isinstance(value, str)), default=0)
    if 1 < width <= _WIDEST_PADDING:
        words = f"padded with zeros to {width} characters"
        yield Step(words, f"str(value).zfill({width})", lambda v: str(v).zfill(width))
