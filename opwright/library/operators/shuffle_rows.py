import random
from collections.abc import Iterable, Iterator

from opwright import Row, StreamOperator, sorted_on_disk


class ShuffleRows(StreamOperator):
    """Put the rows in a random order, the same one for the same seed."""

    def __init__(self, seed: int = 0) -> None:
        self.seed = seed

    def transform(self, rows: Iterable[Row]) -> Iterator[Row]:
        chance = random.Random(self.seed)
        yield from sorted_on_disk((chance.random(), row) for row in rows)


ABOUT = {
    "description_zh": "随机打乱行的顺序，种子相同则结果相同。",
    "categories": ["aggregator"],
    "requests": ["Shuffle the rows.", "permute or scramble"],
    "requests_zh": ["打乱所有行。", "洗牌、乱序"],
    "examples": [
        {"input": [{"id": 1}, {"id": 2}, {"id": 3}], "output": [{"id": 3}, {"id": 2}, {"id": 1}]},
        {
            "options": {"seed": 1},
            "input": [{"text": "你"}, {"text": None}, {}],
            "output": [{"text": "你"}, {}, {"text": None}],
        },
    ],
}
