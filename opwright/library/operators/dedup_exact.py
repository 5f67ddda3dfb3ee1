import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence

from opwright import DiskDict, Row, StreamOperator, note_duplicate


class DedupExact(StreamOperator):
    """Keep the first row for each value of the chosen fields."""

    def __init__(self, input_key: str = "text", other_keys: Sequence[str] = ()) -> None:
        self.input_key = input_key
        self.other_keys = [other_keys] if isinstance(other_keys, str) else other_keys

    @property
    def partition_by(self) -> list[str]:
        return [self.input_key, *self.other_keys]

    def transform(self, rows: Iterable[Row]) -> Iterator[Row]:
        seen = DiskDict()
        for position, row in enumerate(rows):
            values = [row.get(key) for key in [self.input_key, *self.other_keys]]
            digest = hashlib.sha256(json.dumps(values, sort_keys=True).encode()).digest()
            if (first := seen.get(digest)) is None:
                seen[digest] = position
                yield row
            else:
                note_duplicate(position, first)


ABOUT = {
    "description_zh": "按所选字段去重，每个取值只保留第一行。",
    "categories": ["filter", "knowledge_cleaning"],
    "requests": [
        'Drop the rows that repeat an earlier "text".',
        "remove duplicate rows; dedupe, deduplicate or dedup on a key",
        "keep only unique, distinct records, dropping identical duplicates",
        "the same id or value appears twice, or more than once",
        "dedupe by one or several columns",
    ],
    "requests_zh": ["删除 text 与前面重复的行。", "去重，去除重复数据，保留唯一记录"],
    "examples": [
        {
            "input": [{"text": "a"}, {"text": "b"}, {"text": "a"}],
            "output": [{"text": "a"}, {"text": "b"}],
        },
        {
            "options": {"other_keys": ["day"]},
            "input": [{"text": "你", "day": 1}, {"text": "你", "day": 2}, {"text": None}, {}],
            "output": [{"text": "你", "day": 1}, {"text": "你", "day": 2}, {"text": None}],
        },
    ],
}
