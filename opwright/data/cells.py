"""A row of a CSV file or a sheet, before it is known what the row is."""

import re
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

# 1,234.50 and 1.234,50 and -$5 and 5 € and (5) and 12%
NUMBER = re.compile(r"([-−(]?)[$€£¥₹]? ?(-?)(\.?\d[\d.,'\s]*)[$€£¥₹%]?\)?")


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

    @property
    def numeric(self) -> set[int]:
        return {at for at in self.filled if NUMBER.fullmatch(str(self.values[at]).strip())}

    def is_set_apart_from(self, above: "Cells") -> bool:
        return self.number > above.number + above.content.count("\n") + 1


def is_empty(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())
