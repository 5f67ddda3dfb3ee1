import math
from collections.abc import Iterable, Iterator

from opwright import Row, StreamOperator
from opwright.operators.text.numbers import number_in_stream


class KeepPercentile(StreamOperator):
    """Keep the rows whose number ranks between two percentiles."""

    reads = {"input_key": "scalar"}

    def __init__(self, input_key: str = "score", lower: float = 25, upper: float = 75) -> None:
        if not 0 <= lower < upper <= 100:
            raise ValueError("lower and upper must be from 0 to 100, with lower below upper")
        self.input_key = input_key
        self.lower = lower
        self.upper = upper

    def transform(self, rows: Iterable[Row]) -> Iterator[Row]:
        scored = [
            (n, row) for row in rows if (n := number_in_stream(row, self.input_key)) is not None
        ]
        ranked = sorted(n for n, _ in scored)
        band = ranked[
            int(len(ranked) * self.lower / 100) : math.ceil(len(ranked) * self.upper / 100)
        ]
        for n, row in scored:
            if band and band[0] <= n <= band[-1]:
                yield row


ABOUT = {
    "description_zh": "保留数值排名在两个百分位之间的行。",
    "categories": ["aggregator", "filter"],
    "requests": [
        'Keep the rows whose "score" is between the 25th and 75th percentiles.',
        "trim outliers or extremes by quantile or quartile; keep the middle, top or bottom percent",
    ],
    "requests_zh": [
        "保留 score 在第 25 到 75 百分位之间的行。",
        "按分位数去掉极端值、异常值、离群值",
    ],
    "examples": [
        {
            "input": [{"score": 4}, {"score": 2}, {"score": 3}, {"score": 1}],
            "output": [{"score": 2}, {"score": 3}],
        },
        {"input": [{"score": None}, {"score": "无"}, {"score": "5"}], "output": [{"score": "5"}]},
        {
            "options": {"lower": 75, "upper": 100},
            "input": [{"score": 1}, {"score": 2}, {"score": 3}, {"score": 4}],
            "output": [{"score": 4}],
        },
    ],
}
