from collections.abc import Iterable, Iterator
from decimal import Decimal, InvalidOperation

from opwright import Row, StreamOperator, sorted_on_disk


def number(value: object) -> Decimal | None:
    # a float would take two long ids or timestamps for the same number
    try:
        result = Decimal(str(value))
    except InvalidOperation:
        return None
    return result if result.is_finite() else None


def sort_key(value: object, descending: bool) -> tuple[int, object]:
    later = -1 if descending else 1
    if (found := number(value)) is not None:
        return 0, found
    if isinstance(value, str | bool) and str(value).strip():
        return later, str(value).casefold()
    return 2 * later, 0


class SortRows(StreamOperator):
    """Sort the rows by a field: numbers, then text, then the rows that lack it."""

    reads = {"input_key": "scalar"}

    def __init__(self, input_key: str = "value", descending: bool = False) -> None:
        self.input_key = input_key
        self.descending = descending

    def transform(self, rows: Iterable[Row]) -> Iterator[Row]:
        descending = self.descending
        pairs = ((sort_key(row.get(self.input_key), descending), row) for row in rows)
        yield from sorted_on_disk(pairs, reverse=descending)


ABOUT = {
    "description_zh": "按某字段排序：先数字，后文本，缺失的排在最后。",
    "categories": ["aggregator"],
    "requests": [
        'Sort the rows by "value", smallest first.',
        "order, arrange or rank ascending, descending, alphabetically or chronologically",
        "newest first",
    ],
    "requests_zh": ["按 value 从小到大排序。", "升序、降序排列，按时间先后顺序"],
    "examples": [
        {
            "input": [{"value": "10"}, {"value": None}, {"value": 9}],
            "output": [{"value": 9}, {"value": "10"}, {"value": None}],
        },
        {
            "options": {"descending": True},
            "input": [{"value": None}, {"value": "a"}, {"value": "猫"}, {"value": "B"}],
            "output": [{"value": "猫"}, {"value": "B"}, {"value": "a"}, {"value": None}],
        },
        {
            "input": [{"value": True}, {"value": False}],
            "output": [{"value": False}, {"value": True}],
        },
    ],
}
