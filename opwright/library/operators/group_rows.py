import json
from collections import defaultdict
from collections.abc import Iterable, Iterator

from opwright import Row, StreamOperator


class GroupRows(StreamOperator):
    """Gather the rows that share a key into one row."""

    def __init__(self, input_key: str = "group", output_key: str = "rows") -> None:
        self.input_key = input_key
        self.output_key = output_key

    def transform(self, rows: Iterable[Row]) -> Iterator[Row]:
        groups = defaultdict(list)
        for row in rows:
            groups[json.dumps(row.pop(self.input_key, None), sort_keys=True)].append(row)
        for key, members in groups.items():
            yield {self.input_key: json.loads(key), self.output_key: members}


ABOUT = {
    "description_zh": "把键相同的行合并为一行。",
    "categories": ["aggregator"],
    "requests": [
        'Group the rows by "group", listing each group\'s members in "rows".',
        "group by and aggregate; collect, merge or combine records per user, customer or id",
        "bundle or put together everything that belongs to the same session, thread or order",
    ],
    "requests_zh": [
        "按 group 分组，把每组的行放入 rows。",
        "按用户聚合、汇总记录",
        "同一个人的记录归到一起",
    ],
    "examples": [
        {
            "input": [{"group": "a", "n": 1}, {"group": "a", "n": 2}],
            "output": [{"group": "a", "rows": [{"n": 1}, {"n": 2}]}],
        },
        {
            "input": [{"group": "甲"}, {"n": 2}],
            "output": [{"group": "甲", "rows": [{}]}, {"group": None, "rows": [{"n": 2}]}],
        },
    ],
}
