import json
from collections import Counter
from collections.abc import Iterable, Iterator

from opwright import Row, StreamOperator


class CountValues(StreamOperator):
    """Give one row for each value of a field, with how often it occurs, commonest first."""

    reads = {"input_key": "present"}

    def __init__(self, input_key: str = "label", output_key: str = "count") -> None:
        self.input_key = input_key
        self.output_key = output_key

    def transform(self, rows: Iterable[Row]) -> Iterator[Row]:
        counts = Counter(json.dumps(row.get(self.input_key), sort_keys=True) for row in rows)
        for value, count in counts.most_common():
            yield {self.input_key: json.loads(value), self.output_key: count}


ABOUT = {
    "description_zh": "统计某字段每个取值出现的次数，按次数从多到少各输出一行。",
    "categories": ["aggregator"],
    "requests": [
        'Count how many rows have each "label".',
        "frequency table, histogram or distribution; tally occurrences per category",
    ],
    "requests_zh": ["统计每个 label 有多少行。", "频次统计，各类别的数量分布"],
    "examples": [
        {
            "input": [{"label": "a"}, {"label": "b"}, {"label": "b"}],
            "output": [{"label": "b", "count": 2}, {"label": "a", "count": 1}],
        },
        {
            "input": [{"label": None}, {}, {"label": ["猫"]}],
            "output": [{"label": None, "count": 2}, {"label": ["猫"], "count": 1}],
        },
    ],
}
