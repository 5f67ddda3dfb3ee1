"""Tells a text that holds nothing to extract from one in which the code has missed something."""

import re
from collections import Counter
from typing import Any

from opwright.checking.evidence import leaves
from opwright.checking.kinds.running import Outcome
from opwright.checking.kinds.traits import NOTHING, Trait, Traits
from opwright.operators.contract import Row

_ROWS_STUDIED, _MOST_SHAPES, _LONGEST = 300, 5, 60
_PIECES = re.compile(r"(\d+)|([^\W\d_]+)|(.)", re.S)
_WORDS = "has something shaped like the results of other rows, yet gave nothing"


class Overlooked:
    """Learns from the first rows the shapes of what is cut out of a longer text."""

    def __init__(self, rows: list[Row], outcomes: list[Outcome], fields: list[str]) -> None:
        shapes, self._written = Counter[str](), set[str]()
        for row, (_, after, _) in zip(rows[:_ROWS_STUDIED], outcomes, strict=False):
            texts = _texts([row.get(field) for field in fields])
            for name, value in (pair for made in after for pair in made.items()):
                for part in () if value == row.get(name) else map(str, leaves(value)):
                    # a text that is little more than its result has a pattern of its own
                    is_cut_out = any(part in text and len(text) > 2 * len(part) for text in texts)
                    if is_cut_out and (shape := _shape(part)):
                        shapes[shape] += 1
                        self._written.add(name)
        usual = [shape for shape, times in shapes.most_common(_MOST_SHAPES) if times > 1]
        self._shapes = re.compile("|".join(usual))

    def __bool__(self) -> bool:
        return bool(self._shapes.pattern)

    def traits(self, field: str, values: list[Any], outcomes: list[Outcome]) -> list[Traits]:
        found = [NOTHING] * len(values)
        missed = frozenset([Trait("read", field, "overlooked", _WORDS)])
        for at, (_, after, fault) in enumerate(outcomes):
            gave_some = fault or any(made.get(name) for made in after for name in self._written)
            if not gave_some and any(map(self._shapes.search, _texts(values[at]))):
                found[at] = missed
        return found


def _texts(value: Any) -> list[str]:
    return [leaf for leaf in leaves(value) if isinstance(leaf, str)]


def _shape(text: str) -> str:
    """A regular expression. It is empty for plain words and short numbers, which any text has."""
    if len(text) > _LONGEST or not re.search(r"\d{3}|\d\W\d|[@#/]\w", text):
        return ""
    parts = []
    for digits, letters, other in _PIECES.findall(text):
        if digits:
            parts.append(rf"(?<!\d)\d{{{len(digits)}}}(?!\d)")
        else:
            parts.append(r"[^\W\d_]{1,30}" if letters else re.escape(other))
    return "".join(parts)
