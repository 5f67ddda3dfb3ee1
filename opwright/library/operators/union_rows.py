from collections.abc import Iterable, Iterator

from opwright import Row, StreamOperator


class UnionRows(StreamOperator):
    """Append the rows of another table."""

    def __init__(self, other: str = "other.csv") -> None:
        self.other = other

    def transform(self, rows: Iterable[Row]) -> Iterator[Row]:
        yield from rows
        yield from self.tables.each("other")


ABOUT = {
    "description_zh": "在末尾追加另一张表的行。",
    "categories": ["aggregator"],
    "requests": ["Append the rows of the other table.", "union all; stack two tables"],
    "requests_zh": ["追加另一张表的行。", "上下堆叠两张表"],
    "examples": [
        {"tables": {"other": [{"a": 2}]}, "input": [{"a": 1}], "output": [{"a": 1}, {"a": 2}]},
        {
            "tables": {"other": [{"b": "你"}, {"a": None}]},
            "input": [{"a": None}],
            "output": [{"a": None}, {"b": "你"}, {"a": None}],
        },
    ],
}
