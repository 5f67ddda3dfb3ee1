import heapq
import random
from collections.abc import Iterable, Iterator

from opwright import Row, StreamOperator


class SampleExactly(StreamOperator):
    """Keep an exact number of random rows in their order, the same ones for the same seed."""

    def __init__(self, count: int = 2, seed: int = 0) -> None:
        if not isinstance(count, int) or count < 0:
            raise ValueError("count must be a whole number, such as 1000")
        self.count = count
        self.seed = seed

    def transform(self, rows: Iterable[Row]) -> Iterator[Row]:
        chance = random.Random(self.seed)
        drawn = heapq.nsmallest(self.count, enumerate(rows), key=lambda _: chance.random())
        for _, row in sorted(drawn, key=lambda pair: pair[0]):
            yield row


ABOUT = {
    "description_zh": "随机保留指定数量的行，顺序不变，种子相同则结果相同。",
    "categories": ["filter", "aggregator"],
    "requests": ["Keep exactly 2 random rows.", "draw a fixed number; reservoir sample of size n"],
    "requests_zh": ["随机保留恰好 2 行。", "抽取固定条数"],
    "examples": [
        {"input": [{"id": 1}, {"id": 2}, {"id": 3}, {"id": 4}], "output": [{"id": 3}, {"id": 4}]},
        {
            "options": {"count": 5},
            "input": [{"text": "你"}, {"text": None}],
            "output": [{"text": "你"}, {"text": None}],
        },
    ],
}
