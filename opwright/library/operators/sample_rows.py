import random
from collections.abc import Iterable, Iterator

from opwright import Row, StreamOperator


class SampleRows(StreamOperator):
    """Keep a random share of the rows, the same ones for the same seed."""

    def __init__(self, share: float = 0.5, seed: int = 0) -> None:
        if not 0 <= share <= 1:
            raise ValueError("share must be from 0 to 1, such as 0.1 for a tenth")
        self.share = share
        self.seed = seed

    def transform(self, rows: Iterable[Row]) -> Iterator[Row]:
        chance = random.Random(self.seed)
        for row in rows:
            if chance.random() < self.share:
                yield row


ABOUT = {
    "description_zh": "随机保留一定比例的行，种子相同则结果相同。",
    "categories": ["filter", "aggregator"],
    "requests": [
        "Keep a random 50% share of the rows.",
        "sample, subsample or downsample; randomly pick a subset, fraction or percent",
        "a smaller portion, a tenth or a half, chosen by chance",
    ],
    "requests_zh": ["随机保留 50% 的行。", "随机抽样、采样，按百分比抽取一部分"],
    "examples": [
        {"input": [{"id": 1}, {"id": 2}, {"id": 3}, {"id": 4}], "output": [{"id": 3}, {"id": 4}]},
        {
            "options": {"share": 1},
            "input": [{"text": "你"}, {"text": None}],
            "output": [{"text": "你"}, {"text": None}],
        },
    ],
}
