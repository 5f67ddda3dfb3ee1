"""Finds one plain conversion that turns the values a map gave into those its examples expect.

A change of type may be added to the code. A change of value may not: 70 -> 1 and 130 -> 2 fit
rounding as well as counting whole hours, so such a guess is only a hint for the model.
"""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from opwright.checking.evidence import Evidence
from opwright.checking.matching import same
from opwright.data.examples import Example

_MOST_DECIMALS, _WIDEST_PADDING = 8, 32


@dataclass(frozen=True)
class Conversion:
    words: str
    # the same thing twice: as source about `value`, and for this process, which runs no source
    source: str
    apply: Callable[[Any], Any]

    @property
    def changes_only_the_type(self) -> bool:
        return self in TYPES

    def turns(self, got: Any, expected: Any) -> bool:
        """A null passes through unchanged."""
        if got is None:
            return same(expected, None)
        if isinstance(got, bool | list | dict):
            return False
        try:
            return same(expected, self.apply(got))
        except (TypeError, ValueError, AttributeError, OverflowError):
            return False


def conversions_needed(examples: list[Example], evidence: Evidence) -> dict[str, Conversion]:
    """One for each field that is wrong; none at all unless every such field has one."""
    needed = {}
    for key, pairs in _got_and_expected(examples, evidence).items():
        if all(same(expected, got) for got, expected in pairs):
            continue
        candidates = all_conversions([expected for _, expected in pairs])
        fitting = next((c for c in candidates if all(c.turns(*pair) for pair in pairs)), None)
        if not fitting:
            return {}
        needed[key] = fitting
    return needed


def all_conversions(expected: list[Any]) -> list[Conversion]:
    """The plainest come first."""
    return [*TYPES, *_TEXT, *_rounding(), *_padding(expected)]


def _got_and_expected(
    examples: list[Example], evidence: Evidence
) -> dict[str, list[tuple[Any, Any]]]:
    if evidence.base != "MapOperator" or len(evidence.examples) != len(examples):
        return {}
    pairs: dict[str, list[tuple[Any, Any]]] = {}
    for example, run in zip(examples, evidence.examples, strict=True):
        if run.fault or len(run.after) != 1 or not isinstance(example.output, dict):
            return {}
        for key, expected in example.output.items():
            if key not in run.after[0]:
                return {}
            pairs.setdefault(key, []).append((run.after[0][key], expected))
    return pairs


def _as_number(value: Any) -> float:
    return int(value) if str(value).strip().lstrip("+-").isdigit() else float(value)


def _without(pattern: str, words: str) -> Conversion:
    return Conversion(words, f're.sub(r"{pattern}", "", value)', lambda v: re.sub(pattern, "", v))


TYPES = [
    Conversion("as text", "str(value)", str),
    Conversion(
        "as a number",
        'int(value) if str(value).strip().lstrip("+-").isdigit() else float(value)',
        _as_number,
    ),
]
_TEXT = [
    Conversion(
        "as text, with no .0", 'str(value).removesuffix(".0")', lambda v: str(v).removesuffix(".0")
    ),
    Conversion("trimmed", "value.strip()", str.strip),
    Conversion("in upper case", "value.upper()", str.upper),
    Conversion("in lower case", "value.lower()", str.lower),
    Conversion(
        "with a capital first", "value[:1].upper() + value[1:]", lambda v: v[:1].upper() + v[1:]
    ),
    Conversion(
        "with no capital first", "value[:1].lower() + value[1:]", lambda v: v[:1].lower() + v[1:]
    ),
    Conversion("in title case", "value.title()", str.title),
    _without(r"^0+(?=\d)", "with no zeros first"),
    # before the next, which makes 10:5 of 10:05
    _without(r"(?<![\d.,:])0+(?=\d)", "with no zeros before its numbers, except after a colon"),
    _without(r"(?<![\d.,])0+(?=\d)", "with no zeros before its numbers"),
]


def _rounding() -> Iterator[Conversion]:
    yield Conversion("rounded", "round(float(value))", lambda v: round(float(v)))
    yield Conversion("rounded down", "math.floor(float(value))", lambda v: math.floor(float(v)))
    yield Conversion("rounded up", "math.ceil(float(value))", lambda v: math.ceil(float(v)))
    # the most decimals first: of two that fit, it is the one that loses less on other rows
    for places in range(_MOST_DECIMALS, -1, -1):
        yield from _rounded_to(places)


def _rounded_to(places: int) -> Iterator[Conversion]:
    words = f"rounded to {places} decimals"
    yield Conversion(words, f"round(float(value), {places})", lambda v: round(float(v), places))
    yield Conversion(
        f"{words}, as text", f'f"{{float(value):.{places}f}}"', lambda v: f"{float(v):.{places}f}"
    )
    yield Conversion(
        f"{words}, as text with no zeros last",
        f'str(round(float(value), {places})).removesuffix(".0")',
        lambda v: str(round(float(v), places)).removesuffix(".0"),
    )


def _padding(expected: list[Any]) -> Iterator[Conversion]:
    width = min((len(value) for value in expected if isinstance(value, str)), default=0)
    if 1 < width <= _WIDEST_PADDING:
        words = f"padded with zeros to {width} characters"
        yield Conversion(words, f"str(value).zfill({width})", lambda v: str(v).zfill(width))
