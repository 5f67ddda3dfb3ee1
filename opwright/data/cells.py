"""A row of a CSV file or a sheet, before it is known what the row is."""

import re
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

# 1,234.50 and 1.234,50 and -$5 and 5 € and (5) and 12% and EUR 5
_AMOUNT = re.compile(
    r"(?P<sign>[-−(]?)\+?(?:[$€£¥₹]|[A-Z]{3} )? ?(?P<later_sign>-?)"
    r"(?P<digits>\.?\d(?:[\d.,' \xa0\u202f]*\d)?)[ \xa0]?(?:[$€£¥₹%]|(?<= )[A-Z]{3})?\)?"
)
_GROUPING = re.compile("[' \xa0\u202f]")


class Cells(NamedTuple):
    number: int
    values: Sequence[Any]
    # as it stands in the file
    content: str
    # the empty places that a merged cell to their left reaches over, each with its value
    covered: Mapping[int, Any] = MappingProxyType({})

    @property
    def filled(self) -> list[int]:
        return [index for index, value in enumerate(self.values) if not is_empty(value)]

    @property
    def texts(self) -> list[str]:
        return [str(value).strip() for value in self.values if not is_empty(value)]

    def is_set_apart_from(self, above: "Cells") -> bool:
        return self.number > above.number + above.content.count("\n") + 1


class Finding(NamedTuple):
    """That a row is no data, or may not be."""

    # reads on from "is", as in "a total"
    what: str
    certain: bool


def is_empty(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def is_number(value: Any) -> bool:
    if isinstance(value, str):
        return bool(_AMOUNT.fullmatch(value.strip()))
    return type(value) in (int, float)


def spellings(value: Any) -> tuple[str, ...]:
    """A number as Python would write it: if its decimal mark is a point, and if it is a comma."""
    if not isinstance(value, str):
        return (str(value), str(value)) if is_number(value) else ()
    if value.isdecimal():
        return value, value
    if not (found := _AMOUNT.fullmatch(value.strip())):
        return ()
    digits = _GROUPING.sub("", found["digits"])
    if found["sign"] or found["later_sign"]:
        digits = "-" + digits
    return digits.replace(",", ""), digits.replace(".", "").replace(",", ".")
