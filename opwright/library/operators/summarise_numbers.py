from collections.abc import Iterable, Iterator

from opwright import Row, StreamOperator
from opwright.operators.text.numbers import number_in_stream


class SummariseNumbers(StreamOperator):
    """Give one row with the count, sum, mean, minimum and maximum of a field."""

    reads = {"input_key": "scalar"}

    def __init__(self, input_key: str = "value") -> None:
        self.input_key = input_key

    def transform(self, rows: Iterable[Row]) -> Iterator[Row]:
        numbers = [n for row in rows if (n := number_in_stream(row, self.input_key)) is not None]
        yield {
            "count": len(numbers),
            "sum": float(sum(numbers)),
            "mean": float(sum(numbers) / len(numbers)) if numbers else None,
            "min": float(min(numbers)) if numbers else None,
            "max": float(max(numbers)) if numbers else None,
        }


ABOUT = {
    "description_zh": "输出一行，包含某字段的个数、总和、平均值、最小值和最大值。",
    "categories": ["aggregator"],
    "requests": [
        'Report the count, sum, mean, minimum and maximum of "value".',
        "descriptive statistics or stats of a numeric column",
        "the total, average, min, max and range",
        "overall figures for the whole file: the highest, the lowest, the typical amount",
    ],
    "requests_zh": [
        "统计 value 的个数、总和、平均值、最小值和最大值。",
        "数值汇总，求和、合计、均值",
        "整列一共多少，平均是多少，最高、最低",
    ],
    "examples": [
        {
            "input": [{"value": 1}, {"value": "3"}, {"value": None}],
            "output": [{"count": 2, "sum": 4, "mean": 2, "min": 1, "max": 3}],
        },
        {
            "input": [{"value": "无"}],
            "output": [{"count": 0, "sum": 0, "mean": None, "min": None, "max": None}],
        },
    ],
}
