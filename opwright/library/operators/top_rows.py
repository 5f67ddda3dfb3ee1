import heapq
from collections.abc import Iterable, Iterator

from opwright import Row, StreamOperator
from opwright.operators.text.numbers import number_in_stream


class TopRows(StreamOperator):
    """Keep the rows with the highest, or the lowest, numbers in a field."""

    reads = {"input_key": "scalar"}

    def __init__(self, input_key: str = "score", count: int = 10, lowest: bool = False) -> None:
        self.input_key = input_key
        self.count = count
        self.lowest = lowest

    def transform(self, rows: Iterable[Row]) -> Iterator[Row]:
        scored = (
            (n, row) for row in rows if (n := number_in_stream(row, self.input_key)) is not None
        )
        if self.lowest:
            best = heapq.nsmallest(self.count, scored, key=lambda pair: pair[0])
        else:
            best = heapq.nlargest(self.count, scored, key=lambda pair: pair[0])
        for _, row in best:
            yield row


ABOUT = {
    "description_zh": "保留某字段数值最高或最低的若干行。",
    "categories": ["aggregator", "filter"],
    "requests": [
        'Keep the 10 rows with the highest "score".',
        "top k or top n: the best, worst, largest, biggest, smallest, cheapest, most or least",
    ],
    "requests_zh": ["保留 score 最高的 10 行。", "取前几名、排行榜，最大、最小、最好的几条"],
    "examples": [
        {
            "input": [{"score": 1}, {"score": "10"}, {"score": None}],
            "output": [{"score": "10"}, {"score": 1}],
        },
        {
            "options": {"count": 1, "lowest": True},
            "input": [{"score": 2}, {"score": "无"}, {"score": 1}],
            "output": [{"score": 1}],
        },
    ],
}
